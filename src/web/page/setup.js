// Setting a position up.

import { button, html, icon, refill } from "./dom.js";
import { drag } from "./drag.js";
import { piece } from "./pieces.js";
import {
  carried,
  changed,
  consistent,
  heldRights,
  opponent,
  passable,
  possibleRights,
  readFen,
  SQUARES,
  sideOf,
} from "./placement.js";
import { pieceName, sideName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./placement.js").Placement} Placement */

const ERASER = "x";
const KINGS = "4k3/8/8/8/8/8/8/4K3 w - - 0 1";

/** What a click puts on a square: a FEN letter, the eraser, or nothing. */
let brush = "";

/**
 * @param {Placement} placement
 * @param {string} square
 * @param {string} letter
 */
function painted(placement, square, letter) {
  if (letter === ERASER) return changed(placement, [square, null]);
  const king = /k/i.test(letter) && [...placement.pieces].find(([, other]) => other === letter);
  return king ? carried(placement, king[0], square) : changed(placement, [square, letter]);
}

/**
 * @param {Placement} placement
 * @param {number} mirror 7 mirrors the files, and 56 the ranks.
 * @returns {Placement}
 */
function mirrored(placement, mirror, recolour = (/** @type {string} */ letter) => letter) {
  const image = (/** @type {string} */ square) => SQUARES[SQUARES.indexOf(square) ^ mirror] ?? "-";
  const pieces = new Map();
  for (const [square, letter] of placement.pieces) pieces.set(image(square), recolour(letter));
  return consistent({ ...placement, pieces, passed: image(placement.passed) });
}

/** @param {Placement} placement */
function swapped(placement) {
  /** @param {string} letter */
  const recolour = (letter) =>
    sideOf(letter) === "w" ? letter.toLowerCase() : letter.toUpperCase();
  const rights = [...placement.rights].map(recolour).join("");
  return mirrored({ ...placement, rights, turn: opponent(placement.turn) }, 56, recolour);
}

/**
 * A switch for each en passant right that the position could have.
 * @param {Scene} scene
 */
function enPassantRights(scene) {
  const { placement } = scene;
  return passable(placement).map((square) => {
    const isGranted = placement.passed === square;
    // A pawn has just moved, so the clock is at 0.
    const changes = isGranted ? { passed: "-" } : { passed: square, clock: "0" };
    const toggle = () => scene.edit({ ...placement, ...changes });
    return button(`En passant on ${square}`, toggle, { "aria-pressed": `${isGranted}` });
  });
}

/**
 * A switch for each right to castle that the position could have.
 * @param {Scene} scene
 */
function castlingRights(scene) {
  const { placement } = scene;
  const held = heldRights(placement);
  return possibleRights(placement).map((right) => {
    const isGranted = held.includes(right);
    const rights = isGranted ? held.replace(right, "") : held + right;
    const name = `${sideName(sideOf(right))} ${/k/i.test(right) ? "O-O" : "O-O-O"}`;
    const toggle = () => scene.edit({ ...placement, rights });
    return button(name, toggle, { "aria-pressed": `${isGranted}` });
  });
}

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export function setup(scene, panel) {
  const { placement } = scene;
  /** @type {(square: string, letter: string) => boolean} */
  const paint = (square, letter) => scene.edit(painted(placement, square, letter));
  /** @type {(from: string, to: string | null) => boolean} */
  const carry = (from, to) => scene.edit(carried(placement, from, to));
  scene.accept({
    canLift: () => true,
    drop: carry,
    put: carry,
    click: (square) =>
      !!brush && paint(square, placement.pieces.get(square) === brush ? ERASER : brush),
    type: (square, key) =>
      /^[kqrbnp]$/i.test(key)
        ? paint(square, key)
        : /^(Delete|Backspace)$/.test(key) && paint(square, ERASER),
  });

  const spares = [..."KQRBNPkqrbnp", ERASER].map((letter) => {
    const isEraser = letter === ERASER;
    const attributes = {
      type: "button",
      class: isEraser ? "icon eraser" : "spare",
      "data-key": `spare ${letter}`,
      "aria-label": isEraser ? "Remove pieces" : pieceName(letter),
      "aria-pressed": `${brush === letter}`,
      onclick: () => {
        brush = brush === letter ? "" : letter;
        setup(scene, panel);
      },
      onpointerdown: (/** @type {PointerEvent} */ event) =>
        isEraser || drag(event, letter, { drop: (square) => square && paint(square, letter) }),
    };
    return html("button", attributes, isEraser ? icon("erase") : piece(letter));
  });
  refill(
    panel,
    html("div", { class: "tray", role: "group", "aria-label": "Spare pieces" }, ...spares),
    html(
      "div",
      { class: "actions" },
      ...enPassantRights(scene),
      ...castlingRights(scene),
      button("Empty board", () => scene.edit(readFen(""))),
      button("Kings only", () => scene.edit(readFen(KINGS))),
      button("Swap colours", () => scene.edit(swapped(placement))),
      button("Mirror files", () => scene.edit(mirrored(placement, 7))),
      button("Mirror ranks", () => scene.edit(mirrored(placement, 56))),
    ),
    html(
      "p",
      { class: "aside" },
      "Drag a piece onto the board, or choose one and then its square. Drag one off to remove it. ",
      "On a square that has the focus, type K, Q, R, B, N or P, in capitals for White, or Delete.",
    ),
  );
}
