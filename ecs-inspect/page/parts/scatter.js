// The canvas of the map: drawing points, zooming, panning and picking.

import { h } from "../dom.js";
import { mark, roundSteps } from "../format.js";
import { go, route, set } from "../route.js";

/**
 * @typedef {{ entity: string, x: number, y: number, colour: string }} Dot
 * @typedef {[low: number, high: number]} Range
 */

/** The room around the plot, and how near a click must be, in pixels. */
const [LEFT, BOTTOM, EDGE, REACH] = [56, 30, 16, 14];

/** What is in sight. Until it is moved by hand it grows to hold every point, and never shrinks, so it does not jitter.
 * @type {{ x: Range, y: Range, isManual: boolean } | undefined} */
let sight;
/** @type {{ x: number, y: number } | undefined} */
let pointer;
/** How far the pointer has moved since it was pressed. */
let dragged = 0;

export function fit() {
  sight = undefined;
}

/** @param {number[]} values @param {Range | undefined} old @returns {Range} */
function cover(values, old) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (old && old[0] <= low && high <= old[1]) return old;
  const margin = (high - low) / 50;
  const steps = roundSteps(low - margin, high + margin, 16);
  return [Math.min(steps[0], old?.[0] ?? Infinity), Math.max(steps[steps.length - 1], old?.[1] ?? -Infinity)];
}

/** Where values are on the canvas. @param {HTMLCanvasElement} canvas */
function projection(canvas) {
  const { x, y } = sight ?? { x: [0, 1], y: [0, 1] };
  const [width, height] = [canvas.clientWidth - LEFT - EDGE, canvas.clientHeight - BOTTOM - EDGE];
  const across = (/** @type {number} */ value) => LEFT + (width * (value - x[0])) / (x[1] - x[0]);
  const down = (/** @type {number} */ value) => EDGE + (height * (y[1] - value)) / (y[1] - y[0]);
  return { width, height, across, down };
}

/** @param {HTMLCanvasElement} canvas @param {Dot[]} dots */
function underPointer(canvas, dots) {
  if (!pointer) return undefined;
  const { across, down } = projection(canvas);
  let [nearest, least] = [/** @type {Dot | undefined} */ (undefined), REACH];
  for (const dot of dots) {
    const distance = Math.hypot(across(dot.x) - pointer.x, down(dot.y) - pointer.y);
    if (distance < least) [nearest, least] = [dot, distance];
  }
  return nearest;
}

/** @param {HTMLCanvasElement} canvas @param {Dot[]} dots */
function paint(canvas, dots) {
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  const pen = canvas.getContext("2d");
  if (!pen || !sight) return;
  const [{ width, height, across, down }, style] = [projection(canvas), getComputedStyle(canvas)];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  const marks = (/** @type {Range} */ [low, high]) =>
    roundSteps(low, high, 10).filter((value) => low <= value && value <= high);
  /** @param {number[]} line @param {string} text @param {number} x @param {number} y */
  const gridline = ([left, top, wide, high], text, x, y) => {
    pen.fillStyle = style.borderTopColor;
    pen.fillRect(Math.round(left), Math.round(top), wide, high);
    pen.fillStyle = style.color;
    pen.fillText(text, x, y);
  };
  pen.textAlign = "center";
  for (const x of marks(sight.x)) gridline([across(x), EDGE, 1, height], mark(x), across(x), EDGE + height + 18);
  pen.textAlign = "right";
  for (const y of marks(sight.y)) gridline([LEFT, down(y), width, 1], mark(y), LEFT - 8, down(y) + 4);

  const radius = dots.length > 1500 ? 2 : dots.length > 300 ? 3 : 5;
  const circle = (/** @type {Dot} */ dot, /** @type {number} */ size) => {
    pen.beginPath();
    pen.arc(across(dot.x), down(dot.y), size, 0, 2 * Math.PI);
  };
  pen.beginPath();
  pen.rect(LEFT - radius, 0, width + radius + EDGE, height + EDGE + radius);
  pen.clip();
  pen.globalAlpha = 0.85;
  for (const dot of dots) {
    circle(dot, radius);
    pen.fillStyle = dot.colour;
    pen.fill();
  }
  const hovered = underPointer(canvas, dots);
  canvas.style.cursor = hovered ? "pointer" : "";
  Object.assign(pen, { globalAlpha: 1, lineWidth: 1.5, strokeStyle: style.caretColor, fillStyle: style.caretColor });
  for (const dot of dots.filter((dot) => dot === hovered || dot.entity === route.entity)) {
    circle(dot, radius + 4);
    pen.stroke();
    const side = across(dot.x) > width ? -1 : 1;
    pen.textAlign = side < 0 ? "right" : "left";
    pen.fillText(dot.entity, across(dot.x) + side * (radius + 9), down(dot.y) + 4);
  }
}

/** Scales what is in sight about a place, given as fractions of it, and then shifts it.
 * @param {number} factor @param {number[]} about @param {number[]} shift */
function moveSight(factor, about, shift = [0, 0]) {
  if (!sight) return;
  const [x, y] = [sight.x, sight.y].map(([low, high], axis) => {
    const start = low + (high - low) * (about[axis] * (1 - factor) + shift[axis]);
    return /** @type {Range} */ ([start, start + (high - low) * factor]);
  });
  sight = { x, y, isManual: true };
}

/** The nearest dot in the direction of an arrow key. @param {HTMLCanvasElement} canvas @param {Dot[]} dots @param {number[]} direction */
function neighbour(canvas, dots, [right, up]) {
  const [from, { across, down }] = [dots.find(({ entity }) => entity === route.entity), projection(canvas)];
  if (!from) return dots.at(0);
  const costs = dots.map((dot) => {
    const [x, y] = [across(dot.x) - across(from.x), down(from.y) - down(dot.y)];
    const ahead = x * right + y * up;
    return ahead > 0 ? ahead + 2 * Math.abs(x * up + y * right) : Infinity;
  });
  const least = Math.min(...costs);
  return least < Infinity ? dots[costs.indexOf(least)] : from;
}

/** @type {Record<string, number[] | undefined>} */
const DIRECTIONS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @param {Dot[]} dots */
export function scatter(dots) {
  if (dots.length > 0 && !sight?.isManual) {
    sight = {
      x: cover(
        dots.map(({ x }) => x),
        sight?.x,
      ),
      y: cover(
        dots.map(({ y }) => y),
        sight?.y,
      ),
      isManual: false,
    };
  }
  const canvasOf = (/** @type {Event} */ event) => /** @type {HTMLCanvasElement} */ (event.currentTarget);
  return h("canvas", {
    tabindex: 0,
    "aria-label": "Map of entities. The arrow keys select one, and + and - zoom.",
    drawn: (/** @type {HTMLCanvasElement} */ canvas) => paint(canvas, dots),
    onpointerdown: () => (dragged = 0),
    onpointerleave: () => (pointer = undefined),
    onpointermove: (/** @type {PointerEvent} */ event) => {
      const { width, height } = projection(canvasOf(event));
      const [x, y] = [event.offsetX - (pointer?.x ?? event.offsetX), event.offsetY - (pointer?.y ?? event.offsetY)];
      pointer = { x: event.offsetX, y: event.offsetY };
      if (event.buttons === 1 && (dragged += Math.hypot(x, y)) > 4) moveSight(1, [0, 0], [-x / width, y / height]);
    },
    onclick: (/** @type {MouseEvent} */ event) => {
      pointer = { x: event.offsetX, y: event.offsetY };
      const dot = dragged <= 4 && underPointer(canvasOf(event), dots);
      if (dot) go({ entity: dot.entity });
    },
    onwheel: (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      const { width, height } = projection(canvasOf(event));
      moveSight(Math.exp(event.deltaY / 600), [(event.offsetX - LEFT) / width, 1 - (event.offsetY - EDGE) / height]);
    },
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const direction = DIRECTIONS[event.key];
      if (direction) set({ entity: neighbour(canvasOf(event), dots, direction)?.entity ?? route.entity });
      else if ("+=-".includes(event.key)) moveSight(event.key === "-" ? 1.25 : 0.8, [0.5, 0.5]);
    },
  });
}
