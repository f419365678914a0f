// The small pieces that all views use.

import { h } from "../dom.js";
import { percent } from "../format.js";
import { go, href } from "../route.js";

/** @import { Child, Props } from "../dom.js" */
/** @import { Route } from "../route.js" */

/** Strokes in a square of 16. */
const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  back: "M4 3.5v9M12 3.5L6.5 8l5.5 4.5z",
  forward: "M12 3.5v9M4 3.5L9.5 8 4 12.5z",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
  plus: "M8 3.5v9M3.5 8h9",
  cross: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  check: "M3.5 8.5l3 3 6-7",
  dash: "M5 8h6",
  plot: "M2 11l3.5-5 3.5 4 5-6.5",
  braces: "M6 3C3 3 6 8 2.5 8 6 8 3 13 6 13M10 3c3 0 0 5 3.5 5-3.5 0-.5 5-3.5 5",
  link: "M5 11l6-6M6 5h5v5",
  help: "M5.7 6a2.3 2.3 0 1 1 3.5 2c-.8.5-1.2.9-1.2 1.8M8 12.5v.01",
  system: "M2.5 3.5h11v7h-11zM6 13h4",
  light:
    "M8 5.5a2.5 2.5 0 1 0 .01 0M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13 9.5A5.5 5.5 0 1 1 6.5 3 4.8 4.8 0 0 0 13 9.5z",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));

/** @param {Icon} name @param {string} label @param {() => void} onclick @param {Props} [props] */
export const iconButton = (name, label, onclick, props) =>
  h("button.quiet.square", { type: "button", title: label, "aria-label": label, onclick, ...props }, icon(name));

/** @param {Child} label @param {() => void} onclick @param {Props} [props] */
export const button = (label, onclick, props) => h("button", { type: "button", onclick, ...props }, label);

/** A link within the page. @param {Partial<Route>} changes @param {Props} props @param {Child[]} children */
export function link(changes, props, ...children) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return h("a", { href: href(changes), onclick, ...props }, children);
}

const ID = /\b(\d+v\d+(?:@\d+)?)\b/;

/** @param {string} text */
export const isId = (text) => ID.exec(text)?.[0] === text;

/** @param {string} entity @param {Child} [label] @param {Props} [props] */
export const entityLink = (entity, label = entity, props = {}) =>
  link({ view: "entities", entity }, { class: "id", ...props }, label);

/** Text in which each id is a link. @param {string} text */
export const withLinks = (text) => text.split(ID).map((piece, position) => (position % 2 ? entityLink(piece) : piece));

/** A message of the server's, in which backticks mark code. @param {string} text */
export const message = (text) =>
  text.split(/`([^`]*)`/).map((piece, position) => (position % 2 ? h("code", {}, piece) : withLinks(piece)));

/** @param {string | undefined} text */
export const errorNote = (text) => text && h("p.error", { role: "alert" }, message(text));

/** What stands in the place of content. @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div.empty", {}, h("strong", {}, title), h("p", {}, advice));

/** What stands in the place of a value that has not arrived. @param {{ error?: Error } | undefined} answer */
export const missing = (answer) =>
  answer?.error ? empty("This cannot be shown", message(answer.error.message)) : h("div.empty.loading", {}, "Loading…");

/** @param {number} fraction @param {string} [colour] */
export const meter = (fraction, colour = "") =>
  h("span.meter", {}, h("span", { style: { width: percent(Math.min(1, fraction)), background: colour } }));

/** @param {string} colour */
export const swatch = (colour) => h("span.swatch", { style: { background: colour } });

/** @param {string} key */
export const kbd = (key) => h("kbd", {}, key);

/** @param {string} value @param {string} [label] */
export const option = (value, label = value) => h("option", { key: value, value }, label);

/** A chart with marks on its vertical axis. Its shapes are drawn in a square of 1,000.
 * @param {string[]} marks From the lowest. @param {Props} props @param {Child} shapes @param {Child} [overlay] */
export function chart(marks, props, shapes, overlay) {
  const lines = marks.map((text, position) =>
    h("div.gridline", { style: { bottom: percent(position / (marks.length - 1)) } }, h("span", {}, text)),
  );
  const svg = h("svg", { viewBox: "0 0 1000 1000", preserveAspectRatio: "none" }, shapes);
  return h("div.chart", { role: "img", ...props }, h("div", {}, lines), svg, overlay);
}
