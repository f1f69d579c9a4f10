// The fields of a FEN, so that any board can be shown and edited. The server says what is legal.

/**
 * @typedef {object} Placement
 * @property {Map<string, string>} pieces FEN letters by square.
 * @property {Side} turn
 * @property {string} rights FEN's letters for castling, or `-`.
 * @property {string} passed The en passant square, or `-`.
 * @property {string} clock
 * @property {string} number
 */

export const FILES = "abcdefgh";

/** From a8 to h1, as FEN lists them. */
export const SQUARES = [..."87654321"].flatMap((rank) => [...FILES].map((file) => file + rank));

/**
 * @param {string} letter
 * @returns {Side}
 */
export const sideOf = (letter) => (letter === letter.toUpperCase() ? "w" : "b");

/**
 * @param {Side} side
 * @returns {Side}
 */
export const opponent = (side) => (side === "w" ? "b" : "w");

/**
 * @param {string} fen
 * @returns {Placement}
 */
export function readFen(fen) {
  const fields = fen.trim().split(/[\s_]+/);
  const [board = "", turn, rights = "-", passed = "-", clock = "0", number = "1"] = fields;
  const ranks = board.split("/").map((rank) => rank.replace(/\d/g, (run) => ".".repeat(+run)));
  const pieces = new Map();
  for (const [at, square] of SQUARES.entries()) {
    const letter = ranks[at >> 3]?.[at & 7] ?? ".";
    if (/[kqrbnp]/i.test(letter)) pieces.set(square, letter);
  }
  return { pieces, turn: turn === "b" ? "b" : "w", rights, passed, clock, number };
}

/** The letter of each right to castle, with the squares of its king and rook. */
const HOMES = { K: ["e1", "h1"], Q: ["e1", "a1"], k: ["e8", "h8"], q: ["e8", "a8"] };

/**
 * The rights to castle that the pieces allow.
 * @param {Placement} placement
 */
export function possibleRights({ pieces }) {
  const possible = Object.entries(HOMES).filter(
    ([right, homes]) =>
      homes.map((square) => pieces.get(square)).join("") === (sideOf(right) === "w" ? "KR" : "kr"),
  );
  return possible.map(([right]) => right);
}

/**
 * Those of them that it has.
 * @param {Placement} placement
 */
export const heldRights = (placement) =>
  possibleRights(placement)
    .filter((right) => placement.rights.includes(right))
    .join("");

/** @param {Placement} placement */
export function writeFen(placement) {
  const { pieces, turn, passed, clock, number } = placement;
  const letters = SQUARES.map((square) => pieces.get(square) ?? ".").join("");
  const board = letters.replace(/.{8}(?!$)/g, "$&/").replace(/\.+/g, (run) => `${run.length}`);
  return `${board} ${turn} ${heldRights(placement) || "-"} ${passed} ${clock} ${number}`;
}

/**
 * The squares on which the side to move could take en passant, had the other's pawn just passed.
 * @param {Placement} placement
 */
export function passable({ pieces, turn }) {
  const [ours, theirs, ranks] = turn === "w" ? ["P", "p", "567"] : ["p", "P", "432"];
  const [landing, passed, home] = ranks;
  const files = [...FILES].filter(
    (file, at) =>
      pieces.get(file + landing) === theirs &&
      [passed, home].every((rank) => !pieces.has(file + rank)) &&
      [FILES[at - 1], FILES[at + 1]].some((beside) => pieces.get(beside + landing) === ours),
  );
  return files.map((file) => file + passed);
}

/**
 * `placement`, which loses its en passant right only if the pieces rule it out.
 * @param {Placement} placement
 * @returns {Placement}
 */
export const consistent = (placement) =>
  passable(placement).includes(placement.passed) ? placement : { ...placement, passed: "-" };

/**
 * `placement` with a piece put on each square given, or with `null` taken off it.
 * @param {Placement} placement
 * @param {[string, string | null][]} changes
 * @returns {Placement}
 */
export function changed(placement, ...changes) {
  const pieces = new Map(placement.pieces);
  for (const [square, letter] of changes) {
    if (letter) pieces.set(square, letter);
    else pieces.delete(square);
  }
  return consistent({ ...placement, pieces });
}

/**
 * `placement` with a piece carried to another square, or with `null` off the board.
 * @param {Placement} placement
 * @param {string} from
 * @param {string | null} to
 */
export function carried(placement, from, to) {
  const lifted = changed(placement, [from, null]);
  return to ? changed(lifted, [to, placement.pieces.get(from) ?? null]) : lifted;
}
