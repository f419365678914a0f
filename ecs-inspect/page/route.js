// What is being looked at. It is kept in the address, so that it survives a reload and can be passed on.

import { redraw } from "./dom.js";
import { setToken } from "./rpc.js";

const DEFAULTS = {
  view: "entities",
  /** The selected entity. */
  entity: "",
  /** The recorded tick that is shown in place of the present. */
  tick: "",
  search: "",
  /** Lists, as by `toList`: components that an entity must have and lack, and the open entities of the tree. */
  with: "",
  without: "",
  open: "",
  /** Where the page of entities starts. */
  from: "",
  /** Fields, as lists of a type and then a path: the plots of an entity and of a resource, and the map's axes. */
  plot: "",
  resourcePlot: "",
  x: "",
  y: "",
  /** How many ticks a plot covers, or `all`. */
  span: "300",
  /** The text in the editor. */
  sql: "",
};

/** @typedef {typeof DEFAULTS} Route */

export const route = { ...DEFAULTS };
const names = /** @type {(keyof Route)[]} */ (Object.keys(DEFAULTS));

/** @param {string[]} items */
export const toList = (items) => items.map((item) => `${item.replaceAll("%", "%25").replaceAll("*", "%2A")}*`).join("");

/** @param {string} list */
export const fromList = (list) =>
  list
    .split("*")
    .slice(0, -1)
    .map((item) => item.replaceAll("%2A", "*").replaceAll("%25", "%"));

/** The address of the present route with some changes. @param {Partial<Route>} [changes] */
export function href(changes = {}) {
  const changed = { ...route, ...changes };
  return `#${new URLSearchParams(names.filter((name) => changed[name] !== DEFAULTS[name]).map((name) => [name, changed[name]]))}`;
}

/** Browsers limit how often the address may change, and scrubbing would pass that limit. */
const WRITE_EVERY_MS = 350;
let isResting = false;

function write() {
  if (isResting || href() === (location.hash || "#")) return;
  history.replaceState(null, "", href());
  isResting = true;
  setTimeout(() => {
    isResting = false;
    write();
  }, WRITE_EVERY_MS);
}

/** Changes the route in place. @param {Partial<Route>} changes */
export function set(changes) {
  Object.assign(route, changes);
  write();
  redraw();
}

/** Changes the route as a step that the browser's Back undoes. @param {Partial<Route>} changes */
export function go(changes) {
  if (href(changes) === href()) return;
  history.replaceState(null, "", href());
  history.pushState(null, "", href(changes));
  set(changes);
}

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  const token = given.get("token");
  if (token) setToken(token);
  for (const name of names) route[name] = given.get(name) ?? DEFAULTS[name];
  if (!/^\d{1,15}$/.test(route.tick)) route.tick = "";
  if (!/^\d{1,9}$/.test(route.from)) route.from = "";
  // This takes the token out of the address.
  history.replaceState(null, "", href());
  redraw();
}

read();
addEventListener("popstate", read);
