// Light or dark: as the system has it, until the switch says otherwise.

import { redraw } from "./dom.js";

const THEMES = /** @type {const} */ (["system", "light", "dark"]);

export let theme = THEMES.find((name) => name === localStorage.getItem("theme")) ?? "system";

export function nextTheme() {
  theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}

document.documentElement.dataset.theme = theme;
// A canvas does not follow by itself.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
