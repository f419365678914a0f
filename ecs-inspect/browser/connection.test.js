// Reloading, the token, and a game that is frozen, stalls or goes.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  becomes,
  button,
  field,
  launchBrowser,
  open,
  pause,
  select,
  startGame,
  tick,
  ticksPass,
  view,
} from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

test("a reload keeps the selection, the plot, the tick, the query and the theme", async (t) => {
  const { page, game } = await open(t, browser);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await button(page, "Theme: system").click();
  assert.equal(await background(), light);

  await view(page, "SQL");
  await field(page, "Query").fill("SELECT 6 * 7");
  await button(page, "Run").click();
  await view(page, "Entities");
  await select(page, "Honey");
  await button(page, "History of Position.y").click();
  await ticksPass(page, 3);
  const end = await pause(page, game);
  await button(page, "One tick back").click();
  await page.waitForURL(/tick=/);

  await page.reload();
  await page.getByRole("heading", { name: "Honey" }).waitFor();
  await page.locator(".lane", { hasText: "fly" }).waitFor();
  assert.equal(await tick(page), end - 1);
  assert.equal(await field(page, "Search entities").inputValue(), "Honey");
  assert.equal(await background(), light);
  await view(page, "SQL");
  await page.getByRole("cell", { name: "42" }).waitFor();
});

test("an address that no longer fits the game leaves the page usable", async (t) => {
  const { page, game } = await open(t, browser);
  await page.goto(`${game.url}#view=gone&entity=nonsense&tick=999999&from=x&with=Missing*`);
  await becomes(() => page.locator(".tree").textContent(), /cannot be shown.*Missing/);
  await button(page, "Missing").click();
  await select(page, "Queen");
  assert(await field(page, "Energy.now").isEditable());
});

test("the token leaves the address, survives a reload, and is asked for when it is missing", async (t) => {
  const { page } = await open(t, browser, "--token", "open-sesame");
  assert.doesNotMatch(page.url(), /sesame/);
  await page.reload();
  await page.getByRole("treeitem").first().waitFor();

  await page.evaluate(() => sessionStorage.clear());
  await page.getByText("This inspector needs its token").waitFor();
  await field(page, "Token").fill("open-sesame");
  await button(page, "Connect").click();
  await page.getByRole("treeitem").first().waitFor();
});

test("the page says when the game stalls or goes, and follows it when it is back", async (t) => {
  const { page, game } = await open(t, browser);
  await select(page, "Cox tree");
  await field(page, "Tree.height").fill("12.");
  game.child.kill("SIGSTOP");
  await page.getByText("The game is not answering").waitFor();
  game.child.kill("SIGCONT");
  await page.getByText("Connected", { exact: true }).waitFor();

  await game.stop();
  await page.getByText("The game has gone").waitFor();
  const again = await startGame("--port", game.url.port);
  t.after(again.stop);
  await page.getByText("The game has started again").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
  await ticksPass(page, 3);
  assert.equal(await field(page, "Tree.height").inputValue(), "12.");
});

test("a frozen manager is named, and refuses a spawn in its own words", async (t) => {
  const { page } = await open(t, browser, "--frozen");
  await page.getByText("The manager is frozen").waitFor();
  await button(page, "Spawn").click();
  await button(page.getByRole("dialog"), "Spawn").click();
  await becomes(() => page.getByRole("dialog").getByRole("alert").textContent(), /frozen/);
});

test("only what is visible is asked for, one batch at a time, and nothing while the tab is hidden", async (t) => {
  const { page } = await open(t, browser);
  await select(page, "Bumble");
  await view(page, "Resources");
  await field(page, "Weather.sun").waitFor();
  await page.evaluate(() => {
    const [original, seen] = [fetch, (window.seen = { methods: [], underWay: 0, most: 0 })];
    window.fetch = async (url, options) => {
      seen.methods.push(...JSON.parse(options.body).map(({ method }) => method));
      seen.most = Math.max(seen.most, ++seen.underWay);
      // Slower than the page's beat.
      await new Promise((resolve) => setTimeout(resolve, 400));
      return original(url, options).finally(() => seen.underWay--);
    };
  });
  await ticksPass(page, 30);
  const { methods, most } = await page.evaluate(() => window.seen);
  assert.deepEqual(
    new Set([...methods, "inspect.types"]),
    new Set(["inspect.status", "inspect.types", "inspect.resources"]),
  );
  assert.equal(most, 1);

  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
      return window.seen.methods.length;
    }, value);
  const asked = await setHidden(true);
  await sleep(1200);
  assert.equal(await page.evaluate(() => window.seen.methods.length), asked);
  await setHidden(false);
  await ticksPass(page, 40);
});
