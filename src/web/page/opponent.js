// Endbase's side of a game on the board, for Play and for training.

import { ask, onRefusal } from "./api.js";
import { legalMoves } from "./moving.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** Milliseconds before the reply, so that the eye can tell the two moves apart. */
const PAUSE = 350;

/**
 * The user's last move, for whichever side they had then.
 * @param {Scene} scene
 */
export const lastOwn = ({ path, state }) =>
  path.findLast(({ hand, step }) => (hand ? hand === "player" : step?.by === state.player));

/** @param {Scene} scene */
export const isPlayersTurn = ({ view, placement, state }) =>
  !!view && !view.finish && placement.turn === state.player;

/**
 * Goes back to before the user's last move, which stays in the game as a variation.
 * @param {Scene} scene
 */
export function takeBack(scene) {
  const { parent, step } = lastOwn(scene) ?? {};
  if (!parent || !step) return;
  const sides = step.by === scene.state.player ? {} : { player: step.by, flip: step.by === "b" };
  scene.visit(parent, sides);
}

/**
 * Goes back to where playing began.
 * @param {Scene} scene
 */
export function startAgain(scene) {
  const { node, game } = scene.state;
  scene.visit((node.hand && scene.path.findLast(({ hand }) => !hand)) || game.root);
}

/**
 * Points at the best move.
 * @param {Scene} scene
 */
export async function hint(scene) {
  const move = await ask("best", scene.query, { signal: scene.signal });
  scene.board.point(move?.uci);
  return move;
}

/**
 * Lets the user move, or else plays Endbase's reply.
 * @param {Scene} scene
 * @param {(problem: Problem) => void} onProblem
 */
export async function playOut(scene, onProblem) {
  const { view, state, signal } = scene;
  if (isPlayersTurn(scene)) return scene.accept(legalMoves(scene));
  if (!view?.verdict || view.finish) return scene.accept(null);
  const pause = new Promise((resolve) => setTimeout(resolve, PAUSE));
  await Promise.all([ask("best", scene.query, { signal }), pause]).then(([move]) => {
    // The reply replaces the page in the history, so that Back takes both moves back.
    if (move && !signal.aborted) scene.visit(scene.add(state.node, move, "endbase"), {}, true);
  }, onRefusal(onProblem));
}
