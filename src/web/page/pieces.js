// Drawings of pieces, and small boards that only show a position.

import { stateUrl } from "./address.js";
import { html, svg } from "./dom.js";
import { readFen, SQUARES, sideOf } from "./placement.js";
import { pieceName } from "./words.js";

/**
 * @param {string} letter As in FEN.
 * @param {import("./dom.js").Attributes} place
 */
export function piece(letter, place = {}) {
  const side = sideOf(letter) === "w" ? "white" : "black";
  const drawing = svg("use", { href: `#piece-${letter.toLowerCase()}` });
  return svg("svg", { class: `piece ${side}`, "aria-hidden": "true", ...place }, drawing);
}

/** @param {number} at A square's place in `SQUARES`. */
export const isDark = (at) => ((at >> 3) + at) % 2 === 1;

/**
 * A link that opens the position.
 * @param {Example} example
 */
export function diagram({ fen, words }) {
  const { pieces } = readFen(fen);
  const label = [...pieces].map(([square, letter]) => `${pieceName(letter)} ${square}`).join(", ");
  const dark = SQUARES.map((_, at) => (isDark(at) ? `M${at & 7} ${at >> 3}h1v1h-1z` : ""));
  const men = [...pieces].map(([square, letter]) => {
    const at = SQUARES.indexOf(square);
    return piece(letter, { x: at & 7, y: at >> 3, width: 1, height: 1 });
  });
  const squares = svg("path", { class: "dark", d: dark.join("") });
  const board = svg(
    "svg",
    { viewBox: "0 0 8 8", role: "img", "aria-label": label },
    squares,
    ...men,
  );
  return html("a", { class: "diagram", href: stateUrl({ fen }) }, board, html("span", {}, words));
}
