// Keeps what is on the page up to date.
//
// While it is drawn, a view calls `watch` for each thing that it shows. What the last draw watched is asked for a few
// times a second, in one batch. One batch is under way at a time, and none while the tab is hidden.

import { redraw } from "./dom.js";
import { CODES, LONGEST_BATCH, RpcError, send } from "./rpc.js";

/** @import { Results } from "./protocol.d.ts" */
/** @import { Request, Response } from "./rpc.js" */

/**
 * Gets one value in as many requests as it needs. It yields each request, and is given its result.
 * @template T
 * @typedef {Generator<Request, T, unknown>} Steps
 */

/**
 * The latest outcome of a feed. Until the game has answered, it is that of the earlier `params`, so nothing flickers.
 * @template P, T
 * @typedef {{ params: P, value?: T, error?: RpcError }} Answer
 */

/**
 * @typedef {object} Feed
 * @property {string} key Its parameters, as text.
 * @property {() => Run} start
 * @property {number} every The least time between two runs, in milliseconds.
 * @property {number} due
 * @property {Run} [run]
 * @property {Answer<unknown, unknown>} [answer]
 * @property {string} [answeredKey]
 * @typedef {{ key: string, params: unknown, steps: Steps<unknown>, request: Request, began: number, rounds: number }} Run
 */

const BEAT_MS = 250;
const RETRY_MS = 700;
const STALLED_AFTER_MS = 2000;

/** @type {{ state: "connecting" | "live" | "stalled" | "gone" | "locked", reason: string }} */
export const connection = { state: "connecting", reason: "" };

/** @type {Map<string, Feed>} */
const feeds = new Map();
/** @type {Set<string>} */
const watched = new Set();
let wake = () => {};
let nextBeat = 0;
let refreshes = 0;

/** One request, as a step. @template {keyof Results} M @param {M} method @param {object} params @returns {Steps<Results[M]>} */
export function* ask(method, params) {
  return /** @type {Results[M]} */ (yield { method, params });
}

/**
 * Keeps a value up to date for as long as each draw calls this.
 * @template P, T
 * @param {string} name Tells it from the other feeds.
 * @param {P} params
 * @param {(params: P, last: T | undefined, show: (partial: T) => void) => Steps<T>} load `last` is the value that the
 *   same parameters gave before. `show` puts up what a long scan has so far, if there is no such value.
 * @returns {Answer<P, T> | undefined}
 */
export function watch(name, params, load, every = 0) {
  const key = JSON.stringify(params);
  const start = () => {
    const last = feed.answeredKey === key ? /** @type {T | undefined} */ (feed.answer?.value) : undefined;
    const steps = load(params, last, (value) => {
      if (last === undefined) feed.answer = { params, value };
    });
    const request = /** @type {Request} */ (steps.next().value);
    return { key, params, steps, request, began: performance.now(), rounds: 0 };
  };
  /** @type {Feed} */
  const feed = feeds.get(name) ?? { key: "", start, every, due: 0 };
  if (feed.key !== key) wake();
  feeds.set(name, Object.assign(feed, { key, start }));
  watched.add(name);
  return /** @type {Answer<P, T> | undefined} */ (feed.answer);
}

/** Watches the result of one method. @template {keyof Results} M @template {object} P @param {M} method @param {P} params */
export function watchMethod(method, params, every = 0) {
  return watch(method, params, (params) => ask(method, params), every);
}

/** Draws a view, and drops the feeds that it no longer watches. @template T @param {() => T} view */
export function watching(view) {
  watched.clear();
  const shape = view();
  for (const name of feeds.keys()) if (!watched.has(name)) feeds.delete(name);
  return shape;
}

/** Asks for everything again at once, as after an edit. */
export function refresh() {
  for (const feed of feeds.values()) feed.due = 0;
  refreshes++;
  nextBeat = 0;
  wake();
}

/** @param {typeof connection.state} state */
function report(state, reason = "") {
  Object.assign(connection, { state, reason });
  redraw();
}

/** @param {Feed} feed @param {Run} run @param {Response} response @param {boolean} mayRest */
function advance(feed, run, { result, error }, mayRest) {
  const step = error ? undefined : run.steps.next(result);
  run.rounds++;
  if (step && !step.done) {
    run.request = step.value;
    return;
  }
  feed.answer = { params: run.params, value: step?.value, error: error && new RpcError(error) };
  feed.answeredKey = run.key;
  feed.run = undefined;
  // A scan rests for as long as it took, so that the game does not pay for it in every frame.
  const now = performance.now();
  feed.due = mayRest ? now + Math.max(feed.every, run.rounds > 1 ? now - run.began : 0) : 0;
}

/** Sends the next request of each feed that has one. Returns whether there was any. */
async function round() {
  const now = performance.now();
  const isBeat = now >= nextBeat;
  if (isBeat) nextBeat = now + BEAT_MS;
  for (const feed of feeds.values()) {
    if (feed.run?.key !== feed.key) feed.run = undefined;
    if (feed.answeredKey !== feed.key || (isBeat && now >= feed.due)) feed.run ??= feed.start();
  }
  const waiting = [...feeds.values()].flatMap((feed) => (feed.run ? [{ feed, run: feed.run }] : []));
  if (waiting.length === 0) return false;
  const batch = waiting.sort((a, b) => a.run.began - b.run.began).slice(0, LONGEST_BATCH);

  const refreshesBefore = refreshes;
  const alarm = setTimeout(() => connection.state === "gone" || report("stalled"), STALLED_AFTER_MS);
  const responses = await send(batch.map(({ run }) => run.request)).finally(() => clearTimeout(alarm));
  const unanswered = responses.find(({ error }) => error?.code === CODES.unanswered)?.error;
  if (unanswered) throw new RpcError(unanswered);
  batch.forEach(({ feed, run }, position) => advance(feed, run, responses[position], refreshes === refreshesBefore));
  report("live");
  return true;
}

/** Runs for as long as the page is open. */
export async function poll() {
  document.addEventListener("visibilitychange", refresh);
  for (;;) {
    let rest = RETRY_MS;
    try {
      if (!document.hidden) rest = (await round()) ? 0 : nextBeat - performance.now();
    } catch (error) {
      for (const feed of feeds.values()) Object.assign(feed, { run: undefined, due: 0 });
      if (!(error instanceof RpcError)) reportError(error);
      else if (error.code === CODES.unauthorized) report("locked");
      else report(error.code === CODES.unanswered ? "stalled" : "gone", error.code ? error.message : "");
    }
    if (rest > 0) {
      await new Promise((resolve) => {
        wake = () => resolve(null);
        setTimeout(resolve, rest);
      });
    }
  }
}
