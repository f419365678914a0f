// The view of entities: the tree, the selected entity, and beside it a value's history and the systems that match.

import { h } from "../dom.js";
import { pastTick } from "../game.js";
import { details, watchEntity } from "../parts/details.js";
import { plotPanel } from "../parts/plot.js";
import { setOpen, treePane } from "../parts/tree.js";
import { empty, icon, kbd, message } from "../parts/widgets.js";
import { watchMethod } from "../poll.js";
import { route } from "../route.js";

/** The entity whose parent was last opened in the tree. It can then be closed again. */
let revealed = "";

function reveal() {
  const answer = watchEntity();
  if (!answer?.value || answer.params.entity === revealed) return;
  revealed = answer.params.entity;
  const parent = answer.value.targets.find(({ link }) => link.name === "ChildOf");
  if (parent) setOpen(parent.entity, true);
}

function verdicts() {
  const all = watchMethod("inspect.explain", { entity: route.entity, tick: pastTick() }, 500)?.value;
  if (!all) return null;
  const rows = all.map(({ schedule, system, query, mismatch }) =>
    h(
      "li",
      { class: mismatch === null ? "matches" : "differs", title: mismatch ?? `It matches, in ${schedule}` },
      icon(mismatch === null ? "check" : "dash"),
      h("code", {}, system, query && h("span.hint", {}, ` · ${query}`)),
      h("span.why", {}, mismatch === null ? "matches" : message(mismatch)),
    ),
  );
  const matching = all.filter(({ mismatch }) => mismatch === null).length;
  return h(
    "section.panel",
    { "aria-label": "Systems that match" },
    h("header", {}, h("h2", {}, "Systems"), h("span.hint", {}, `${matching} of ${all.length} match`)),
    rows.length > 0 ? h("ul.verdicts", {}, rows) : empty("No system has a query"),
  );
}

export function entitiesView() {
  if (!route.entity) {
    const advice = ["Choose one on the left, or press ", kbd("/"), " to search. ", kbd("?"), " lists the keys."];
    return [treePane(), h("div.pane.wide", {}, empty("No entity is selected", advice))];
  }
  reveal();
  return [
    treePane(),
    h("div.split", {}, h("div.pane.wide", {}, details(true)), h("aside.pane.side", {}, plotPanel("plot"), verdicts())),
  ];
}
