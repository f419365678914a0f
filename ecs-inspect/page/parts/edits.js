// The dialogs that add and remove things.

import { h, withText } from "../dom.js";
import { change, game, readOnlyReason, toast } from "../game.js";
import { parseValue, pretty } from "../json.js";
import { watchMethod } from "../poll.js";
import { go, set } from "../route.js";
import { openDialog } from "./dialog.js";
import { option } from "./widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Json, Results, Type } from "../protocol.d.ts" */

/** The SQL tables, each of which has one of its values as a sample. */
export const watchTables = () => watchMethod("inspect.sql_tables", {}, 5000);

/** @param {Type} type @param {Results["inspect.sql_tables"] | undefined} tables */
export function sampleOf(type, tables) {
  const named = (/** @type {string} */ name) => tables?.find((table) => table.name === name);
  const sample = (named(type.path) ?? named(type.name))?.sample;
  return sample ? parseValue(sample) : undefined;
}

/** Something to start from: a value that the game has, or else the names of the fields. @param {Type} type */
function template(type) {
  const sample = sampleOf(type, watchTables()?.value);
  if (sample !== undefined) return pretty(sample);
  if (type.fields.length === 0) return "null";
  if (type.fields[0] === "0") return type.fields.length === 1 ? "0" : pretty(type.fields.map(() => 0));
  return pretty(Object.fromEntries(type.fields.map((field) => [field, 0])));
}

/** @param {string} label @param {Child} control */
const labelled = (label, control) => h("label", {}, h("span", {}, label), control);

/** @param {import("./dialog.js").Dialog} dialog */
function openEdit(dialog) {
  if (readOnlyReason()) toast(`${readOnlyReason()}.`);
  else openDialog(dialog);
}

/**
 * Asks for a type and a value of it.
 * @param {{ title: string, verb: string, noun: string, types: Type[], more?: () => Child }} form
 * @param {(path: string, value: Json) => Promise<unknown>} run
 */
function askForValue({ title, verb, noun, types, more }, run) {
  const usable = types.filter((type) => type.editable).sort((a, b) => a.name.localeCompare(b.name));
  if (usable.length === 0) {
    openEdit({
      title,
      body: () =>
        h(
          "p",
          {},
          `There is no ${noun.toLowerCase()} to add. It needs Serialize and Deserialize, and the manager must know its type.`,
        ),
    });
    return;
  }
  let [type, shown] = [usable[0], ""];
  /** What was typed for each type. @type {Map<Type, string>} */
  const typed = new Map();
  const choose = withText((path) => (type = usable.find((type) => type.path === path) ?? type));
  const body = () => {
    const start = template(type);
    shown = typed.get(type) ?? start;
    return [
      labelled(
        noun,
        h(
          "select",
          { value: type.path, onchange: choose },
          usable.map(({ path, name }) => option(path, name)),
        ),
      ),
      more?.(),
      labelled(
        "Value, as JSON",
        h("textarea", {
          rows: 8,
          spellcheck: "false",
          value: shown,
          oninput: withText((text) => typed.set(type, text)),
        }),
      ),
    ];
  };
  openEdit({ title, body, action: { label: verb, run: () => run(type.path, parseValue(typed.get(type) ?? shown)) } });
}

/** @param {string} entity @param {string[]} present The paths of the components that it has. */
export function addComponent(entity, present) {
  const types = game.types.components.filter((type) => !present.includes(type.path));
  askForValue({ title: `Add a component to ${entity}`, verb: "Add", noun: "Component", types }, (path, value) =>
    change("world.insert_components", { entity, components: { [path]: value } }),
  );
}

/** @param {string[]} present The paths of the resources that there are. */
export function addResource(present) {
  const types = game.types.resources.filter((type) => !present.includes(type.path));
  askForValue({ title: "Insert a resource", verb: "Insert", noun: "Resource", types }, (resource, value) =>
    change("world.insert_resources", { resource, value }),
  );
}

/** @param {string} source */
export function addLink(source) {
  let target = "";
  const more = () =>
    labelled(
      "Target",
      h("input", {
        required: true,
        placeholder: "An id, such as 12v1",
        value: target,
        oninput: withText((text) => (target = text)),
      }),
    );
  const form = {
    title: `Link ${source} to another entity`,
    verb: "Link",
    noun: "Relation",
    types: game.types.relations,
    more,
  };
  askForValue(form, (relation, value) => change("inspect.relate", { source, relation, value, target: target.trim() }));
}

export function spawn() {
  let [name, components] = ["", "{}"];
  const body = () => [
    labelled("Name", h("input", { placeholder: "Optional", value: name, oninput: withText((text) => (name = text)) })),
    labelled(
      "Components, as JSON by name",
      h("textarea", {
        rows: 5,
        spellcheck: "false",
        value: components,
        oninput: withText((text) => (components = text)),
      }),
    ),
  ];
  const run = async () => {
    const given = parseValue(components.trim() || "{}");
    const named = name && given?.constructor === Object ? Object.assign({ Name: name }, given) : given;
    const { entity } = await change("world.spawn_entity", { components: named });
    go({ view: "entities", entity: idOf(BigInt(JSON.stringify(entity))) });
  };
  openEdit({ title: "Spawn an entity", body, action: { label: "Spawn", run } });
}

/** The id whose number this is in Bevy's methods, where 2³² − 2 stands for the index 0. @param {bigint} bits */
function idOf(bits) {
  const [index, generation, tag] = [BigInt.asUintN(32, bits), BigInt.asUintN(24, bits >> 32n), bits >> 56n];
  return `${index === 0xffff_fffen ? 0 : index}v${generation}${tag ? `@${tag}` : ""}`;
}

/** Asks before a change that loses a value.
 * @param {string} verb @param {string} what @param {string} consequence @param {() => Promise<unknown>} run */
export function confirm(verb, what, consequence, run) {
  openEdit({
    title: `${verb} ${what}?`,
    body: () => h("p", {}, consequence),
    action: { label: verb, run, isDangerous: true },
  });
}

/** @param {string} entity */
export function kill(entity) {
  confirm("Kill", entity, "Its children die with it, as does the source of any other link that cascades.", async () => {
    await change("world.despawn_entity", { entity });
    set({ entity: "" });
  });
}
