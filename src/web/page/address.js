// The state of the explorer lives in the URL, so that links, reloading and Back all work.

import { Game } from "./game.js";
import { readGame, writeGame } from "./gamelink.js";

/** @typedef {"analyse" | "setup" | "map" | "play" | "train"} ModeName */
/**
 * @typedef {object} State
 * @property {Game} game
 * @property {import("./game.js").GameNode} node The move after which the board stands.
 * @property {ModeName} mode
 * @property {string} square Where the piece of the map stands.
 * @property {Side} player The user's side in a game.
 * @property {boolean} flip
 * @property {boolean} rule Whether the fifty-move rule counts.
 * @property {string} exercise Which one the board shows, in training.
 */

/** @type {ModeName[]} */
const MODES = ["analyse", "setup", "map", "play", "train"];

/** Longer moves go after the `#` with the notes, where no server limits them. */
const MAX_QUERY_MOVES = 2000;

/** @param {string | null} name */
export const modeNamed = (name) => MODES.find((mode) => mode === name) ?? "analyse";

/** @param {{search: string, hash: string}} url */
export const parameters = ({ search, hash }) => new URLSearchParams(`${search}&${hash.slice(1)}`);

/**
 * @param {URLSearchParams} query
 * @returns {State}
 */
export function readState(query) {
  const game = readGame(query);
  const mainLine = [game.root, ...game.root.sequel];
  const number = (/** @type {string} */ name) => Number.parseInt(query.get(name) ?? "", 10);
  return {
    game,
    node: game.nodes[number("at")] ?? mainLine[number("ply")] ?? mainLine[mainLine.length - 1],
    mode: modeNamed(query.get("mode")),
    square: query.get("square") ?? "",
    player: query.get("player") === "b" ? "b" : "w",
    flip: query.has("flip"),
    rule: !query.has("no-fifty-move-rule"),
    exercise: query.get("exercise") ?? "",
  };
}

/** @param {string} text */
const escaped = (text) => encodeURIComponent(text.toWellFormed());

/** @param {string} text */
const encoded = (text) => escaped(text.replaceAll(" ", "_")).replaceAll("%2F", "/");

/** @param {Partial<State> & {fen?: string}} state It needs a `game`, or a `fen` with no moves. */
export function stateUrl({ fen = "", game = new Game(fen), node = game.root, mode, ...rest }) {
  const { moves, notes } = writeGame(game);
  const movesPart = moves && `moves=${encoded(moves)}`;
  const isLong = moves.length > MAX_QUERY_MOVES;
  const query = [
    `fen=${encoded(game.fen)}`,
    !isLong && movesPart,
    node.isInMainLine
      ? node.children.length > 0 && `ply=${node.path.length}`
      : `at=${game.nodes.indexOf(node)}`,
    mode && mode !== "analyse" && `mode=${mode}`,
    rest.square && `square=${encoded(rest.square)}`,
    (mode === "play" || mode === "train") && `player=${rest.player}`,
    mode === "train" && `exercise=${escaped(rest.exercise ?? "")}`,
    rest.flip && "flip",
    rest.rule === false && "no-fifty-move-rule",
  ];
  const fragment = [isLong && movesPart, notes && `notes=${escaped(notes)}`].filter(Boolean);
  return `?${query.filter(Boolean).join("&")}${fragment.length ? "#" : ""}${fragment.join("&")}`;
}

/** @param {string} ending */
export const endingUrl = (ending) => `?ending=${encodeURIComponent(ending)}`;

/**
 * What `remember` was given on this page of the history.
 * @returns {Record<string, any>}
 */
export const remembered = () => history.state ?? {};

/**
 * Keeps something for when Back returns to this page.
 * @param {Record<string, unknown>} changes
 */
export const remember = (changes) => history.replaceState({ ...remembered(), ...changes }, "");

/**
 * Shows `url`. With `replace`, Back skips the page that was showing.
 * @param {string} url
 */
export function navigate(url, replace = false) {
  const isSame = new URL(url, location.href).href === location.href;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}
