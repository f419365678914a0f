// The keys that work everywhere, and the help that lists all keys.

import { focus, h, redraw } from "./dom.js";
import { move, togglePause } from "./game.js";
import { isDialogOpen, openDialog } from "./parts/dialog.js";
import { spawn } from "./parts/edits.js";
import { kbd } from "./parts/widgets.js";
import { go, set } from "./route.js";
import { nextTheme } from "./theme.js";

/** @type {Record<string, [keys: string[], meaning: string][]>} */
const HELP = {
  Time: [
    [["Space", "p"], "Pause, or resume from the tick shown"],
    [[",", "."], "One tick back, forward"],
    [["<", ">"], "Ten recorded ticks back, forward"],
    [["0"], "Back to the present"],
  ],
  Everywhere: [
    [["1 … 6"], "Switch the view"],
    [["/"], "Search, or write a query"],
    [["t"], "Theme: system, light, dark"],
    [["?"], "This help"],
  ],
  Entities: [
    [["l"], "Go to the list, or the map"],
    [["↑", "↓", "←", "→"], "Select; close and open"],
    [["PgUp", "PgDn"], "Previous page, next page"],
    [["n"], "Spawn an entity"],
    [["a"], "Add a component or resource"],
    [["Del"], "Kill the entity"],
  ],
  Editing: [
    [["e"], "Go to the first field"],
    [["Enter"], "Apply a field"],
    [["Ctrl Enter"], "Apply JSON, or run a query"],
    [["Esc"], "Drop the edit, or leave the field"],
  ],
};

export function showHelp() {
  const groups = Object.entries(HELP).map(([title, keys]) =>
    h(
      "section",
      {},
      h("h4", {}, title),
      h(
        "dl",
        {},
        keys.map(([keys, meaning]) => [h("dt", {}, keys.map(kbd)), h("dd", {}, meaning)]),
      ),
    ),
  );
  openDialog({ title: "Keys", body: () => h("div.help", {}, groups) });
}

/** @param {string} id */
const press = (id) => document.getElementById(id)?.click();

/** @type {Record<string, (() => void) | undefined>} */
const ACTIONS = {
  " ": togglePause,
  p: togglePause,
  ",": () => move(-1),
  ".": () => move(1),
  "<": () => move(-10),
  ">": () => move(10),
  0: () => set({ tick: "" }),
  "/": () => {
    if (!document.getElementById("search")) go({ view: "entities" });
    // What is typed next must not be taken for keys, so this does not wait for a draw if it need not.
    document.getElementById("search")?.focus();
    focus("#search");
  },
  l: () => focus(".tree, canvas"),
  e: () => focus(".details .field input"),
  n: spawn,
  a: () => press("add"),
  Delete: () => press("kill"),
  t: nextTheme,
  "?": showHelp,
};

/** @param {string[]} views Their names, in the order of the digits. */
export function listenToKeys(views) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (isDialogOpen() || event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
    if (target.matches("textarea, select, input:not([type=range], [type=checkbox])")) {
      if (key === "Escape") target.blur();
      return;
    }
    if (key === " " && target.matches("button, [type=checkbox]")) return;
    const view = views[Number(key) - 1];
    const action = view ? () => go({ view }) : ACTIONS[key];
    if (!action) return;
    event.preventDefault();
    action();
    redraw();
  });
}
