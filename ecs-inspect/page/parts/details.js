// The selected entity: its components and its links.

import { h } from "../dom.js";
import { count } from "../format.js";
import { change, pastTick, readOnlyReason } from "../game.js";
import { parseValue, withPart } from "../json.js";
import { watchMethod } from "../poll.js";
import { route } from "../route.js";
import { CODES } from "../rpc.js";
import { addComponent, addLink, confirm, kill } from "./edits.js";
import { valueCard } from "./value.js";
import { button, empty, entityLink, icon, iconButton, missing } from "./widgets.js";

/** @import { Neighbour, Typed } from "../protocol.d.ts" */
/** @import { Subject } from "./value.js" */

export const watchEntity = () => watchMethod("inspect.entity", { entity: route.entity, tick: pastTick() });

/** @param {string} entity @param {Typed} value @param {boolean} canPlot */
function componentCard(entity, value, canPlot) {
  const remove = () =>
    confirm("Remove", value.name, `${entity} loses the component and its value.`, () =>
      change("world.remove_components", { entity, components: [value.path] }),
    );
  /** @type {Subject} */
  const subject = {
    owner: entity,
    value,
    plot: canPlot ? "plot" : undefined,
    edit: (path, part) => ["world.mutate_components", { entity, component: value.path, path, value: part }],
  };
  return valueCard(
    subject,
    value.name,
    iconButton("cross", `Remove ${value.name}`, remove, { disabled: Boolean(readOnlyReason()) }),
  );
}

/** @param {string} entity @param {Neighbour} neighbour @param {"to" | "from"} direction */
function linkCard(entity, { entity: other, name, link }, direction) {
  const [source, target] = direction === "to" ? [entity, other] : [other, entity];
  const ends = { source, target, relation: link.path };
  const unlink = () =>
    confirm("Unlink", link.name, `The link from ${source} to ${target} is removed. Both entities stay.`, () =>
      change("inspect.unrelate", ends),
    );
  /** @type {Subject} */
  const subject = {
    owner: `${direction} ${source} ${target}`,
    value: link,
    edit: (path, part) => ["inspect.relate", { ...ends, value: withPart(parseValue(link.json ?? "null"), path, part) }],
  };
  const heading = [
    link.name,
    h("span.direction", {}, direction === "to" ? "→" : "←"),
    entityLink(other, [name && h("span.name", {}, name), other]),
  ];
  return valueCard(
    subject,
    heading,
    iconButton("cross", `Unlink ${link.name} ${direction} ${other}`, unlink, { disabled: Boolean(readOnlyReason()) }),
  );
}

/** @param {boolean} canPlot Whether the view has a place for a plot. */
export function details(canPlot) {
  const answer = watchEntity();
  if (answer?.error?.code === CODES.noSuchEntity) {
    const { entity, tick } = answer.params;
    return tick === undefined
      ? empty(`${entity} is not alive`, "If it died within the recorded ticks, scrub back to see it.")
      : empty(`${entity} is not alive at tick ${count(tick)}`, "It was spawned later, or had died.");
  }
  if (!answer?.value) return missing(answer);
  // Edits go to the entity that is drawn, which for a moment is not the one that is selected.
  const { entity } = answer.params;
  const { name, components, targets, sources, more_links } = answer.value;
  const disabled = Boolean(readOnlyReason());
  const add = () =>
    addComponent(
      entity,
      components.map(({ path }) => path),
    );
  return h(
    "div.details",
    { key: entity },
    h(
      "header.title",
      {},
      h("h1", { title: name }, name ?? "Entity"),
      entityLink(entity),
      button("Kill", () => kill(entity), { id: "kill", class: "quiet harmful", disabled }),
    ),
    h(
      "div.heading",
      {},
      h("h2", {}, "Components"),
      button([icon("plus"), "Add component"], add, { id: "add", class: "quiet", disabled }),
    ),
    h(
      "div.cards",
      {},
      components.length > 0
        ? components.map((value) => componentCard(entity, value, canPlot))
        : h("p.hint", {}, "It has no components."),
    ),
    h(
      "div.heading",
      {},
      h("h2", {}, "Links"),
      button([icon("plus"), "Add link"], () => addLink(entity), { class: "quiet", disabled }),
    ),
    h(
      "div.cards.links",
      {},
      targets.map((neighbour) => linkCard(entity, neighbour, "to")),
      sources.map((neighbour) => linkCard(entity, neighbour, "from")),
      targets.length + sources.length === 0 && h("p.hint", {}, "It has no links."),
      more_links && h("p.hint", {}, "It has more links than are listed. In SQL, each relation's table has them all."),
    ),
  );
}
