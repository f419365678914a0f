// The bar at the bottom: pausing, stepping, the scrubber, and what history costs.

import { h, withText } from "../dom.js";
import { bytes, count, duration, percent, plural } from "../format.js";
import { game, move, pastTick, pause, record, resume, showTick, togglePause } from "../game.js";
import { set } from "../route.js";
import { button, icon, iconButton, message, meter } from "./widgets.js";

/** @import { Status } from "../protocol.d.ts" */

/** @param {Status} status @param {number} shown */
function scrubber({ history: { first, last, problem, recording } }, shown) {
  if (problem)
    return h(
      "div.scrubber.problem",
      { role: "status", title: problem },
      h("p", {}, h("strong", {}, "No history: "), message(problem)),
    );
  if (first === null || last === null) {
    return h(
      "div.scrubber.hint",
      {},
      recording
        ? "Nothing has been recorded yet."
        : "History is off. Switch on Record to scrub back and to plot values.",
    );
  }
  const slider = h("input", {
    type: "range",
    "aria-label": "Recorded ticks",
    min: first,
    max: last,
    value: String(shown),
    style: { "--filled": percent((shown - first) / (last - first)) },
    onpointerdown: pause,
    oninput: withText((tick) => showTick(Number(tick))),
  });
  return h("div.scrubber", {}, h("span.end", {}, count(first)), slider, h("span.end", {}, count(last)));
}

/** @param {Status} status */
function situation(status) {
  const tick = pastTick();
  if (tick === undefined)
    return h(
      "span",
      {},
      status.paused
        ? "Paused. Edits apply at once."
        : `Running, with ${plural(status.entities, "entity", "entities")}.`,
    );
  return [
    h(
      "span",
      {},
      h("strong", {}, `${plural(status.tick - tick, "tick")} in the past. `),
      "Read-only. Going on from here forgets the later ticks.",
    ),
    button("Rewind to here and edit", () => resume(true), { class: "inline" }),
    button("Back to the present", () => set({ tick: "" }), { class: "inline" }),
  ];
}

/** @param {Status["history"]} history */
function cost({ recording, bytes: used, budget, micros, gap, uncounted }) {
  return h(
    "div.cost",
    { "aria-label": "Cost of history" },
    recording &&
      h("span", { title: "What recording added to the last tick" }, `Recording takes ${duration(micros)} a tick`),
    gap && h("span.caveat", { title: `Earlier ticks were lost: ${gap}` }, `Earlier ticks were lost: ${gap}`),
    uncounted.length > 0 &&
      h(
        "span.caveat",
        { title: `Derive Debug to count the memory that these own: ${uncounted.join(", ")}` },
        `Not counted: ${uncounted.join(", ")}`,
      ),
    meter(used / budget),
    h("span", { title: "The memory of the recorded ticks, and its budget" }, `${bytes(used)} of ${bytes(budget)}`),
  );
}

/** @param {boolean} isUsable Whether the game can be reached. */
export function transport(isUsable) {
  const { status } = game;
  if (!status) return h("footer.transport");
  const [isPast, shown] = [pastTick() !== undefined, pastTick() ?? status.tick];
  const label = isPast ? "Resume here" : status.paused ? "Resume" : "Pause";
  const { recording, first } = status.history;
  return h(
    "footer.transport",
    { class: isPast && "past", inert: !isUsable },
    h(
      "div.controls",
      {},
      button([icon(label === "Pause" ? "pause" : "play"), label], togglePause, { class: "primary run" }),
      iconButton("back", "One tick back", () => move(-1), { disabled: first === null || shown <= first }),
      iconButton("forward", "One tick forward", () => move(1)),
      h("div.now", {}, h("span.hint", {}, "tick"), h("strong", { id: "tick" }, count(shown))),
      scrubber(status, shown),
      h(
        "label.switch",
        { title: "Switching it off forgets the recorded ticks" },
        h("input", { type: "checkbox", role: "switch", checked: recording, onchange: () => record(!recording) }),
        "Record",
      ),
    ),
    h("div.line", {}, h("div.situation", {}, situation(status)), cost(status.history)),
  );
}
