// Playing moves on the board.

import { byId, html, refill } from "./dom.js";
import { inputs } from "./inputs.js";
import { piece } from "./pieces.js";
import { pieceName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * Asks which of several promotions is meant, for as long as the scene lasts.
 * @param {Scene} scene
 * @param {Step[]} moves
 */
function askPromotion(scene, moves) {
  const dialog = byId("promotion", HTMLDialogElement);
  const buttons = [..."qrbn"].flatMap((role) => {
    const move = moves.find(({ uci }) => uci.endsWith(role));
    if (!move) return [];
    const letter = move.by === "w" ? role.toUpperCase() : role;
    const onclick = () => scene.play([move]);
    const attributes = { type: "button", "aria-label": pieceName(letter), onclick };
    return html("button", attributes, piece(letter));
  });
  refill(dialog, ...buttons);
  inputs.hold();
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => scene.signal.aborted || inputs.release();
  scene.signal.addEventListener("abort", () => dialog.close());
  dialog.showModal();
}

/**
 * Board handlers that allow the legal moves and nothing else.
 * @param {Scene} scene
 */
export function legalMoves(scene) {
  /** @param {string} start */
  const starting = (start) => scene.view?.moves.filter(({ uci }) => uci.startsWith(start)) ?? [];
  /** @type {(from: string, to: string | null) => boolean} */
  const put = (from, to) => {
    const moves = to ? starting(from + to) : [];
    if (moves.length > 1) askPromotion(scene, moves);
    else if (moves.length === 1) scene.play(moves);
    return moves.length > 0;
  };
  return {
    put,
    drop: put,
    /** @param {string} square */
    canLift: (square) => starting(square).length > 0,
    /** @param {string} from */
    targets: (from) => starting(from).map(({ uci }) => uci.slice(2, 4)),
  };
}
