// The view of systems: their order, access, matches and times.

import { h } from "../dom.js";
import { count, duration, roundSteps, systemColour } from "../format.js";
import { game, pastTick } from "../game.js";
import { chart, empty, meter, missing, swatch } from "../parts/widgets.js";
import { ask, watch } from "../poll.js";

/** @import { Results, System } from "../protocol.d.ts" */

/** How many samples the chart shows, and over how many of the latest the table takes its mean. */
const [CHARTED, AVERAGED] = [80, 8];
/** After so long without a reading, the next one starts afresh. */
const LONGEST_GAP_MS = 3000;

/** Each system's microseconds in a tick, between two readings. @type {Map<string, number>[]} */
let samples = [];
/** @type {{ session: number, tick: number, time: number, totals: Map<string, number> } | undefined} */
let reading;

/** @param {Results["inspect.systems"]} schedules */
const keyed = (schedules) =>
  schedules.flatMap(({ name, systems }) => systems.map((system, position) => ({ key: `${name} ${position}`, system })));

/** The game sends totals, so a sample is the difference of two readings. @param {{ tick?: number }} params */
function* load(params) {
  const schedules = yield* ask("inspect.systems", params);
  if (!game.status) return schedules;
  const [{ session, tick }, time, last] = [game.status, performance.now(), reading];
  const totals = new Map(keyed(schedules).map(({ key, system }) => [key, system.total_micros]));
  if (last?.session !== session) samples = [];
  else if (tick === last.tick) return schedules;
  else if (tick > last.tick && (game.status.paused || time - last.time < LONGEST_GAP_MS)) {
    const perTick = (/** @type {string} */ key, /** @type {number} */ total) =>
      Math.max(0, total - (last.totals.get(key) ?? total)) / (tick - last.tick);
    samples = [...samples.slice(1 - CHARTED), new Map([...totals].map(([key, total]) => [key, perTick(key, total)]))];
  }
  reading = { session, tick, time, totals };
  return schedules;
}

/** @param {string} key */
function mean(key) {
  const latest = samples.slice(-AVERAGED);
  return latest.reduce((sum, sample) => sum + (sample.get(key) ?? 0), 0) / Math.max(1, latest.length);
}

/** A stacked bar for each sample. @param {ReturnType<typeof keyed>} systems */
function timeChart(systems) {
  const sums = samples.map((sample) => [...sample.values()].reduce((sum, micros) => sum + micros, 0));
  const marks = roundSteps(0, Math.max(1, ...sums));
  const [scale, width, floors] = [1000 / marks[marks.length - 1], 1000 / CHARTED, samples.map(() => 1000)];
  const layers = systems.map(({ key, system }) => {
    const bars = samples.map((sample, position) => {
      const height = (sample.get(key) ?? 0) * scale;
      floors[position] -= height;
      return `M${(CHARTED - samples.length + position) * width} ${floors[position].toFixed(1)}v${height.toFixed(1)}h${width * 0.8}v-${height.toFixed(1)}z`;
    });
    return h("path", { key, d: bars.join(""), fill: systemColour(system.name) }, h("title", {}, system.name));
  });
  const waiting = samples.length === 0 && h("div.empty", {}, "Times appear while the game runs.");
  return chart(marks.map(duration), { "aria-label": "Time of each system in a tick" }, layers, waiting);
}

/** @param {System} system @param {number} position @param {number} micros @param {number} most */
function row(system, position, micros, most) {
  const { name, is_condition, condition, reads, writes, matches, version, runs, longest_micros } = system;
  const counts = matches.map(({ query, count: found, exact }) =>
    h("div", {}, query && h("span.hint", {}, `${query} `), exact ? "" : "≤ ", count(found)),
  );
  return h(
    "tr",
    {},
    h("td.number.hint", {}, position + 1),
    h(
      "td",
      {},
      swatch(systemColour(name)),
      h("code", {}, name),
      is_condition && h("span.hint", {}, " condition"),
      condition && h("div.hint.condition", {}, `if ${condition}`),
    ),
    h(
      "td",
      {},
      h(
        "div.chips",
        {},
        writes.map((type) => h("span.chip.writes", { title: "It writes this" }, type)),
        reads.map((type) => h("span.chip", { title: "It reads this" }, type)),
      ),
    ),
    h("td.number", {}, counts),
    h("td.hint", {}, version),
    h("td.number", {}, count(runs)),
    h("td.number", {}, duration(longest_micros)),
    h("td.number", {}, duration(micros)),
    h("td", {}, meter(micros / most, systemColour(name))),
  );
}

export function systemsView() {
  const answer = watch("systems", { tick: pastTick() }, load);
  if (!answer?.value) return h("div.pane.wide", {}, missing(answer));
  if (answer.value.length === 0) return h("div.pane.wide", {}, empty("No systems", "The game has not added any."));
  const systems = keyed(answer.value);
  const means = systems.map(({ key }) => mean(key));
  const [most, sum] = [Math.max(...means), means.reduce((sum, micros) => sum + micros, 0)];
  const head = h(
    "tr",
    {},
    h("th.number.order", {}, "#"),
    h("th.system", {}, "System"),
    h("th", {}, h("span.chip.writes", {}, "writes"), " ", h("span.chip", {}, "reads")),
    h("th.number.matched", {}, "Matches"),
    h("th.narrow", { title: "The version of its loop that it has chosen for runs of at least 256 rows" }, "Loop"),
    ["Runs", "Longest", "In a tick"].map((title) => h("th.number.narrow", {}, title)),
    h("th.bar", { "aria-label": "Share" }),
  );
  const bodies = answer.value.map(({ name, systems }) =>
    h(
      "tbody",
      { key: name },
      h("tr.group", {}, h("th", { colspan: 9 }, name)),
      systems.map((system, position) => row(system, position, mean(`${name} ${position}`), most)),
    ),
  );
  return h(
    "div.pane.wide",
    {},
    h(
      "div.sheet",
      {},
      h("header.title", {}, h("h1", {}, "Systems"), h("span.hint", {}, `${duration(sum)} in a tick, all together`)),
      h("div.card.times", {}, timeChart(systems)),
      h("div.card.scrolls", {}, h("table.fixed", {}, h("thead", {}, head), bodies)),
    ),
  );
}
