// The view of resources.

import { h, withText } from "../dom.js";
import { change, pastTick, readOnlyReason } from "../game.js";
import { addResource, confirm } from "../parts/edits.js";
import { plotPanel } from "../parts/plot.js";
import { valueCard } from "../parts/value.js";
import { button, empty, icon, iconButton, missing } from "../parts/widgets.js";
import { watchMethod } from "../poll.js";

let search = "";

/** @param {import("../protocol.d.ts").Typed} value */
function card(value) {
  const resource = value.path;
  const remove = () =>
    confirm("Remove", value.name, "Its value is lost, and a system that needs it will fail.", () =>
      change("world.remove_resources", { resource }),
    );
  return valueCard(
    {
      owner: "resource",
      value,
      plot: "resourcePlot",
      edit: (path, part) => ["world.mutate_resources", { resource, path, value: part }],
    },
    value.name,
    iconButton("cross", `Remove ${value.name}`, remove, { disabled: Boolean(readOnlyReason()) }),
  );
}

export function resourcesView() {
  const answer = watchMethod("inspect.resources", { tick: pastTick() });
  const all = answer?.value ?? [];
  const found = all.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const nothing = () =>
    all.length > 0
      ? empty("Nothing matches")
      : answer?.value
        ? empty("No resources", "The game has not inserted any.")
        : missing(answer);
  const header = h(
    "header.title",
    {},
    h("h1", {}, "Resources"),
    h("input", {
      id: "search",
      type: "search",
      placeholder: "Search by name",
      "aria-label": "Search resources",
      value: search,
      oninput: withText((text) => (search = text)),
    }),
    button([icon("plus"), "Insert"], () => addResource(all.map(({ path }) => path)), {
      id: "add",
      disabled: Boolean(readOnlyReason()),
    }),
  );
  const cards =
    found.length > 0
      ? h("div.cards.grid", {}, found.sort((a, b) => a.name.localeCompare(b.name)).map(card))
      : nothing();
  return h(
    "div.split",
    {},
    h("div.pane.wide", {}, h("div.details", {}, header, cards)),
    h("aside.pane.side", {}, plotPanel("resourcePlot")),
  );
}
