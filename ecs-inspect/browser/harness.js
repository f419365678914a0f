// Starts the example `orchard` and Chromium, and opens the page as a user would.
//
// ORCHARD is the path of the built example. CHROMIUM is that of the browser, if it is not `chromium` on PATH.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const PATIENCE_MS = 30_000;
const ORCHARD = process.env.ORCHARD ?? fileURLToPath(new URL("../../target/debug/examples/orchard", import.meta.url));

// A game must not outlive a run that is interrupted.
process.setMaxListeners(0).once("SIGTERM", () => process.exit(1));

export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Runs the game on a free port, unless the flags name one. */
export async function startGame(...flags) {
  const child = spawn(ORCHARD, ["--port", "0", ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  process.once("exit", () => child.kill("SIGKILL"));
  await once(child, "spawn");
  const exited = once(child, "exit");
  const [line] = await Promise.race([once(createInterface(child.stderr), "line"), exited]);
  const address = /^Inspect this game at (.*)/.exec(line)?.[1];
  const stop = () => (child.kill("SIGKILL"), exited);
  if (!address) await stop();
  assert(address, `the game did not start: ${line}`);
  const url = new URL(address);
  /** Asks the game directly, and returns the text of the response. */
  const ask = async (method, params) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    return (await fetch(url.origin, { method: "POST", body })).text();
  };
  return { url, child, stop, ask, call: async (method, params) => JSON.parse(await ask(method, params)).result };
}

/** Opens the page on a new game. The test fails if the page throws, breaks its policy, or asks another host. */
export async function open(test, browser, ...flags) {
  const game = await startGame(...flags);
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  context.setDefaultTimeout(PATIENCE_MS);
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`));
  page.on("console", (line) => /Content Security Policy|> attribute /.test(line.text()) && faults.push(line.text()));
  context.on("request", (request) => new URL(request.url()).origin === game.url.origin || faults.push(request.url()));
  test.after(async () => {
    await Promise.all([context.close(), game.stop()]);
    assert.deepEqual(faults, []);
  });
  await page.goto(game.url.href);
  await page.getByText("Connected", { exact: true }).waitFor();
  return { page, game };
}

/** Repeats a check until it passes. */
export async function eventually(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** Waits until `read` gives `expected`, or text that matches it. */
export const becomes = (read, expected) =>
  eventually(async () => (expected instanceof RegExp ? assert.match : assert.deepEqual)(await read(), expected));

export const field = (page, name) => page.getByLabel(name, { exact: true });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const view = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const tick = async (page) => Number((await page.locator("#tick").textContent()).replaceAll(",", ""));

/** Waits until the page has shown so many further ticks. */
export async function ticksPass(page, ticks) {
  const start = await tick(page);
  await eventually(async () => assert((await tick(page)) >= start + ticks));
}

/** Searches for an entity by its name, selects it, and returns its id. */
export async function select(page, name) {
  await field(page, "Search entities").fill(name);
  await becomes(() => page.locator("[role=treeitem] .name").allTextContents(), [name]);
  await page.getByRole("treeitem").click();
  await page.getByRole("heading", { level: 1, name }).waitFor();
  return page.locator(".details .title .id").textContent();
}

/** Pauses the game, and returns the tick at which it stopped. */
export async function pause(page, game) {
  await button(page, "Pause").click();
  await becomes(async () => (await game.call("inspect.status")).paused, true);
  const status = await game.call("inspect.status");
  await becomes(() => tick(page), status.tick);
  return status.tick;
}
