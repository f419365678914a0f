// The view of tables and memory.

import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { game, pastTick } from "../game.js";
import { empty, link, meter, missing } from "../parts/widgets.js";
import { watchMethod } from "../poll.js";
import { toList } from "../route.js";

/** @param {string} label @param {string} value @param {string} note */
const figure = (label, value, note) =>
  h("div.card.figure", {}, h("span.hint", {}, label), h("strong", {}, value), h("span.hint", {}, note));

/** @param {import("../protocol.d.ts").Results["inspect.tables"]["tables"][number]} table @param {number} most */
function row({ components, sparse, entities, capacity, bytes: size }, most) {
  const paths = components.map((name) => game.types.components.find((type) => type.name === name)?.path ?? name);
  const filter = { view: "entities", with: toList(paths), without: "", search: "", from: "" };
  const chips =
    components.length > 0 ? components.map((name) => h("span.chip", {}, name)) : h("span.hint", {}, "no components");
  return h(
    "tr",
    {},
    h(
      "td",
      {},
      link(
        filter,
        { class: "chips", title: "List the entities that have these" },
        chips,
        sparse && h("span.hint", {}, "sparse"),
      ),
    ),
    h("td.number", {}, count(entities)),
    h("td.number", {}, count(capacity)),
    h("td.number", {}, `${Math.round((100 * entities) / capacity)}%`),
    h("td.number", {}, bytes(size)),
    h("td", {}, meter(size / most)),
  );
}

/** @param {import("../protocol.d.ts").Type} type */
function typeRow({ name, path, size, editable, transient }) {
  const notes = [
    !editable && "no serde: read-only",
    transient && "transient",
    game.types.uncloneable.includes(name) && "cannot be cloned",
  ];
  return h(
    "tr",
    {},
    h("td", {}, h("code", {}, name)),
    h("td.hint", {}, path),
    h("td.hint", {}, notes.filter(Boolean).join(", ")),
    h("td.number", {}, bytes(size)),
  );
}

export function tablesView() {
  const answer = watchMethod("inspect.tables", { tick: pastTick() }, 500);
  if (!answer?.value || !game.status) return h("div.pane.wide", {}, missing(answer));
  const [{ tables, count: total, bytes: size }, { entities, history }] = [answer.value, game.status];
  const head = h(
    "tr",
    {},
    h("th", {}, "Components"),
    ["Entities", "Capacity", "Full", "Memory"].map((title) => h("th.number.narrow", {}, title)),
    h("th.bar", { "aria-label": "Share" }),
  );
  const typeHead = h(
    "tr",
    {},
    ["Component", "Path", "Notes"].map((title) => h("th", {}, title)),
    h("th.number.narrow", {}, "Size"),
  );
  return h(
    "div.pane.wide",
    {},
    h(
      "div.sheet",
      {},
      h("header.title", {}, h("h1", {}, "Tables and memory")),
      h(
        "div.figures",
        {},
        figure("Manager", bytes(size), "without what values own"),
        figure(
          "Tables",
          count(total),
          total > tables.length ? `the largest ${tables.length} are listed` : "largest first",
        ),
        figure("Entities", count(entities), "alive in the present"),
        figure("History", bytes(history.bytes), `of a budget of ${bytes(history.budget)}`),
      ),
      h(
        "div.card.scrolls",
        {},
        total > 0
          ? h(
              "table.fixed",
              { "aria-label": "Tables" },
              h("thead", {}, head),
              h(
                "tbody",
                {},
                tables.map((table) => row(table, tables[0].bytes)),
              ),
            )
          : empty("No tables", "No entity has been spawned."),
      ),
      h(
        "div.card.scrolls",
        {},
        h(
          "table.fixed",
          { "aria-label": "Components" },
          h("thead", {}, typeHead),
          h("tbody", {}, game.types.components.toSorted((a, b) => b.size - a.size).map(typeRow)),
        ),
      ),
    ),
  );
}
