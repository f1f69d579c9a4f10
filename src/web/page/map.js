// What the result would be with one piece on each square.

import { ask, onRefusal } from "./api.js";
import { html, refill } from "./dom.js";
import { piece } from "./pieces.js";
import { carried, opponent, readFen, sideOf } from "./placement.js";
import { problemCard } from "./problem.js";
import { counted, pieceName, sideName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @param {string} outcome */
const sign = (outcome) => (outcome === "draw" ? "=" : outcome.endsWith("win") ? "+" : "−");

/** @param {MapSquare[]} squares */
const hasMates = (squares) => squares.some(({ verdict }) => verdict.mate);

/**
 * The number on a square: moves to mate or, if no square has those, plies of DTZ.
 * @param {MapSquare[]} squares
 * @returns {(verdict: Verdict) => number}
 */
function depthAmong(squares) {
  const unit = hasMates(squares) ? "mate" : "dtz";
  return (verdict) => verdict[unit] ?? 0;
}

/**
 * @param {MapSquare[]} squares
 * @returns {Map<string, import("./board.js").Mark>}
 */
function marks(squares) {
  const depth = depthAmong(squares);
  const deepest = Math.max(1, ...squares.map(({ verdict }) => depth(verdict)));
  return new Map(
    squares.map(({ square, verdict }) => {
      const { outcome, words } = verdict;
      const label = `${sign(outcome)}${(outcome !== "draw" && depth(verdict)) || ""}`;
      return [
        square,
        { outcome, words, label, strength: 1 - (depth(verdict) || deepest) / deepest },
      ];
    }),
  );
}

/**
 * @param {MapSquare[]} squares
 * @param {Side} side The piece's.
 */
function legend(squares, side) {
  const [ours, theirs] = [sideName(side), sideName(opponent(side))];
  /** @type {Record<Outcome, string>} */
  const names = {
    win: `${ours} wins`,
    "maybe-win": `${ours} wins, if the fifty-move rule allows`,
    "cursed-win": `${ours} would win but for the fifty-move rule`,
    draw: "Draw",
    "blessed-loss": `${theirs} would win but for the fifty-move rule`,
    "maybe-loss": `${theirs} wins, if the fifty-move rule allows`,
    loss: `${theirs} wins`,
  };
  const rows = Object.entries(names).map(([outcome, name]) => {
    const count = squares.filter(({ verdict }) => verdict.outcome === outcome).length;
    const swatch = html("i", { class: `swatch sign ${outcome}` }, sign(outcome));
    return count > 0 && html("li", {}, swatch, name, html("small", {}, counted(count, "square")));
  });
  const hasNumbers = squares.map(({ verdict }) => verdict).some(depthAmong(squares));
  const unit = hasMates(squares) ? "moves to mate" : "plies to a capture, pawn move or mate";
  return [
    html("ul", { class: "legend", "aria-label": "Legend" }, ...rows),
    html(
      "p",
      { class: "aside" },
      hasNumbers && `Numbers are ${unit}, and a deeper colour is a quicker end. `,
      "A bare square would be illegal. Choose a square to put the piece there.",
    ),
  ];
}

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export async function map(scene, panel) {
  const { placement, board, state, view, signal } = scene;
  const { pieces } = placement;
  const strength = (/** @type {string} */ letter) => "QRBNPKqrbnpk".indexOf(letter);
  const men = [...pieces].sort(([, one], [, other]) => strength(one) - strength(other));
  const picked = men.find(([square]) => square === state.square) ?? men[0];
  if (!picked) {
    refill(panel, html("p", { class: "aside" }, "Set a position up first."));
    return;
  }
  const [from, letter] = picked;
  // From here on the map follows this piece.
  if (from !== state.square) scene.amend({ square: from });
  /** @param {string} square */
  const pick = (square) => scene.go({ square }, true);
  /** @type {MapSquare[]} */
  let squares = [];
  /** @type {import("./board.js").Handlers} */
  const handlers = {
    canLift: () => true,
    drop: (start, to) => {
      const hasSlipped = !to && !state.game.isEmpty;
      const square = start === from ? (to ?? "") : from;
      if (!hasSlipped) scene.edit(carried(placement, start, to), { square });
    },
    click: (square) => {
      const fen = squares.find((other) => other.square === square)?.fen;
      if (pieces.has(square)) return pick(square);
      return !!fen && scene.edit(readFen(fen), { square });
    },
  };

  const choices = men.map(([square, other]) => {
    const attributes = {
      type: "button",
      class: "spare",
      "data-key": `piece ${square}`,
      "aria-label": `${pieceName(other)} on ${square}`,
      "aria-pressed": `${square === from}`,
      onclick: () => pick(square),
    };
    return html("button", attributes, piece(other));
  });
  const result = html("div", {}, html("p", { class: "aside" }, "Looking…"));
  refill(
    panel,
    html(
      "div",
      { class: "mapped" },
      html("h2", { class: "question" }, `What if the ${pieceName(letter)} stood elsewhere?`),
      html("div", { class: "picker", role: "group", "aria-label": "Piece to map" }, ...choices),
    ),
    result,
  );
  if (!view?.verdict) {
    refill(result, html("p", { class: "aside" }, "The map needs a position that has a verdict."));
    scene.accept(handlers);
    return;
  }
  await ask("map", { fen: view.fen, square: from, rule: state.rule }, { signal }).then(
    (found) => {
      squares = found;
      board.mark(marks(squares));
      refill(result, ...legend(squares, sideOf(letter)));
    },
    onRefusal((problem) => refill(result, problemCard(problem, "h3"))),
  );
  scene.accept(handlers);
}
