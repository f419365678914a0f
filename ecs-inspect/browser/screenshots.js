// Takes a picture of each view, in light and dark: `node screenshots.js FOLDER`.
// docs/inspector.png shows the same view as its past-dark.png.

import { join } from "node:path";
import { button, field, launchBrowser, pause, startGame, ticksPass, view } from "./harness.js";

const folder = process.argv[2] ?? ".";
const [browser, game] = [await launchBrowser(), await startGame()];
try {
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, deviceScaleFactor: 1.2 });
  const shoot = async (name) => {
    await page.mouse.move(0, 0);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(400);
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    }
  };
  await page.goto(game.url.href);
  await view(page, "Systems");
  for (let second = 0; second < 10; second++) await ticksPass(page, 30);
  await shoot("systems");

  await view(page, "Entities");
  await page.getByRole("treeitem", { name: "Hive" }).locator(".twist").click();
  await page.getByRole("treeitem", { name: "Bumble" }).click();
  await button(page, "History of Energy.now").click();
  await shoot("entities");
  await view(page, "Resources");
  await button(page, "History of Weather.sun").click();
  await field(page, "Rules.bee_speed").fill("fast");
  await page.keyboard.press("Enter");
  await shoot("resources");
  for (const name of ["Tables", "Map"]) {
    await view(page, name);
    await shoot(name.toLowerCase());
  }
  await view(page, "SQL");
  await field(page, "Query").fill(
    "SELECT entity, name, now, heading_for\nFROM Energy JOIN Bee USING (entity) JOIN entities USING (entity)\nORDER BY now",
  );
  await button(page, "Run").click();
  await shoot("sql");

  await view(page, "Entities");
  await field(page, "Recorded ticks").fill(String((await pause(page, game)) - 120));
  await shoot("past");
  await button(page, "Keys").click();
  await shoot("help");
  await page.keyboard.press("Escape");
  await game.stop();
  await shoot("gone");
} finally {
  await Promise.all([browser.close(), game.stop()]);
}
