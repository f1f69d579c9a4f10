// Requests to the server, which knows all the chess.

/** An answer that the server refused or could not give. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor({ kind, message }) {
    super(message);
    this.kind = kind;
  }
}

/**
 * @typedef {object} Replies
 * @property {PositionView} position
 * @property {LineView} line
 * @property {MapSquare[]} map
 * @property {Step | null} best
 * @property {Reviews} review
 * @property {Pasted} open
 * @property {string} practice
 * @property {EndingList} endings
 * @property {EndingView} ending
 * @property {Zugzwangs} zugzwangs
 * @property {Exercise[]} exercises
 * @property {Offer} offer
 * @property {Job} solve
 * @property {Job | null} job
 * @property {Job | null} cancel
 */
/** @typedef {Record<string, string | number | boolean>} Query */

/**
 * @param {string} route
 * @param {Query} query
 */
export function routeUrl(route, query) {
  const pairs = Object.entries(query).map(([name, value]) => [name, String(value)]);
  return `explorer/${route}?${new URLSearchParams(pairs)}`;
}

/**
 * @template {keyof Replies} Route
 * @param {Route} route
 * @param {Query} query
 * @param {RequestInit} init
 * @returns {Promise<Replies[Route]>}
 */
export async function ask(route, query, init = {}) {
  /** @param {unknown} error */
  const broken = (error) => {
    throw init.signal?.aborted ? error : new Refusal({ kind: "no-server", message: "" });
  };
  const response = await fetch(routeUrl(route, query), init).catch(broken);
  const isJson = response.headers.get("content-type") === "application/json";
  const reply = await (isJson ? response.json() : response.text()).catch(broken);
  init.signal?.throwIfAborted();
  if (response.ok) return reply;
  throw new Refusal(isJson ? reply : { kind: "refused", message: reply || response.statusText });
}

/**
 * Handles the refusals of a request. One that the page has moved on from is dropped.
 * @param {(problem: Problem) => void} show
 * @returns {(error: unknown) => void}
 */
export function onRefusal(show) {
  return (error) => {
    if (error instanceof Refusal) show(error);
    else if (!(error instanceof DOMException && error.name === "AbortError")) throw error;
  };
}
