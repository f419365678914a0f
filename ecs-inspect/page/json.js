// JSON in which numbers keep their digits, which a JavaScript number cannot do beyond 2^53.

/** @import { Json } from "./protocol.d.ts" */

/** Parses a value of the game's. Each number stays as it was written. @param {string} text */
export function parseValue(text) {
  return /** @type {Json} */ (
    JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : value))
  );
}

/** Parses a response. Only integers that are too large for a number stay as they were written. @param {string} text */
export function parseResponse(text) {
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? JSON.rawJSON(source) : value,
  );
}

/** @param {Json} value @returns {number | null} */
export function toNumber(value) {
  if (JSON.isRawJSON(value)) return Number(value.rawJSON);
  return typeof value === "number" ? value : null;
}

/** The parts of an array or an object. Anything else has none. @param {Json} value @returns {[string, Json][]} */
export function parts(value) {
  return value === null || typeof value !== "object" || JSON.isRawJSON(value) ? [] : Object.entries(value);
}

/** A copy of `whole`, with `part` at `path`. @param {Json} whole @param {string[]} path @param {Json} part @returns {Json} */
export function withPart(whole, [step, ...rest], part) {
  if (step === undefined) return part;
  const entries = parts(whole).map(
    ([key, old]) => /** @type {const} */ ([key, key === step ? withPart(old, rest, part) : old]),
  );
  return Array.isArray(whole) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

/** The paths of the numbers in a value. @param {Json} value @returns {string[][]} */
export function numericPaths(value) {
  if (toNumber(value) !== null) return [[]];
  return parts(value).flatMap(([key, part]) => numericPaths(part).map((path) => [key, ...path]));
}

/** @param {Json} value */
export const pretty = (value) => JSON.stringify(value, null, 2);
