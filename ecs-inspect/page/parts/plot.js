// The course of one value over the recorded ticks, and which systems changed it.

import { h, withText } from "../dom.js";
import { count, mark, percent, roundSteps, systemColour } from "../format.js";
import { game, pastTick, record, showTick } from "../game.js";
import { toNumber } from "../json.js";
import { ask, watch } from "../poll.js";
import { fromList, route, set } from "../route.js";
import { button, chart, empty, icon, iconButton, message, missing, option, swatch, withLinks } from "./widgets.js";

/** @import { Json, Point } from "../protocol.d.ts" */

const LISTED_CHANGES = 8;
const SPANS = ["60", "300", "1200"];

/** The first tick of the plot, as it was last drawn. */
let start = 0;

/**
 * The ticks that are plotted. In the past they stay as long as they hold the tick that is shown, so that the plot
 * does not slide away under the pointer.
 * @param {Point[]} points
 */
function inSpan(points) {
  if (!SPANS.includes(route.span)) return points;
  const [span, shown] = [Number(route.span), pastTick() ?? Infinity];
  if (shown < start || shown > start + span) start = shown - span / 2;
  start = Math.max(points[0].tick, Math.min(start, points[points.length - 1].tick - span));
  return points.filter(({ tick }) => start <= tick && tick <= start + span);
}

function spanPicker() {
  const props = { "aria-label": "Ticks in the plot", value: route.span, onchange: withText((span) => set({ span })) };
  return h(
    "select",
    props,
    SPANS.map((span) => option(span, `${span} ticks`)),
    option("all", "All ticks"),
  );
}

/** Asks only for the ticks that are new.
 * @param {{ entity: string | null, type: string, path: string[], epoch: number }} params @param {Point[] | undefined} last */
function* load({ entity, type, path }, last = []) {
  const known = last.at(-1);
  const fresh = yield* ask("inspect.timeline", { entity, type, path, from: known?.tick });
  const story = (/** @type {Point | undefined} */ point) => JSON.stringify([point?.tick, point?.value]);
  // Another client may have taken the game back.
  if (known && story(known) !== story(fresh[0])) return yield* ask("inspect.timeline", { entity, type, path });
  const first = game.status?.history.first ?? 0;
  return known ? [...last.filter(({ tick }) => tick >= first), ...fresh.slice(1)] : fresh;
}

/** @param {Json} value */
const height = (value) => (typeof value === "boolean" ? Number(value) : toNumber(value));

/** @param {Json} value */
const text = (value) => (value === null ? "none" : JSON.stringify(value));

/** @param {Point[]} points @param {(tick: number) => number} x From 0 to 1. @param {Point} shown @param {Record<string, unknown>} seeking */
function curve(points, x, shown, seeking) {
  const heights = points.map(({ value }) => height(value));
  const known = heights.filter((value) => value !== null);
  if (known.length === 0) return null;
  const marks = roundSteps(Math.min(...known), Math.max(...known));
  const y = (/** @type {number} */ value) => (value - marks[0]) / (marks[marks.length - 1] - marks[0]);
  const steps = heights.map((value, position) => {
    if (value === null) return "";
    const [across, down] = [(1000 * x(points[position].tick)).toFixed(1), (1000 - 1000 * y(value)).toFixed(1)];
    return (heights[position - 1] ?? null) === null ? `M${across} ${down}h0` : `H${across}V${down}`;
  });
  const [left, now] = [percent(x(shown.tick)), height(shown.value)];
  return chart(
    marks.map(mark),
    { "aria-label": "Plot over the recorded ticks", ...seeking },
    h("path.curve", { d: steps.join("") }),
    [h("div.cursor", { style: { left } }), now !== null && h("div.dot", { style: { left, bottom: percent(y(now)) } })],
  );
}

/** A strip for each system, marked at the ticks in which it changed the value.
 * @param {Point[]} points @param {(tick: number) => number} x @param {Record<string, unknown>} seeking */
function lanes(points, x, seeking) {
  /** @type {Map<string, { exact: Set<number>, possible: Set<number> }>} */
  const bySystem = new Map();
  const lane = (/** @type {string} */ name) => {
    const found = bySystem.get(name) ?? { exact: new Set(), possible: new Set() };
    bySystem.set(name, found);
    return found;
  };
  for (const { tick, changes, suspects } of points) {
    changes.forEach(({ by }) => lane(by).exact.add(tick));
    suspects.forEach((by) => lane(by).possible.add(tick));
  }
  const width = Math.max(4, 1000 / Math.max(1, points.length - 1) + 1).toFixed(1);
  const marks = (/** @type {Set<number>} */ ticks) =>
    [...ticks].map((tick) => `M${(1000 * x(tick)).toFixed(1)} 0v1h-${width}V0z`).join("");
  return [...bySystem]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, { exact, possible }]) => {
      const tally = [
        exact.size && `${count(exact.size)}×`,
        possible.size && `possibly ${count(possible.size)}×`,
      ].filter(Boolean);
      return h(
        "div.lane",
        { key: name },
        h("div", {}, h("code", {}, name), h("span.hint", {}, tally.join(", "))),
        h(
          "svg",
          { viewBox: "0 0 1000 1", preserveAspectRatio: "none", fill: systemColour(name), ...seeking },
          h("path", { d: marks(possible), opacity: 0.3 }),
          h("path", { d: marks(exact) }),
        ),
      );
    });
}

/** The latest changes up to the tick that is shown. @param {Point[]} points @param {Point} shown */
function changeList(points, shown) {
  const changed = points.filter(
    ({ tick, changes, suspects }) => tick <= shown.tick && changes.length + suspects.length > 0,
  );
  const rows = changed.slice(-LISTED_CHANGES).flatMap(({ tick, value, changes, suspects }) => [
    ...changes.map(({ by, value }) => ({ tick, value, who: [swatch(systemColour(by)), by], title: by })),
    ...(suspects.length
      ? [
          {
            tick,
            value,
            who: [h("em", {}, "possibly "), suspects.join(", ")],
            title: `It was not followed in this tick. These may write it: ${suspects.join(", ")}`,
          },
        ]
      : []),
  ]);
  if (rows.length === 0) return h("p.hint", {}, "Nothing changed it in the plotted ticks up to here.");
  return h(
    "ol.changes",
    { "aria-label": "Latest changes" },
    rows
      .slice(-LISTED_CHANGES)
      .reverse()
      .map(({ tick, value, who, title }) =>
        h(
          "li",
          {},
          button(count(tick), () => showTick(tick), { class: "tick", title: "Show this tick" }),
          h("span", { title }, who),
          h("span.value", { title: text(value) }, withLinks(text(value))),
        ),
      ),
  );
}

/** @param {Point[]} points */
function course(points) {
  const [first, last] = [points[0].tick, points[points.length - 1].tick];
  const x = (/** @type {number} */ tick) => (tick - first) / Math.max(1, last - first);
  const shown = points.find(({ tick }) => tick === pastTick()) ?? points[points.length - 1];
  const seek = (/** @type {PointerEvent} */ event) => {
    if (event.buttons !== 1) return;
    const { left, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    showTick(Math.round(first + ((event.clientX - left) / width) * (last - first)));
  };
  const seeking = { onpointerdown: seek, onpointermove: seek };
  return [
    h(
      "div.reading",
      {},
      h("strong", { title: text(shown.value) }, text(shown.value)),
      h("span.hint", {}, `at tick ${count(shown.tick)}`),
    ),
    curve(points, x, shown, seeking),
    h("div.span", {}, h("span", {}, count(first)), h("span", {}, count(last))),
    h("div", {}, lanes(points, x, seeking)),
    h("h4", {}, "Latest changes"),
    changeList(points, shown),
  ];
}

/** @param {string | null} entity @param {string} type @param {string[]} path */
function content(entity, type, path) {
  const history = game.status?.history;
  if (history?.problem) return empty("There is no history", message(history.problem));
  if (!history?.recording)
    return empty(
      "History is off",
      button("Start recording", () => record(true)),
    );
  const answer = watch("timeline", { entity, type, path, epoch: game.epoch }, load);
  if (!answer?.value?.length) return missing(answer);
  const hasValue = answer.value.some(({ value, changes }) => value !== null || changes.length > 0);
  return hasValue ? course(inSpan(answer.value)) : empty("No value", "It has none in any of the recorded ticks.");
}

/** The plot of the selected entity's field, or of a resource's. @param {"plot" | "resourcePlot"} which */
export function plotPanel(which) {
  const [type, ...path] = fromList(route[which]);
  const name = [...game.types.components, ...game.types.resources].find((known) => known.path === type)?.name ?? type;
  return h(
    "section.panel.plot",
    { "aria-label": "History of a value" },
    h(
      "header",
      {},
      h("h2", {}, "History", type && h("code", {}, [name, ...path].join("."))),
      type && spanPicker(),
      type && iconButton("cross", "Close the plot", () => set({ [which]: "" })),
    ),
    type
      ? h("div.content", {}, content(which === "plot" ? route.entity : null, type, path))
      : empty(
          "Who changed it?",
          "Press ",
          icon("plot"),
          " beside a value to plot it over the recorded ticks, and see which system changed it.",
        ),
  );
}
