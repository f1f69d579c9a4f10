// The board: it shows pieces, marks and an arrow, and reports what the user does to it.

import { html, refill, svg } from "./dom.js";
import { drag } from "./drag.js";
import { inputs } from "./inputs.js";
import { isDark, piece } from "./pieces.js";
import { SQUARES } from "./placement.js";
import { pieceName } from "./words.js";

/**
 * @typedef {object} Handlers
 * @property {(square: string) => boolean} canLift
 * @property {(from: string, to: string | null) => void} drop After a drag. `null` is off the board.
 * @property {(from: string, to: string) => boolean} [put] After two clicks. Says if it took them.
 * @property {(square: string) => boolean} [click] Says if it took the click.
 * @property {(from: string) => string[]} [targets]
 * @property {(square: string, key: string) => boolean} [type] Says if it took the key.
 */
/**
 * @typedef {object} Mark
 * @property {Outcome} outcome
 * @property {string} label
 * @property {string} words
 * @property {number} [strength] From 0 to 1.
 */

/** @type {Record<string, [number, number]>} */
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Board {
  /** @type {Handlers | null} Absent while the position is on its way, when input has to wait. */
  handlers = null;
  /** @type {Map<string, string>} */
  #pieces = new Map();
  /** @type {Map<string, Mark>} */
  #marks = new Map();
  #flip = false;
  #lastMove = "";
  #check = "";
  #selected = "";
  #wasDragged = false;
  #arrows = svg("svg", { class: "arrows", viewBox: "0 0 8 8", "aria-hidden": "true" });
  /** In the order of the screen. */
  #cells = SQUARES.map((_, at) =>
    html("button", {
      type: "button",
      tabindex: at === 56 ? 0 : -1,
      onpointerdown: (event) => this.#press(this.#squareAt(at), event),
      onclick: (event) => this.#click(this.#squareAt(at), event),
      onkeydown: (event) => this.#key(at, event),
      onfocus: () => this.#rove(at),
    }),
  );

  /** @param {HTMLElement} root */
  constructor(root) {
    root.append(...this.#cells, this.#arrows);
  }

  /**
   * @param {Map<string, string>} pieces
   * @param {{flip: boolean, lastMove?: string, check?: string | null}} details
   */
  show(pieces, { flip, lastMove = "", check }) {
    const before = this.#pieces;
    [this.#pieces, this.#flip, this.#lastMove, this.#check] = [pieces, flip, lastMove, check ?? ""];
    const left = [...before.keys()].filter((square) => !pieces.has(square));
    const came = [...pieces.keys()].filter((square) => pieces.get(square) !== before.get(square));
    if (left.length + came.length > 0) this.#selected = "";
    this.#draw();
    if (!this.#wasDragged && left.length === 1 && came.length === 1) this.#slide(left[0], came[0]);
  }

  /** @param {Map<string, Mark>} marks */
  mark(marks) {
    this.#marks = marks;
    this.#draw();
  }

  /** @param {string | undefined} uci */
  point(uci) {
    this.#arrows.replaceChildren();
    if (!uci) return;
    const [[x, y], [toX, toY]] = [this.#centre(uci.slice(0, 2)), this.#centre(uci.slice(2, 4))];
    const [length, angle] = [Math.hypot(toX - x, toY - y), Math.atan2(toY - y, toX - x)];
    const d = `M.3-.075H${length - 0.4}V-.23L${length - 0.04} 0 ${length - 0.4} .23V.075H.3z`;
    const transform = `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;
    this.#arrows.append(svg("path", { d, transform, "data-move": uci }));
  }

  /** @param {number} at */
  #squareAt(at) {
    return SQUARES[this.#flip ? 63 - at : at];
  }

  /** @param {string} square */
  #placeOf(square) {
    return this.#flip ? 63 - SQUARES.indexOf(square) : SQUARES.indexOf(square);
  }

  /** @param {string} square */
  #centre(square) {
    const at = this.#placeOf(square);
    return [(at & 7) + 0.5, (at >> 3) + 0.5];
  }

  #draw() {
    const targets = (this.#selected && this.handlers?.targets?.(this.#selected)) || [];
    for (const [at, cell] of this.#cells.entries()) {
      const square = this.#squareAt(at);
      const [letter, mark] = [this.#pieces.get(square), this.#marks.get(square)];
      const classes = {
        square: true,
        dark: isDark(at),
        occupied: letter,
        last: this.#lastMove.includes(square),
        check: this.#check === square,
        selected: this.#selected === square,
        target: targets.includes(square),
      };
      for (const [name, holds] of Object.entries(classes)) cell.classList.toggle(name, !!holds);
      const said = [square, letter && pieceName(letter), classes.selected && "lifted", mark?.words];
      cell.ariaLabel = said.filter(Boolean).join(", ");
      cell.title = mark?.words ?? "";
      cell.dataset.square = square;
      cell.dataset.file = at >= 56 ? square[0] : "";
      cell.dataset.rank = at % 8 === 0 ? square[1] : "";
      // A piece that stays keeps its element, and with it its slide and the finger that holds it.
      const kept = cell.dataset.piece === letter ? cell.querySelector(".piece") : null;
      cell.dataset.piece = letter ?? "";
      cell.querySelector(".mark")?.remove();
      if (!kept) refill(cell, letter && piece(letter));
      if (mark) cell.prepend(tile(mark));
    }
  }

  /**
   * @param {string} from
   * @param {string} to
   */
  #slide(from, to) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const [[x, y], [toX, toY]] = [this.#centre(from), this.#centre(to)];
    const translate = [`${100 * (x - toX)}% ${100 * (y - toY)}%`, "0 0"];
    const moved = this.#cells[this.#placeOf(to)].querySelector(".piece");
    moved?.animate({ translate }, { duration: 170, easing: "ease-out" });
  }

  /** @param {string} square */
  #select(square) {
    this.#selected = square;
    this.#draw();
  }

  /**
   * @param {string} from
   * @param {PointerEvent} event
   */
  #press(from, event) {
    this.#wasDragged = false;
    const [letter, cell] = [this.#pieces.get(from), this.#cells[this.#placeOf(from)]];
    if (!letter || this.handlers?.canLift(from) === false) return;
    drag(event, letter, {
      lift: () => {
        this.#select(from);
        cell.classList.add("lifted");
      },
      end: () => {
        cell.classList.remove("lifted");
        // As after a click, the arrow keys go on stepping through moves.
        cell.blur();
        this.#select("");
      },
      drop: (to) => {
        // The click that ends a drag comes before this timer, and is no click of its own.
        this.#wasDragged = true;
        setTimeout(() => {
          this.#wasDragged = false;
        });
        inputs.whenReady(() => {
          if (to === from) this.#choose(from);
          else if (this.#pieces.get(from) === letter) this.handlers?.drop(from, to);
        });
      },
    });
  }

  /**
   * @param {string} square
   * @param {MouseEvent} event
   */
  #click(square, event) {
    if (this.#wasDragged) return;
    // After a click, the arrow keys go on stepping through moves.
    if (event.detail > 0) this.#cells[this.#placeOf(square)].blur();
    inputs.whenReady(() => this.#choose(square));
  }

  /** @param {string} square */
  #choose(square) {
    const [from, handlers] = [this.#selected, this.handlers];
    this.#select("");
    if (!handlers || from === square) return;
    if ((from && handlers.put?.(from, square)) || handlers.click?.(square)) return;
    if (this.#pieces.has(square) && handlers.canLift(square)) this.#select(square);
  }

  /**
   * @param {number} at
   * @param {KeyboardEvent} event
   */
  #key(at, event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const step = ARROW_KEYS[event.key];
    if (step) {
      const [x, y] = [(at & 7) + step[0], (at >> 3) + step[1]];
      if (x >= 0 && x < 8) this.#cells[8 * y + x]?.focus();
    } else if (event.key === "Escape") {
      this.#select("");
    } else if (!this.handlers?.type?.(this.#squareAt(at), event.key)) {
      return;
    }
    event.preventDefault();
  }

  /**
   * Tab stops at one square only: the last that had the focus.
   * @param {number} focused
   */
  #rove(focused) {
    for (const [at, cell] of this.#cells.entries()) cell.tabIndex = at === focused ? 0 : -1;
  }
}

/** @param {Mark} mark */
function tile({ outcome, label, strength = 1 }) {
  const element = html("span", { class: `mark ${outcome}` }, html("b", {}, label));
  element.style.setProperty("--strength", `${strength}`);
  return element;
}
