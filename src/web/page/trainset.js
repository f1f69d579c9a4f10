// Sets of exercises as links hold them, and the progress that the browser keeps.
//
// A link holds the positions themselves, so it gives the same set on any server.

import { stateUrl } from "./address.js";
import { readFen } from "./placement.js";
import { store, stored } from "./storage.js";
import { sideName } from "./words.js";

/** @typedef {"solved" | "missed"} Mark */

/** The chapters that a Lichess study can have. */
const MAX_SET = 64;
/** The oldest solved exercises are forgotten past this many. */
const MAX_SOLVED = 2000;
const CODE = /^((?:[1-8kqrbnpKQRBNP]{1,8}-){7}[1-8kqrbnpKQRBNP]{1,8})_([wb])_(win|draw)$/;

/** @param {Exercise} exercise */
const codeOf = ({ fen, task }) =>
  [...fen.replaceAll("/", "-").split(" ").slice(0, 2), task].join("_");

/**
 * @param {string} code
 * @returns {Exercise[]} One, or none if it cannot be read.
 */
function read(code) {
  const [, board, turn, task] = code.match(CODE) ?? [];
  const fen = `${board?.replaceAll("-", "/")} ${turn} - - 0 1`;
  return board ? [{ fen, task: task === "win" ? "win" : "draw" }] : [];
}

/** @param {Exercise[]} set */
const writeSet = (set) => set.map(codeOf).join(".");

/**
 * It is empty if any part cannot be read, as when a mail program has cut the link.
 * @param {string} text
 */
export function readSet(text) {
  const codes = text.replace(/\.$/, "").split(".");
  const set = codes.flatMap(read);
  return set.length === codes.length && set.length <= MAX_SET ? set : [];
}

/** @param {Exercise[]} set */
export const setUrl = (set) => `?train&set=${writeSet(set)}`;

/**
 * @param {Exercise[]} set
 * @param {number} at
 */
export function exerciseUrl(set, at) {
  const { fen } = set[at];
  const player = readFen(fen).turn;
  const exercise = `${at + 1}.${writeSet(set)}`;
  return stateUrl({ fen, mode: "train", player, flip: player === "b", exercise });
}

/** @param {string} text What `exerciseUrl` gave the explorer to keep. */
export function readPlace(text) {
  const [, number = "", codes = ""] = text.match(/^(\d+)\.(.*)/) ?? [];
  return { set: readSet(codes), at: +number - 1 };
}

/** @param {Exercise} exercise */
export const prompt = ({ fen, task }) => `${sideName(readFen(fen).turn)} to play and ${task}`;

/** @param {Mark} mark */
function codesWith(mark) {
  const codes = stored(`train-${mark}`, /** @type {unknown} */ ([]));
  return Array.isArray(codes) ? codes.map(String) : [];
}

/**
 * @param {Exercise} exercise
 * @returns {Mark | undefined}
 */
export const markOf = (exercise) =>
  /** @type {const} */ (["missed", "solved"]).find((it) =>
    codesWith(it).includes(codeOf(exercise)),
  );

/**
 * @param {Exercise} exercise
 * @param {Mark} mark
 */
export function setMark(exercise, mark) {
  const code = codeOf(exercise);
  for (const list of /** @type {const} */ (["missed", "solved"])) {
    const codes = codesWith(list).filter((other) => other !== code);
    if (list === mark) codes.push(code);
    store(`train-${list}`, list === "solved" ? codes.slice(-MAX_SOLVED) : codes);
  }
}

/** Those to meet again, with the longest waiting first. */
export const missed = () => codesWith("missed").flatMap(read);

export const solvedCount = () => codesWith("solved").length;

/**
 * The first exercise after `at` that is not solved. It goes round, so a missed one comes again.
 * @param {Exercise[]} set
 */
export function nextOpen(set, at = -1) {
  const places = set.map((_, step) => (at + 1 + step) % set.length);
  return places.find((place) => markOf(set[place]) !== "solved");
}
