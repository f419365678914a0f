// Requests to the game, as JSON-RPC.

import { parseResponse } from "./json.js";

/**
 * @import { Result } from "./protocol.d.ts"
 * @typedef {{ method: string, params: object }} Request
 * @typedef {{ result?: unknown, error?: { code: number, message: string } }} Response
 */

export const CODES = { unanswered: -32000, noSuchEntity: -23401, unauthorized: 401, unreachable: 0 };
export const LONGEST_BATCH = 64;
/** Longer than the server waits for the game, and then for a query. */
const PATIENCE_MS = 20_000;

export class RpcError extends Error {
  /** @param {{ code: number, message: string }} error The code is the protocol's, an HTTP status, or 0. */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Keeps the token for as long as the tab lives. @param {string} token */
export function setToken(token) {
  sessionStorage.setItem("token", encodeURIComponent(token.trim()));
}

/** Sends requests as one batch, and returns the responses in their order. @param {Request[]} requests */
export async function send(requests) {
  const token = sessionStorage.getItem("token");
  const [response, text] = await fetch(".", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token ? { Authorization: `Bearer ${token}` } : {}) },
    body: JSON.stringify(requests.map((request, id) => ({ jsonrpc: "2.0", id, ...request }))),
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
    .then(async (response) => /** @type {const} */ ([response, await response.text()]))
    .catch(() => {
      throw new RpcError({ code: CODES.unreachable, message: "the game cannot be reached" });
    });
  if (!response.ok) throw new RpcError({ code: response.status, message: text });
  const responses = /** @type {Response[] | Required<Response>} */ (parseResponse(text));
  if (!Array.isArray(responses)) throw new RpcError(responses.error);
  return responses;
}

/** @template {string} M @param {M} method @param {object} [params] */
export async function call(method, params = {}) {
  const [{ result, error }] = await send([{ method, params }]);
  if (error) throw new RpcError(error);
  return /** @type {Result<M>} */ (result);
}
