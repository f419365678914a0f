// Finding entities, and editing them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { becomes, button, field, launchBrowser, open, pause, select, ticksPass, view } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const names = (page) => page.locator("[role=treeitem] .name").allTextContents();
const title = (page) => page.getByRole("heading", { level: 1 }).textContent();
const component = async (game, entity, name) =>
  (await game.call("world.get_components", { entity, components: [name] })).components[name];

async function enter(input, text) {
  await input.fill(text);
  await input.press("Enter");
}

test("an edit of a field or of the JSON reaches the game, with every digit", async (t) => {
  const { page, game } = await open(t, browser);
  const entity = await select(page, "Bramley tree");
  assert.equal(await field(page, "Tree.seed").inputValue(), "18446744073709551615");
  await enter(field(page, "Tree.height"), ".5");
  await enter(field(page, "Tree.variety"), 'a "new" one');
  await enter(field(page, "Tree.harvests.1"), "7");
  await enter(field(page, "Tree.seed"), "18446744073709551557");
  await field(page, "Tree.watered").click();
  await becomes(async () => ({ ...(await component(game, entity, "Tree")), seed: 0 }), {
    variety: 'a "new" one',
    height: 0.5,
    watered: false,
    seed: 0,
    harvests: [31, 7],
  });

  await button(page, "Edit Tree as JSON").click();
  const json = field(page, "Tree as JSON");
  await becomes(() => json.inputValue(), /"seed": 18446744073709551557/);
  await json.fill((await json.inputValue()).replace("0.5", "9.5"));
  await json.press("Control+Enter");
  const stored = () => game.ask("world.get_components", { entity, components: ["Tree"] });
  await becomes(stored, /"height":9.5,.*"seed":18446744073709551557/);
});

test("a bad edit shows the game's message beside the field, and changes nothing", async (t) => {
  const { page, game } = await open(t, browser);
  const entity = await select(page, "Cox tree");
  const input = field(page, "Tree.height");
  await enter(input, "tall");
  await becomes(() => page.locator(".field", { has: input }).getByRole("alert").textContent(), /"tall", expected f32/);
  assert.equal(await input.inputValue(), "tall");
  assert.equal((await component(game, entity, "Tree")).height, 3.5);
  await input.press("Escape");
  await becomes(() => input.inputValue(), "3.5");
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a half-typed edit, its selection and the layout stay while values update", async (t) => {
  const { page } = await open(t, browser);
  await select(page, "Bumble");
  const [x, y] = [field(page, "Position.x"), field(page, "Position.y")];
  await x.fill("-12.");
  await x.press("Shift+ArrowLeft");
  const [box, before] = [await x.boundingBox(), await y.inputValue()];
  await ticksPass(page, 20);
  assert.notEqual(await y.inputValue(), before);
  const state = (input) => [input.value, input.selectionStart, input.selectionEnd, input === document.activeElement];
  assert.deepEqual(await x.evaluate(state), ["-12.", 3, 4, true]);
  assert.deepEqual(await x.boundingBox(), box);

  await select(page, "Clover");
  assert.notEqual(await x.inputValue(), "-12.");
  await select(page, "Bumble");
  assert.equal(await x.inputValue(), "-12.");
});

test("an entity is spawned, given a component and a link, stripped of them, and killed", async (t) => {
  const { page, game } = await open(t, browser);
  const dialog = page.getByRole("dialog");
  await button(page, "Spawn").click();
  await field(dialog, "Name").fill("Scarecrow");
  await button(dialog, "Spawn").click();
  await becomes(() => title(page), "Scarecrow");
  const entity = await page.locator(".details .title .id").textContent();

  await button(page, "Add component").click();
  await dialog.getByRole("combobox").selectOption({ label: "Position" });
  await becomes(() => dialog.locator("textarea").inputValue(), /"x":.*"y":/s);
  await dialog.locator("textarea").fill('{"x": 1}');
  await button(dialog, "Add").click();
  await becomes(() => dialog.getByRole("alert").textContent(), /missing field y/);
  await dialog.locator("textarea").fill('{"x": 1, "y": 2}');
  await button(dialog, "Add").click();
  await becomes(() => component(game, entity, "Position"), { x: 1, y: 2 });

  await button(page, "Add link").click();
  await dialog.getByRole("combobox").selectOption({ label: "Likes" });
  await field(dialog, "Target").fill("0v1");
  await dialog.locator("textarea").fill('{"strength": 1}');
  await button(dialog, "Link").click();
  await dialog.waitFor({ state: "detached" });
  await enter(field(page, "Likes.strength"), "0.25");
  const text = `SELECT target, strength FROM Likes WHERE source = '${entity}'`;
  const likes = async () => (await game.call("inspect.sql", { text })).rows;
  await becomes(likes, [["0v1", 0.25]]);

  await button(page, "Unlink Likes to 0v1").click();
  await button(dialog, "Unlink").click();
  await becomes(likes, []);
  await button(page, "Remove Position").click();
  await button(dialog, "Remove").click();
  await becomes(() => component(game, entity, "Position"), undefined);
  await button(page, "Kill").click();
  await button(dialog, "Kill").click();
  await page.getByText("No entity is selected").waitFor();
  await page.goto(`${game.url}#entity=${entity}`);
  await page.getByText(`${entity} is not alive`).waitFor();
});

test("ids are links, names stay text, and each system says why it does not match", async (t) => {
  const { page } = await open(t, browser);
  await select(page, "<img src=x onerror=alert(1)>");
  assert.equal(await page.locator("main img").count(), 0);

  await select(page, "Hive");
  await becomes(() => page.locator(".debug").textContent(), /Hive \{ frames: 10, queen: .*Read-only/);
  await page.locator(".debug").getByRole("link").click();
  await becomes(() => title(page), "Queen");
  await becomes(() => page.locator(".verdicts .differs", { hasText: "tire" }).textContent(), /Asleep/);
  await page.goBack();
  await becomes(() => title(page), "Hive");

  await select(page, "Mabel");
  await page.locator(".verdicts .matches", { hasText: "tire" }).waitFor();
  await page.getByRole("link", { name: /^Go to / }).click();
  await becomes(() => title(page), / tree$/);
});

test("many entities are paged, filtered and searched to the end", async (t) => {
  const { page, game } = await open(t, browser, "--bees", "25000");
  await pause(page, game);
  const ids = () => page.locator("[role=treeitem] .id").allTextContents();
  await becomes(async () => (await ids()).length, 100);
  const last = parseInt((await ids()).at(-1));
  await button(page, "Next page").click();
  await becomes(async () => (await ids())[0], `${last + 1}v1`);
  await button(page, "Previous page").click();
  await becomes(async () => (await ids())[0], "0v1");

  // The queen was spawned after the bees, so it takes many requests to reach her.
  await field(page, "With component").selectOption({ label: "Energy" });
  await field(page, "Without component").selectOption({ label: "Bee" });
  await becomes(() => names(page), ["Queen"]);
  await page.getByText("History is off").waitFor();
});

test("the keyboard finds an entity, edits it, and opens the help", async (t) => {
  const { page, game } = await open(t, browser);
  const isFocused = (selector) => page.locator(`${selector}:focus`).waitFor();
  await page.getByRole("treeitem").first().waitFor();
  await page.keyboard.press("l");
  await isFocused(".tree");
  await page.keyboard.press("ArrowDown");
  await becomes(() => title(page), "Bramley tree");
  await page.keyboard.press("ArrowRight");
  await becomes(async () => (await names(page))[1], "apple");
  await page.keyboard.press("ArrowDown");
  await becomes(() => title(page), "apple");

  await page.keyboard.press("/");
  await page.keyboard.type("pippin");
  await becomes(() => names(page), ["Pippin tree"]);
  await page.keyboard.press("Enter");
  await becomes(() => title(page), "Pippin tree");
  await page.keyboard.press("e");
  await isFocused(".field input");
  await page.getByRole("textbox", { name: "Name", exact: true }).focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.type("Pippin the 2nd\n");
  await becomes(() => title(page), "Pippin the 2nd");

  await page.keyboard.press("Escape");
  await page.keyboard.press("Space");
  await becomes(async () => (await game.call("inspect.status")).paused, true);
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keys" }).waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.press("3");
  await becomes(() => title(page), "Systems");
});

test("a resource is edited, removed and inserted again", async (t) => {
  const { page, game } = await open(t, browser);
  const rules = async () => (await game.call("world.get_resources", { resource: "Rules" }))?.value;
  await view(page, "Resources");
  await enter(field(page, "Rules.bee_speed"), "3");
  await becomes(async () => (await rules()).bee_speed, 3);

  const dialog = page.getByRole("dialog");
  await button(page, "Remove Rules").click();
  await button(dialog, "Remove").click();
  await field(page, "Rules.bee_speed").waitFor({ state: "detached" });
  assert.equal(await rules(), undefined);
  await button(page, "Insert").click();
  await dialog.getByRole("combobox").selectOption({ label: "Rules" });
  await dialog.locator("textarea").fill('{"bee_speed": 1, "ripening": 0, "apples_fall": false}');
  await button(dialog, "Insert").click();
  await becomes(rules, { bee_speed: 1, ripening: 0, apples_fall: false });
});
