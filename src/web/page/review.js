// Having the server name and judge every move of a game.

import { ask } from "./api.js";

/** @typedef {import("./game.js").Game} Game */
/** @typedef {import("./game.js").GameNode} GameNode */

/**
 * Fills in each node's `step` and `review`. The server judges a few moves for each request.
 * @param {Game} game
 * @param {GameNode[]} wanted The moves to judge, the most urgent first.
 * @param {{rule: boolean, signal: AbortSignal, onProgress?: () => void}} options
 */
export async function review(game, wanted, { rule, signal, onProgress }) {
  for (const node of wanted) {
    while (node.parent && !node.review) {
      const line = [...node.path, ...node.sequel];
      const from = line.findIndex((other) => !other.review);
      const merits = line.slice(from).some(({ hand }) => hand === "player");
      const moves = line.map(({ uci }) => uci).join(" ");
      const query = { fen: game.fen, moves, rule, from, merits };
      const { start, steps, reviews } = await ask("review", query, { signal });
      game.fullFen = start;
      for (const [at, step] of steps.entries()) line[from + at].step = step;
      for (const [at, found] of reviews.entries()) line[from + at].review = found;
      onProgress?.();
    }
  }
}

/** @param {GameNode} node */
export const isSerious = (node) => !!node.mistake?.is_serious;

/**
 * The move of the board's line to look at next. Mistakes come before inaccuracies, which are only
 * visited `withAll`, or where there is nothing worse.
 * @param {GameNode} node
 * @param {boolean} withAll
 * @returns {GameNode | undefined}
 */
export function nextMistake(node, withAll) {
  const round = [...node.sequel, ...node.path];
  return (!withAll && round.find(isSerious)) || round.find((other) => other.mistake);
}
