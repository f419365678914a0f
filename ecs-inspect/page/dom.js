// Draws a description of the page by changing only what differs, so that focus, selection and scrolling stay.
//
// Text becomes a text node and nothing is parsed as markup, so no name or value can become an element.

/**
 * Attributes, and: `key`, which tells siblings apart; `on…` handlers; `value` and `checked`; `style`, as an object;
 * and `drawn`, which is called with the element after each draw.
 * @typedef {Record<string, unknown>} Props
 * @typedef {{ tag: string, props: Props, children: (Shape | string)[] }} Shape
 * @typedef {Shape | string | number | null | undefined | false} Leaf
 * @typedef {Leaf | Child[]} Child
 */

/**
 * Describes an element. `selector` is a tag with any classes, as in `div.card.wide`.
 * @param {string} selector @param {Props} [props] @param {Child[]} children @returns {Shape}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children: flatten(children) };
}

/** What is left out keeps its place as empty text, so that its siblings keep theirs. @param {Child} child @returns {(Shape | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return [typeof child === "number" ? String(child) : child || ""];
}

/** @type {WeakMap<Node, Props>} */
const drawnProps = new WeakMap();
/** @type {WeakMap<Node, string>} */
const identities = new WeakMap();
/** @type {(() => void)[]} */
let afterwards = [];
let draw = () => {};
let isScheduled = false;

/** Draws `view` into `root`, now and after each `redraw`. @param {Element} root @param {() => Child} view */
export function mount(root, view) {
  draw = () => {
    isScheduled = false;
    patchChildren(root, flatten(view()));
    const calls = afterwards;
    afterwards = [];
    calls.forEach((call) => call());
  };
  draw();
}

/** Asks for a draw in the next frame. Each event handler does so by itself. */
export function redraw() {
  if (!isScheduled) requestAnimationFrame(draw);
  isScheduled = true;
}

/** Calls `call` after the next draw. @param {() => void} call */
export function afterDraw(call) {
  afterwards.push(call);
  redraw();
}

/** @param {Element} parent @param {(Shape | string)[]} children */
function patchChildren(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [identities.get(node), node]));
  let unkeyed = 0;
  const nodes = children.map((child) => {
    const [tag, key] = typeof child === "string" ? ["", undefined] : [child.tag, child.props.key];
    const identity = key === undefined ? `${tag}#${unkeyed++}` : `${tag}=${key}`;
    const node = old.get(identity) ?? create(tag, parent);
    old.delete(identity);
    identities.set(node, identity);
    return node;
  });
  // Moving a node takes its focus away. Once the old ones are gone, only a real change of order moves any.
  const kept = new Set(nodes);
  [...parent.childNodes].filter((node) => !kept.has(node)).forEach((node) => node.remove());
  let next = parent.firstChild;
  nodes.forEach((node, position) => {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    const child = children[position];
    if (typeof child !== "string") patch(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  });
}

/** @param {string} tag @param {Element} parent @returns {ChildNode} */
function create(tag, parent) {
  if (!tag) return document.createTextNode("");
  const isSvg = tag === "svg" || parent instanceof SVGElement;
  return isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

/** @param {Event} event */
function dispatch(event) {
  const handler = drawnProps.get(/** @type {Node} */ (event.currentTarget))?.[`on${event.type}`];
  if (typeof handler === "function") handler(event);
  redraw();
}

/** @param {HTMLElement} element @param {Shape} shape */
function patch(element, { props, children }) {
  const old = drawnProps.get(element) ?? {};
  drawnProps.set(element, props);
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (value === old[name] || ["key", "value", "checked", "drawn"].includes(name)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), dispatch);
    else if (name === "style") {
      const styles = /** @type {Record<string, string>} */ (value ?? {});
      for (const style of Object.keys({ ...(old.style ?? {}), ...styles })) {
        element.style.setProperty(style, styles[style] ?? "");
      }
    } else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  patchChildren(element, children);
  // These come last: a list needs its options, and a slider its range.
  for (const name of ["value", "checked"]) {
    if (name in props && Reflect.get(element, name) !== props[name]) Reflect.set(element, name, props[name]);
  }
  const { drawn } = props;
  if (typeof drawn === "function") afterwards.push(() => drawn(element));
}

/** Makes a handler that takes the text of the control. @param {(text: string) => void} take */
export function withText(take) {
  return (/** @type {Event} */ event) => take(/** @type {HTMLInputElement} */ (event.target).value);
}

/** Moves the focus there, after the next draw. @param {string} selector */
export function focus(selector) {
  afterDraw(() => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus());
}
