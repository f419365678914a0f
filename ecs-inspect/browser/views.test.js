// Systems, tables, the map and SQL.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { becomes, button, eventually, field, launchBrowser, open, pause, ticksPass, view } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

test("systems are listed in order, with their access, matches and times", async (t) => {
  const { page } = await open(t, browser);
  await view(page, "Systems");
  const order = async () => (await page.locator("tbody code").allTextContents()).slice(0, 5);
  await becomes(order, ["change_weather", "steer", "fly", "tire", "sip"]);
  const fly = page.getByRole("row", { name: /fly/ });
  assert.deepEqual(await fly.locator(".writes").allTextContents(), ["Position"]);
  assert.equal(await fly.getByRole("cell").nth(3).textContent(), "24");
  const bars = page.locator(".chart path", { hasText: "steer" });
  await eventually(async () => assert((await bars.evaluate((path) => path.getBBox().height)) > 0));
});

test("a table leads to its entities", async (t) => {
  const { page } = await open(t, browser);
  await view(page, "Tables");
  const trees = field(page, "Tables").getByRole("row", { name: /Tree/ });
  assert.equal(await trees.getByRole("cell").nth(1).textContent(), "6");
  await trees.getByRole("link").click();
  await becomes(() => page.getByRole("treeitem").count(), 6);
});

test("a click on the map selects the entity there, and any two fields can be its axes", async (t) => {
  const { page, game } = await open(t, browser);
  await pause(page, game);
  // Between two others that are far off, it is in the middle.
  for (const [Name, x] of [
    ["west", -1000],
    ["middle", 1000],
    ["east", 3000],
  ]) {
    await game.call("world.spawn_entity", { components: { Name, Position: { x, y: x } } });
  }
  await view(page, "Map");
  await page.getByText("59 entities").waitFor();
  const { width, height } = await page.locator("canvas").boundingBox();
  await page.locator("canvas").click({ position: { x: width / 2 + 20, y: height / 2 - 7 } });
  await page.getByRole("heading", { name: "middle" }).waitFor();
  await page.keyboard.press("ArrowRight");
  await page.getByRole("heading", { name: "east" }).waitFor();

  await field(page, "y axis").selectOption({ label: "Energy.now" });
  await page.getByText("24 entities").waitFor();
});

test("SQL gives rows with links, errors, and a note when rows are left out", async (t) => {
  const { page, game } = await open(t, browser);
  const cells = () => field(page, "Result").locator("tbody td:not(.rest)").allTextContents();
  const run = async (text) => {
    await field(page, "Query").fill(text);
    await field(page, "Query").press("Control+Enter");
  };
  await view(page, "SQL");
  await field(page, "SQL tables").getByRole("button", { name: /^Tree/ }).click();
  await page.getByText(/^6 rows/).waitFor();

  await run("SELECT nothing FROM");
  await becomes(() => page.getByRole("alert").textContent(), /syntax error/);
  await run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n");
  await page.getByText("Further rows were left out").waitFor();
  await button(page, "Next rows").click();
  await becomes(async () => (await cells())[0], "201");

  await ticksPass(page, 3);
  const end = await pause(page, game);
  await run("SELECT entity, name, 9007199254740993, NULL FROM entities WHERE name LIKE '<%'");
  await becomes(async () => (await cells()).slice(1), ["<img src=x onerror=alert(1)>", "9007199254740993", "NULL"]);
  await button(page, "One tick back").click();
  await page.getByText(`1 row at tick ${end - 1}`).waitFor();
  await field(page, "Result").getByRole("link").click();
  await page.getByRole("heading", { name: "<img" }).waitFor();
});

test("a link fills in a query, but does not run it", async (t) => {
  const { page, game } = await open(t, browser);
  const asked = [];
  page.on("request", (request) => request.postData()?.includes("SELECT 6") && asked.push(request.url()));
  await page.goto(`${game.url.origin}/#view=sql&sql=SELECT+6*7&ran=SELECT+6*7`);
  await becomes(() => field(page, "Query").inputValue(), "SELECT 6*7");
  await ticksPass(page, 30);
  assert.deepEqual(asked, []);
  await button(page, "Run").click();
  await page.getByRole("cell", { name: "42" }).waitFor();
  assert.equal(asked.length, 1);
});
