// Pausing, scrubbing, and the history of a value.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { becomes, button, eventually, field, launchBrowser, open, pause, select, tick, ticksPass } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

test("the game is paused, stepped, scrubbed back, and resumed from there", async (t) => {
  const { page, game } = await open(t, browser);
  const entity = await select(page, "Bumble");
  await ticksPass(page, 10);
  await field(page, "Energy.most").fill("555");
  await field(page, "Energy.most").press("Enter");
  await ticksPass(page, 15);
  const end = await pause(page, game);
  await button(page, "One tick forward").click();
  await becomes(() => tick(page), end + 1);

  const past = (await game.call("inspect.status")).history.first + 2;
  await field(page, "Recorded ticks").fill(String(past));
  await becomes(() => tick(page), past);
  const then = (await game.call("inspect.entity", { entity, tick: past })).components.find(
    ({ name }) => name === "Position",
  );
  await becomes(async () => Number(await field(page, "Position.x").inputValue()), JSON.parse(then.json).x);
  assert.equal(await field(page, "Energy.most").inputValue(), "100.0");
  assert(!(await field(page, "Energy.most").isEditable()));
  assert(await button(page, "Kill").isDisabled());
  assert.equal((await game.call("inspect.status")).tick, end + 1, "looking changes nothing");

  await button(page, "Back to the present").click();
  await becomes(() => field(page, "Energy.most").inputValue(), "555.0");
  await page.keyboard.press(",");
  await becomes(() => tick(page), end);
  await button(page, "Rewind to here and edit").click();
  await becomes(async () => (await game.call("inspect.status")).tick, end);
  await becomes(() => field(page, "Energy.most").isEditable(), true);

  await field(page, "Recorded ticks").fill(String(past));
  await button(page, "Resume here").click();
  await button(page, "Pause").waitFor();
  await ticksPass(page, 5);
  assert.equal(await field(page, "Energy.most").inputValue(), "100.0", "the edit was in the ticks that were forgotten");
});

test("a field is plotted, with the systems that changed it", async (t) => {
  const { page, game } = await open(t, browser);
  await select(page, "Bumble");
  await button(page, "History of Energy.now").click();
  await becomes(() => page.locator(".lane code").allTextContents(), ["sip", "tire"]);
  assert((await page.locator(".curve").evaluate((path) => path.getBBox().height)) > 0);
  assert.doesNotMatch(await page.locator(".plot").textContent(), /possibly/);

  await ticksPass(page, 30);
  await ticksPass(page, 35);
  await field(page, "Ticks in the plot").selectOption("60");
  await eventually(async () => {
    const [first, last] = await page.locator(".plot .span span").allTextContents();
    assert.equal(last.replace(",", "") - first.replace(",", ""), 60);
  });

  await page.locator(".plot .chart").click();
  await page.getByText("in the past").waitFor();
  assert((await game.call("inspect.status")).paused);
  await eventually(async () =>
    assert.equal(
      Number(await page.locator(".reading strong").textContent()),
      Number(await field(page, "Energy.now").inputValue()),
    ),
  );

  await button(page, "History of Energy.most").click();
  await page.getByText("Nothing changed it").waitFor();
});

test("a change of an entity that was not followed names only suspects", async (t) => {
  const { page } = await open(t, browser, "--bees", "600");
  await ticksPass(page, 10);
  await select(page, "Bumble");
  await button(page, "History of Position.x").click();
  await becomes(() => page.locator(".lane", { hasText: "fly" }).textContent(), /^fly\d+×, possibly \d+×$/);
});

test("history shows its cost, and can be switched off and on", async (t) => {
  const { page, game } = await open(t, browser, "--opaque");
  await becomes(
    () => field(page, "Cost of history").textContent(),
    /s a tickNot counted: Almanac[\d.,]+ [KM]iB of 128 MiB/,
  );
  await page.getByRole("switch").click();
  await page.getByText("History is off").waitFor();
  await becomes(async () => (await game.call("inspect.status")).history.bytes, 0);
  await page.getByRole("switch").click();
  await field(page, "Recorded ticks").waitFor();
});

test("a type that cannot be cloned is named, and history starts once it is gone", async (t) => {
  const { page } = await open(t, browser, "--uncloneable");
  await becomes(() => page.locator(".problem").textContent(), /No history: .*Radio/);
  await select(page, "Radio");
  await button(page, "Kill").click();
  await button(page.getByRole("dialog"), "Kill").click();
  await field(page, "Recorded ticks").waitFor();
});
