// Playing moves on the board, and listing them as notation.

import { byId, html, refill } from "./dom.js";
import { piece } from "./pieces.js";
import { pieceName } from "./words.js";

/** @typedef {import("./explorer.js").Scene} Scene */

/**
 * Asks which of several promotions is meant.
 * @param {Step[]} moves
 * @param {(move: Step) => void} chosen
 */
function askPromotion(moves, chosen) {
  const dialog = byId("promotion", HTMLDialogElement);
  const buttons = [..."qrbn"].flatMap((role) => {
    const move = moves.find(({ uci }) => uci.endsWith(role));
    if (!move) return [];
    const letter = move.by === "w" ? role.toUpperCase() : role;
    const onclick = () => {
      dialog.close();
      chosen(move);
    };
    const attributes = { type: "button", "aria-label": pieceName(letter), onclick };
    return html("button", attributes, piece(letter));
  });
  refill(dialog, ...buttons);
  dialog.onclick = () => dialog.close();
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
    if (moves.length > 1) askPromotion(moves, (move) => scene.play([move]));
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

/**
 * Numbered moves. With `choose` each is a button, and only one of them is a stop for Tab.
 * @param {Step[]} steps
 * @param {{name: string, current?: number, choose?: (plies: number) => void}} options
 */
export function notation(steps, { name, current, choose }) {
  const items = steps.map((step, at) => {
    const attributes = choose && {
      type: "button",
      tabindex: at === Math.max((current ?? 0) - 1, 0) ? 0 : -1,
      "data-key": name,
      "aria-current": at + 1 === current && "step",
      title: step.is_only && "The only move that keeps the result",
      onclick: () => choose(at + 1),
    };
    return html(
      "li",
      {},
      (at === 0 || step.by === "w") && html("span", { class: "number" }, step.number),
      html(choose ? "button" : "span", attributes, step.san, step.is_only && html("b", {}, "!")),
    );
  });
  const tabindex = choose ? undefined : 0;
  return html("ol", { class: "notation", "aria-label": name, tabindex }, ...items);
}
