// The map: each entity as a point, placed by any two of its numeric fields and coloured by its table.

import { h, withText } from "../dom.js";
import { count, palette, plural } from "../format.js";
import { game, pastTick } from "../game.js";
import { numericPaths } from "../json.js";
import { details } from "../parts/details.js";
import { sampleOf, watchTables } from "../parts/edits.js";
import { fit, scatter } from "../parts/scatter.js";
import { button, empty, missing, option, swatch } from "../parts/widgets.js";
import { ask, watch } from "../poll.js";
import { fromList, route, set, toList } from "../route.js";

/** @import { Results } from "../protocol.d.ts" */
/** @typedef {{ field: string, label: string, type: string }} Choice */

const [FIELDS_OF_A_TYPE, LONGEST_LEGEND] = [32, 10];
const tableColour = palette();
/** The axes of the points that were drawn last. */
let drawnAxes = "";

/** @param {{ x: string, y: string, tick?: number }} params */
function* load({ x, y, tick }) {
  const [across, up] = [x, y].map(fromList).map(([component, ...path]) => ({ component, path }));
  /** @type {import("../parts/scatter.js").Dot[]} */
  const dots = [];
  for (let from = 0; ;) {
    const { points, tables, total, stride, next } = yield* ask("inspect.map", { x: across, y: up, tick, from });
    const colours = tables.map((names) => tableColour(names.join()));
    dots.push(...points.map(([entity, x, y, table]) => ({ entity, x, y, colour: colours[table] })));
    if (next === null) return { dots, tables, total, stride };
    from = next;
  }
}

/** The numbers in a sample of each component. @param {Results["inspect.sql_tables"]} tables @returns {Choice[]} */
function numericFields(tables) {
  return game.types.components
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .flatMap((type) =>
      numericPaths(sampleOf(type, tables) ?? null)
        .slice(0, FIELDS_OF_A_TYPE)
        .map((path) => ({
          field: toList([type.path, ...path]),
          label: [type.name, ...path].join("."),
          type: type.name,
        })),
    );
}

/** The two fields that are likeliest to be a place. @param {Choice[]} choices */
function likelyAxes(choices) {
  const pairs = choices.slice(1).map((second, position) => [choices[position], second]);
  const ofOneType = pairs.filter(([x, y]) => x.type === y.type);
  const [x, y] = ofOneType.find(([x]) => /pos|transl|transform|place|loc/i.test(x.label)) ??
    ofOneType.find(([x]) => /\.[x0]$/.test(x.label)) ??
    ofOneType[0] ??
    pairs[0] ?? [choices[0], choices[0]];
  return { x: x.field, y: y.field };
}

/** Names each table by the components that not all of them have. @param {string[][]} tables */
function legend(tables) {
  const entries = tables.slice(0, LONGEST_LEGEND).map((names) => {
    const own = names.filter((name) => !tables.every((other) => other.includes(name)));
    return h(
      "span",
      { title: names.join(", ") },
      swatch(tableColour(names.join())),
      (own.length > 0 ? own : names).join(" "),
    );
  });
  return h(
    "div.legend",
    {},
    entries,
    tables.length > LONGEST_LEGEND && h("span", {}, `and ${tables.length - LONGEST_LEGEND} more`),
  );
}

export function mapView() {
  const tables = watchTables();
  if (!tables?.value) return h("div.pane.wide", {}, missing(tables));
  const choices = numericFields(tables.value);
  if (!route.x || !route.y) {
    if (choices.length === 0)
      return h(
        "div.pane.wide",
        {},
        empty(
          "Nothing to map",
          "The map needs an entity with a component that has a number in it, and Serialize and Deserialize.",
        ),
      );
    set(likelyAxes(choices));
  }
  const answer = watch("map", { x: route.x, y: route.y, tick: pastTick() }, load);
  const axes = `${answer?.params.x} ${answer?.params.y}`;
  if (axes !== drawnAxes) fit();
  drawnAxes = axes;

  const picker = (/** @type {"x" | "y"} */ axis) => {
    const isListed = choices.some(({ field }) => field === route[axis]);
    const options = [
      !isListed && option(route[axis], fromList(route[axis]).join(".")),
      choices.map(({ field, label }) => option(field, label)),
    ];
    const onchange = withText((field) => set({ [axis]: field }));
    return h(
      "label",
      {},
      h("span.hint", {}, axis),
      h("select", { "aria-label": `${axis} axis`, value: route[axis], onchange }, options),
    );
  };
  const map = answer?.value;
  const extent =
    map &&
    (map.stride > 1
      ? `${count(map.dots.length)} of ${count(map.total)} entities: one in ${count(map.stride)}`
      : plural(map.dots.length, "entity", "entities"));
  const notice = map ? map.dots.length === 0 && empty("No entity has both fields") : missing(answer);
  return [
    h(
      "div.pane.wide.map",
      {},
      h(
        "div.toolbar",
        {},
        picker("x"),
        picker("y"),
        button("Fit", fit, { title: "Bring every point into sight" }),
        h("span.hint.extent", {}, extent),
      ),
      h("div.card.canvas", {}, scatter(map?.dots ?? []), notice),
      legend(map?.tables ?? []),
    ),
    h(
      "aside.pane.side",
      {},
      route.entity
        ? details(false)
        : empty("No entity is selected", "Click a point. Drag to move the map, and scroll to zoom."),
    ),
  ];
}
