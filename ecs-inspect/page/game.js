// What every view knows of the game, and the commands that move it in time.

import { redraw } from "./dom.js";
import { ask, refresh, watch, watchMethod } from "./poll.js";
import { route, set } from "./route.js";
import { call, messageOf } from "./rpc.js";

/** @import { Status, Results } from "./protocol.d.ts" */

export const game = {
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Results["inspect.types"]} */
  types: { components: [], resources: [], relations: [], uncloneable: [] },
  /** Goes up when what was recorded no longer holds: in a new run, and on going on from the past. */
  epoch: 0,
  /** A passing message. @type {{ text: string, isError: boolean } | undefined} */
  toast: undefined,
};

/** @param {string} text */
export function toast(text, isError = false) {
  const shown = (game.toast = { text, isError });
  redraw();
  setTimeout(() => {
    if (game.toast === shown) game.toast = undefined;
    redraw();
  }, 6000);
}

function* loadStatus() {
  const status = yield* ask("inspect.status", {});
  if (game.status && game.status.session !== status.session) {
    game.epoch++;
    set({ tick: "" });
    toast("The game has started again.");
    refresh();
  }
  game.status = status;
  const [tick, { first }] = [pastTick(), status.history];
  if (tick !== undefined && (first === null || tick >= status.tick)) set({ tick: "" });
  else if (tick !== undefined && first !== null && tick < first) set({ tick: status.paused ? String(first) : "" });
}

export function watchGame() {
  watch("status", {}, loadStatus);
  game.types = watchMethod("inspect.types", {}, 3000)?.value ?? game.types;
}

/** The recorded tick that is shown, or `undefined` for the present. */
export const pastTick = () => (route.tick ? Number(route.tick) : undefined);

/** Why nothing can be edited, or the empty text if it can. */
export const readOnlyReason = () => (route.tick ? "The past is read-only" : "");

/** Changes the game, and shows the outcome at once. @template {string} M @param {M} method @param {object} [params] */
export const change = (method, params) => call(method, params).finally(refresh);

/** Commands go in the order of the keys that were pressed. */
let lastCommand = Promise.resolve();

/** @param {string} method @param {object} [params] @param {() => void} [then] */
function command(method, params, then) {
  lastCommand = lastCommand.then(() => change(method, params).then(then, (error) => toast(messageOf(error), true)));
}

/** Shows a recorded tick. The game is paused, or that tick would soon be forgotten. @param {number} tick */
export function showTick(tick) {
  const { status } = game;
  if (!status || status.history.first === null) return;
  pause();
  const shown = Math.max(tick, status.history.first);
  set({ tick: shown >= status.tick ? "" : String(shown) });
}

export function pause() {
  if (game.status?.paused === false) {
    game.status.paused = true;
    command("inspect.pause");
  }
}

/** Goes on from the tick that is shown, which forgets those after it. */
export function resume(paused = false) {
  const tick = pastTick();
  command("inspect.resume", { tick, paused }, () => {
    if (tick !== undefined) game.epoch++;
    set({ tick: "" });
  });
}

export const togglePause = () => (game.status?.paused || route.tick ? resume() : pause());

/** Moves through the recorded ticks. From the present, a move forward runs one tick. @param {number} ticks */
export function move(ticks) {
  if (ticks > 0 && !route.tick) command("inspect.step");
  else if (game.status) showTick((pastTick() ?? game.status.tick) + ticks);
}

/** @param {boolean} on */
export function record(on) {
  if (game.status) game.status.history.recording = on;
  command("inspect.record", { on });
}
