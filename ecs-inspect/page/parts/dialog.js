// The one dialog that may be open.

import { h, redraw } from "../dom.js";
import { messageOf } from "../rpc.js";
import { button, errorNote } from "./widgets.js";

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {() => import("../dom.js").Child} body
 * @property {{ label: string, run: () => Promise<unknown>, isDangerous?: boolean }} [action] If it fails, the dialog
 *   stays open and says why.
 */

/** @type {Dialog & { error?: string, isBusy?: boolean } | undefined} */
let current;

/** @param {Dialog} dialog */
export function openDialog(dialog) {
  current = dialog;
  redraw();
}

export const isDialogOpen = () => current !== undefined;

function close() {
  // The browser then returns the focus to where it was.
  document.querySelector("dialog")?.close();
  current = undefined;
}

/** @param {Event} event */
async function submit(event) {
  event.preventDefault();
  const dialog = current;
  if (!dialog || dialog.isBusy) return;
  dialog.isBusy = true;
  try {
    await dialog.action?.run();
    if (current === dialog) close();
  } catch (error) {
    dialog.error = messageOf(error);
  }
  dialog.isBusy = false;
  redraw();
}

export function dialog() {
  if (!current) return null;
  const { title, body, action, error } = current;
  const drawn = (/** @type {HTMLDialogElement} */ element) => element.open || element.showModal();
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event);
  return h(
    "dialog",
    { key: title, "aria-label": title, drawn, oncancel: close, onkeydown },
    h(
      "form",
      { onsubmit: submit },
      h("h2", {}, title),
      h("div.body", {}, body()),
      errorNote(error),
      h(
        "div.actions",
        {},
        button(action ? "Cancel" : "Close", close),
        action &&
          h(
            "button",
            { class: action.isDangerous ? "danger" : "primary", autofocus: action.isDangerous },
            action.label,
          ),
      ),
    ),
  );
}
