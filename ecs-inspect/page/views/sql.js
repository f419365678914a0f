// The view of SQL. A query runs when it is asked for, and again for each other tick that is shown.

import { focus, h, redraw, withText } from "../dom.js";
import { count, plural } from "../format.js";
import { game, pastTick } from "../game.js";
import { toNumber } from "../json.js";
import { watchTables } from "../parts/edits.js";
import { button, empty, errorNote, icon, iconButton, kbd, missing, withLinks } from "../parts/widgets.js";
import { route, set } from "../route.js";
import { call, messageOf } from "../rpc.js";

/** @import { Json, Results } from "../protocol.d.ts" */

const PAGE = 200;
const FIRST_QUERY = "SELECT * FROM entities LIMIT 100";

/** @type {{ key: string, rows?: Results["inspect.sql"], error?: string, millis: number, tick?: number } | undefined} */
let outcome;
let [isRunning, runs, firstRow] = [false, 0, 0];
/** The query whose result is shown. It is not in the address, or a link on any site could run one. */
let ran = sessionStorage.getItem("ran") ?? "";

/** A query may take seconds, so it does not join the batch that keeps the page up to date. */
async function runIfNeeded() {
  const params = { text: ran, tick: pastTick() };
  const key = JSON.stringify([params, runs, game.epoch]);
  if (!ran || isRunning || outcome?.key === key) return;
  isRunning = true;
  const start = performance.now();
  const result = await call("inspect.sql", params).then(
    (rows) => ({ rows }),
    (error) => ({ error: messageOf(error) }),
  );
  outcome = { key, ...result, millis: performance.now() - start, tick: params.tick };
  [isRunning, firstRow] = [false, 0];
  redraw();
}

/** @param {string} text */
function run(text) {
  runs++;
  sessionStorage.setItem("ran", (ran = text));
  set({ sql: text });
}

const runTyped = () => run(route.sql.trim() ? route.sql : FIRST_QUERY);

/** @param {Json} value */
function cell(value) {
  if (value === null) return h("td.hint", {}, "NULL");
  if (typeof value === "string") return h("td", { title: value.length > 60 ? value : null }, withLinks(value));
  return h("td", { class: toNumber(value) !== null && "number" }, JSON.stringify(value));
}

function results() {
  if (!ran || !outcome) {
    return empty(
      "Ask the game in SQL",
      "Each component and relation is a table. Join them on ",
      h("code", {}, "entity"),
      ". It is SQLite, and it can only read.",
    );
  }
  if (!outcome.rows) return errorNote(outcome.error);
  const { columns, rows } = outcome.rows;
  const head = columns.map((name, column) =>
    h("th", { class: rows.some((row) => toNumber(row[column]) !== null) && "number" }, name),
  );
  const body = rows.slice(firstRow, firstRow + PAGE).map((row) => h("tr", {}, row.map(cell), h("td.rest")));
  return [
    h("table", { "aria-label": "Result" }, h("thead", {}, h("tr", {}, head, h("td.rest"))), h("tbody", {}, body)),
    rows.length === 0 && empty("No rows"),
  ];
}

function summary() {
  if (!ran || !outcome?.rows) return h("div.pager", {}, h("span.hint", {}, isRunning && "Running…"));
  const [{ rows, truncated }, { millis, tick }] = [outcome.rows, outcome];
  const range =
    rows.length > PAGE ? `${count(firstRow + 1)} to ${count(Math.min(rows.length, firstRow + PAGE))} of ` : "";
  const text = `${range}${plural(rows.length, "row")}${tick === undefined ? "" : ` at tick ${count(tick)}`}, in ${count(Math.round(millis))} ms`;
  return h(
    "div.pager",
    {},
    h(
      "span.hint",
      { role: "status" },
      isRunning ? "Running…" : text,
      truncated && h("strong.warning", {}, " Further rows were left out. Narrow the query with WHERE or LIMIT."),
    ),
    iconButton("left", "Previous rows", () => (firstRow -= PAGE), { disabled: firstRow === 0 }),
    iconButton("right", "Next rows", () => (firstRow += PAGE), { disabled: firstRow + PAGE >= rows.length }),
  );
}

function tableList() {
  const answer = watchTables();
  if (!answer?.value) return missing(answer);
  // `entities` stays first.
  const [first, ...others] = answer.value;
  return [first, ...others.sort((a, b) => a.name.localeCompare(b.name))].map(({ name, columns }) => {
    const onclick = () => {
      run(`SELECT * FROM "${name.replaceAll('"', '""')}" LIMIT 100`);
      focus("#search");
    };
    return button([h("code", {}, name), h("span.hint", {}, columns.join(", "))], onclick, {
      key: name,
      class: "quiet",
    });
  });
}

export function sqlView() {
  void runIfNeeded();
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && runTyped();
  return [
    h("aside.pane.list.schema", { "aria-label": "SQL tables" }, h("h2", {}, "Tables"), tableList()),
    h(
      "div.pane.wide.sql",
      {},
      h("textarea", {
        id: "search",
        "aria-label": "Query",
        rows: 5,
        spellcheck: "false",
        placeholder: FIRST_QUERY,
        value: route.sql,
        oninput: withText((sql) => set({ sql })),
        onkeydown,
      }),
      h(
        "div.actions",
        {},
        h("span.hint", {}, kbd("Ctrl"), kbd("Enter"), " runs"),
        button([icon("play"), "Run"], runTyped, { class: "primary" }),
      ),
      h("div.card.results", {}, h("div.scrolls", { tabindex: 0 }, results()), summary()),
    ),
  ];
}
