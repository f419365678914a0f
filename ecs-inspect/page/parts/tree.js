// The list of entities: a tree, or a flat list while it is searched or filtered.

import { afterDraw, focus, h, withText } from "../dom.js";
import { count } from "../format.js";
import { game, pastTick, readOnlyReason } from "../game.js";
import { ask, watch } from "../poll.js";
import { fromList, go, route, set, toList } from "../route.js";
import { spawn } from "./edits.js";
import { button, empty, icon, iconButton, missing, option } from "./widgets.js";

/** @import { Row } from "../protocol.d.ts" */
/** @import { Steps } from "../poll.js" */
/**
 * @typedef {{ rows: Row[], next: number | null, isPartial?: boolean }} Page
 * @typedef {{ row: Row, depth: number, parent?: string, hasMore?: boolean }} Line `hasMore` is on the last child that is listed.
 */

const PAGE = 100;

/** Where the pages before this one started. @type {string[]} */
let earlier = [];
/** How many children are listed, where that is more than a page. @type {Map<string, number>} */
const childLimits = new Map();

/** Follows `next` until the page is full, since the game stops a scan when its time is up.
 * @param {{ from: number, limit: number }} params @param {Page | undefined} _ @param {(page: Page) => void} show @returns {Steps<Page>} */
function* loadPage(params, _, show) {
  /** @type {Row[]} */
  let rows = [];
  for (let from = params.from; ;) {
    const page = yield* ask("inspect.entities", { ...params, from, limit: params.limit - rows.length });
    rows = [...rows, ...page.rows];
    if (page.next === null || rows.length >= params.limit) return { rows, next: page.next };
    from = page.next;
    show({ rows, next: from, isPartial: true });
  }
}

const isFiltered = () => Boolean(route.search.trim() || route.with || route.without);

/** @param {string} entity */
const isOpen = (entity) => fromList(route.open).includes(entity);

/** @param {string} entity @param {boolean} open */
export function setOpen(entity, open) {
  set({ open: toList([...fromList(route.open).filter((other) => other !== entity), ...(open ? [entity] : [])]) });
}

/** @param {Row[]} rows @param {string[]} above @returns {Line[]} */
function linesOf(rows, above) {
  return rows.flatMap((row) => {
    const [line, parent] = [{ row, depth: above.length, parent: above.at(-1) }, row.entity];
    // Pages of different ages could make a loop.
    if (!row.has_children || !isOpen(parent) || above.includes(parent)) return [line];
    const params = { parent, from: 0, limit: childLimits.get(parent) ?? PAGE, tick: pastTick() };
    const page = watch(`children of ${parent}`, params, loadPage, 500)?.value;
    const below = linesOf(page?.rows ?? [], [...above, parent]);
    const last = below.findLast((line) => line.parent === parent);
    if (last && page?.next !== null) last.hasMore = true;
    return [line, ...below];
  });
}

/** @param {Partial<typeof route>} changes */
function filter(changes) {
  earlier = [];
  set({ ...changes, from: "" });
}

/** @param {string} from */
function turnTo(from) {
  set({ from });
  afterDraw(() => document.querySelector(".tree")?.scrollTo(0, 0));
}

const previousPage = () => turnTo(earlier.pop() ?? "");

/** @param {Page | undefined} page */
function nextPage(page) {
  if (!page || page.isPartial || page.next === null || String(page.next) === route.from) return;
  earlier.push(route.from);
  turnTo(String(page.next));
}

/** @param {string | undefined} entity */
function select(entity) {
  if (!entity) return;
  set({ entity });
  afterDraw(() => document.querySelector(".tree [aria-selected=true]")?.scrollIntoView({ block: "nearest" }));
}

/** @param {KeyboardEvent} event @param {Line[]} lines @param {Page | undefined} page */
function navigate(event, lines, page) {
  const at = lines.findIndex(({ row }) => row.entity === route.entity);
  const line = lines[at];
  const moveTo = (/** @type {number} */ position) => select(lines[position]?.row.entity);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowDown: () => moveTo(at + 1),
    ArrowUp: () => moveTo(Math.max(0, at - 1)),
    Home: () => moveTo(0),
    End: () => moveTo(lines.length - 1),
    ArrowRight: () => line?.row.has_children && setOpen(route.entity, true),
    ArrowLeft: () => (isOpen(route.entity) ? setOpen(route.entity, false) : select(line?.parent)),
    PageDown: () => nextPage(page),
    PageUp: previousPage,
    Enter: () => focus(".details .field input"),
  };
  const action = event.altKey || event.target !== event.currentTarget ? undefined : actions[event.key];
  if (action) event.preventDefault();
  action?.();
}

/** @param {Line} line */
function item({ row: { entity, name, components, has_children }, depth, parent = "", hasMore }) {
  const style = { "--depth": String(depth) };
  const opens = has_children && !isFiltered();
  const ontwist = (/** @type {Event} */ event) => {
    event.stopPropagation();
    setOpen(entity, !isOpen(entity));
  };
  const others = components.filter((component) => component !== "Name").join(" ");
  const row = h(
    "div.row",
    {
      key: entity,
      id: `entity-${entity}`,
      role: "treeitem",
      style,
      title: components.join(", "),
      "aria-level": depth + 1,
      "aria-selected": entity === route.entity,
      "aria-expanded": opens ? isOpen(entity) : null,
      onclick: () => go({ entity }),
    },
    h("span.twist", { onclick: opens ? ontwist : null }, opens && icon("right")),
    name !== null && h("span.name", {}, name),
    h("span.kinds", {}, others),
    h("span.id", {}, entity),
  );
  const showMore = () => childLimits.set(parent, (childLimits.get(parent) ?? PAGE) + PAGE);
  return hasMore
    ? [row, button("More children…", showMore, { key: `more ${parent}`, class: "more quiet", style })]
    : row;
}

function filters() {
  const nameOf = (/** @type {string} */ path) => game.types.components.find((type) => type.path === path)?.name ?? path;
  const types = game.types.components.toSorted((a, b) => a.name.localeCompare(b.name));
  const sides = /** @type {const} */ (["with", "without"]);
  const pickers = sides.map((side) => {
    const onchange = withText((path) => filter({ [side]: route[side] + toList([path]) }));
    const free = types.filter(({ path }) => !fromList(route.with + route.without).includes(path));
    const label = side === "with" ? "With" : "Without";
    return h(
      "select",
      { "aria-label": `${label} component`, value: "", onchange },
      option("", `${label}…`),
      free.map(({ path, name }) => option(path, name)),
    );
  });
  const chips = sides.flatMap((side) =>
    fromList(route[side]).map((path) => {
      const remove = () => filter({ [side]: toList(fromList(route[side]).filter((other) => other !== path)) });
      return button([side === "without" && "no ", nameOf(path), icon("cross")], remove, {
        class: `chip ${side}`,
        title: "Remove this filter",
      });
    }),
  );
  return [h("div.pickers", {}, pickers), chips.length > 0 && h("div.chips", {}, chips)];
}

export function treePane() {
  const params = {
    from: Number(route.from),
    limit: PAGE,
    search: route.search,
    with: fromList(route.with),
    without: fromList(route.without),
    roots: !isFiltered(),
    tick: pastTick(),
  };
  const answer = watch("entities", params, loadPage);
  const page = answer?.value;
  const lines = answer?.params.roots
    ? linesOf(page?.rows ?? [], [])
    : (page?.rows ?? []).map((row) => ({ row, depth: 0 }));
  const onsearchkey = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    select(lines[0]?.row.entity);
    focus(".tree");
  };
  const nothing = () => {
    if (!page) return missing(answer);
    if (page.isPartial) return empty("Searching…");
    if (route.from)
      return empty(
        "No more entities",
        button("First page", () => filter({})),
      );
    if (!isFiltered()) return empty("No entities", "The game has not spawned any.");
    return empty(
      "Nothing matches",
      button("Clear the search and filters", () => filter({ search: "", with: "", without: "" })),
    );
  };
  const extent = page?.isPartial
    ? `Searching, at index ${count(page.next ?? 0)}…`
    : `${count(lines.length)} listed${route.from ? `, from index ${count(Number(route.from))}` : ""}`;
  return h(
    "aside.pane.list",
    {},
    h(
      "div.filters",
      {},
      h(
        "div.pickers",
        {},
        h("input", {
          id: "search",
          type: "search",
          placeholder: "Search by name or id",
          "aria-label": "Search entities",
          autocomplete: "off",
          value: route.search,
          oninput: withText((search) => filter({ search })),
          onkeydown: onsearchkey,
        }),
        button([icon("plus"), "Spawn"], spawn, { disabled: Boolean(readOnlyReason()) }),
      ),
      filters(),
    ),
    h(
      "div.tree",
      {
        role: "tree",
        tabindex: 0,
        "aria-label": "Entities",
        "aria-activedescendant": route.entity ? `entity-${route.entity}` : null,
        onkeydown: (/** @type {KeyboardEvent} */ event) => navigate(event, lines, page),
      },
      lines.length > 0 ? lines.map(item) : nothing(),
    ),
    h(
      "div.pager",
      {},
      h("span.hint", {}, extent),
      iconButton("left", "Previous page", previousPage, { disabled: !route.from }),
      iconButton("right", "Next page", () => nextPage(page), {
        disabled: !page || page.isPartial || page.next === null,
      }),
    ),
  );
}
