// Shows one value, and edits it field by field or as JSON.
//
// What is typed is a draft, kept here by the field's key. No update replaces a draft: only Enter and Escape end it.

import { focus, h, redraw, withText } from "../dom.js";
import { change, readOnlyReason } from "../game.js";
import { parseValue, parts, pretty, toNumber } from "../json.js";
import { route, set, toList } from "../route.js";
import { messageOf } from "../rpc.js";
import { button, entityLink, errorNote, icon, iconButton, isId, kbd, message, withLinks } from "./widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Json, Typed } from "../protocol.d.ts" */

/**
 * A value, and how to change it.
 * @typedef {object} Subject
 * @property {string} owner Tells it from other values of its type.
 * @property {Typed} value
 * @property {(path: string[], part: Json) => [method: string, params: object]} edit
 * @property {"plot" | "resourcePlot"} [plot] The part of the route that plots it.
 */

/** A list or an object with more parts than this starts closed. */
const MOST_OPEN = 12;

/** @type {Map<string, string>} */
const drafts = new Map();
/** @type {Map<string, string>} */
const errors = new Map();
/** The values that are shown as JSON, and the groups that are not as they start. @type {Set<string>} */
const toggled = new Set();
/** The field that has the focus stands still, so that digits do not move under the caret.
 * @type {{ key: string, text: string } | undefined} */
let held;

/** @param {string} key */
const toggle = (key) => toggled.delete(key) || toggled.add(key);

/** @param {Subject} subject @param {string[]} path */
const keyOf = (subject, path) => toList([subject.owner, subject.value.path, ...path]);

/** @param {string} key */
function discard(key) {
  drafts.delete(key);
  errors.delete(key);
  held = undefined;
}

/** @param {Subject} subject @param {string[]} path @param {string} key @param {() => Json} read */
async function apply(subject, path, key, read) {
  const sent = drafts.get(key);
  try {
    await change(...subject.edit(path, read()));
    if (drafts.get(key) === sent) discard(key);
  } catch (error) {
    errors.set(key, messageOf(error));
  }
  redraw();
}

/** Whether a value is typed without quotes. A line break cannot be. @param {Json} value @returns {value is string} */
const isPlainText = (value) => typeof value === "string" && !/[\n\r]/.test(value);

/** What was typed in the place of `old`. What is not JSON goes as a string, for the game to judge.
 * @param {string} text @param {Json} old @returns {Json} */
function interpret(text, old) {
  if (isPlainText(old)) return isId(old) && text.trim() === "null" ? null : text;
  try {
    return parseValue(text);
  } catch {
    // Such as `.5` and `+1`.
    return text.trim() && Number.isSafeInteger(Math.trunc(Number(text))) ? Number(text) : text;
  }
}

/** The attributes of a control that edits `live`. @param {string} key @param {string} live @param {() => void} commit */
function editing(key, live, commit) {
  const isReadOnly = Boolean(readOnlyReason());
  const hold = (/** @type {Event} */ event) => {
    held = { key, text: /** @type {HTMLInputElement} */ (event.target).value };
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const isLine = event.target instanceof HTMLInputElement;
    if (event.key === "Enter" && !event.isComposing && (isLine || event.ctrlKey || event.metaKey)) {
      if (drafts.has(key) && !isReadOnly) commit();
    } else if (event.key === "Escape" && drafts.has(key)) {
      event.stopPropagation();
      discard(key);
    } else hold(event);
  };
  return {
    value: isReadOnly ? live : (drafts.get(key) ?? (held?.key === key ? held.text : live)),
    class: !isReadOnly && drafts.has(key) && "draft",
    readonly: isReadOnly,
    spellcheck: "false",
    autocomplete: "off",
    "aria-invalid": errors.has(key),
    onfocus: hold,
    onpointerdown: hold,
    onblur: () => (held = undefined),
    oninput: withText((text) => drafts.set(key, text)),
    onkeydown,
  };
}

/** @param {Subject} subject @param {string[]} path */
function plotButton({ plot, value }, path) {
  if (!plot) return null;
  const field = toList([value.path, ...path]);
  const isPlotted = route[plot] === field;
  const label = `History of ${[value.name, ...path].join(".")}`;
  return iconButton("plot", label, () => set({ [plot]: isPlotted ? "" : field }), { "aria-pressed": isPlotted });
}

/** @param {Subject} subject @param {string[]} path @param {Json} value */
function control(subject, path, value) {
  const [key, label] = [keyOf(subject, path), [subject.value.name, ...path].join(".")];
  if (typeof value === "boolean") {
    const onchange = () => apply(subject, path, key, () => !value);
    const disabled = Boolean(readOnlyReason());
    return h("input", { key, type: "checkbox", "aria-label": label, checked: value, disabled, onchange });
  }
  const live = isPlainText(value) ? value : JSON.stringify(value);
  const commit = () => apply(subject, path, key, () => interpret(drafts.get(key) ?? live, value));
  const kind = toNumber(value) !== null ? "number" : typeof value === "string" ? "text" : "other";
  return h(`input.${kind}`, { key, "aria-label": label, ...editing(key, live, commit) });
}

/** A row for a value, and the rows of its parts. @param {Subject} subject @param {string[]} path @param {Json} value @returns {Child} */
function rows(subject, path, value, depth = 0) {
  const [key, inner, name] = [keyOf(subject, path), parts(value), path.at(-1) ?? "value"];
  const style = { "--depth": String(depth) };
  if (inner.length === 0) {
    const target = typeof value === "string" && isId(value) && value;
    return h(
      "div.field",
      { key, style },
      h("span.label", { title: name }, isId(name) ? entityLink(name) : name),
      h(
        "span.control",
        {},
        control(subject, path, value),
        target && entityLink(target, icon("link"), { "aria-label": `Go to ${target}`, title: `Go to ${target}` }),
      ),
      plotButton(subject, path),
      errorNote(errors.get(key)),
    );
  }
  const isBare = path.length === 0 && !Array.isArray(value);
  const below = () => inner.map(([step, part]) => rows(subject, [...path, step], part, isBare ? 0 : depth + 1));
  if (isBare) return below();
  const isOpen = inner.length <= MOST_OPEN !== toggled.has(key);
  const summary = Array.isArray(value) ? `[${inner.length}]` : isOpen ? "" : `{${inner.length}}`;
  const opener = button([icon("right"), name], () => toggle(key), { class: "label opener", "aria-expanded": isOpen });
  const row = h(
    "div.field",
    { key: `group ${key}`, style },
    opener,
    h("span.summary", {}, summary),
    plotButton(subject, path),
  );
  return [row, isOpen ? below() : []];
}

/** @param {Subject} subject @param {Json} value @param {string} key */
function jsonEditor(subject, value, key) {
  const live = pretty(value);
  const commit = () => apply(subject, [], key, () => parseValue(drafts.get(key) ?? live));
  const disabled = !drafts.has(key) || Boolean(readOnlyReason());
  const lines = Math.min(16, live.split("\n").length + 1);
  return h(
    "div.json",
    {},
    h("textarea", {
      "aria-label": `${subject.value.name} as JSON`,
      "data-key": key,
      rows: lines,
      ...editing(key, live, commit),
    }),
    errorNote(errors.get(key)),
    h(
      "div.actions",
      {},
      h("span.hint", {}, kbd("Ctrl"), kbd("Enter"), " applies"),
      button("Revert", () => discard(key), { disabled }),
      button("Apply", commit, { class: "primary", disabled }),
    ),
  );
}

/**
 * A value under its heading.
 * @param {Subject} subject
 * @param {Child} heading
 * @param {Child} actions Buttons beside those that every value has.
 */
export function valueCard(subject, heading, actions) {
  const { name, path, json, debug = "", why = "" } = subject.value;
  const [key, value] = [keyOf(subject, []), json === undefined ? undefined : parseValue(json)];
  const jsonKey = `json ${key}`;
  const isJson = toggled.has(jsonKey);
  const switchForm = () => {
    toggle(jsonKey);
    focus(`textarea[data-key="${CSS.escape(jsonKey)}"]`);
  };
  /** @type {Child} */
  let body;
  if (value === undefined) {
    body =
      debug !== name &&
      h("div.debug", {}, h("pre", {}, withLinks(debug)), h("p.hint", {}, "Read-only: ", message(why), "."));
  } else if (isJson) body = jsonEditor(subject, value, jsonKey);
  else body = value !== null && h("div.fields", {}, rows(subject, [], value));
  return h(
    "section.card",
    { key, "aria-label": name },
    h(
      "header",
      {},
      h("h3", { title: path }, heading),
      (value === undefined || value === null || isJson || (parts(value).length > 0 && !Array.isArray(value))) &&
        plotButton(subject, []),
      value !== undefined && iconButton("braces", `Edit ${name} as JSON`, switchForm, { "aria-pressed": isJson }),
      actions,
    ),
    body,
  );
}
