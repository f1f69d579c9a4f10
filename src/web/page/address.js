// The state of the explorer lives in the URL, so that links, reloading and Back all work.

/** @typedef {"analyse" | "setup" | "map" | "play"} ModeName */
/**
 * @typedef {object} State
 * @property {string} fen The position before `moves`.
 * @property {string[]} moves In UCI.
 * @property {number} ply How many of `moves` the board shows.
 * @property {ModeName} mode
 * @property {string} square Where the piece of the map stands.
 * @property {Side} player The user's side in a game.
 * @property {boolean} flip
 * @property {boolean} rule Whether the fifty-move rule counts.
 */

/** Walter Browne against Belle, 1978. */
const FIRST_POSITION = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";

/** @type {ModeName[]} */
const MODES = ["analyse", "setup", "map", "play"];

/** @param {string | null} name */
export const modeNamed = (name) => MODES.find((mode) => mode === name) ?? "analyse";

/**
 * @param {URLSearchParams} query
 * @returns {State}
 */
export function readState(query) {
  const moves =
    query
      .get("moves")
      ?.split(/[\s_,]+/)
      .filter(Boolean) ?? [];
  const mode = modeNamed(query.get("mode"));
  const ply = Number.parseInt(query.get("ply") ?? "", 10);
  return {
    fen: query.get("fen")?.replaceAll("_", " ") || FIRST_POSITION,
    moves,
    ply: mode !== "play" && ply >= 0 ? Math.min(ply, moves.length) : moves.length,
    mode,
    square: query.get("square") ?? "",
    player: query.get("player") === "b" ? "b" : "w",
    flip: query.has("flip"),
    rule: !query.has("no-fifty-move-rule"),
  };
}

/** @param {string} text */
const encoded = (text) => encodeURIComponent(text.replaceAll(" ", "_")).replaceAll("%2F", "/");

/** @param {Partial<State> & {fen: string}} state */
export function stateUrl({ fen, moves = [], ply = moves.length, mode = "analyse", ...rest }) {
  const parts = [
    `fen=${encoded(fen)}`,
    moves.length > 0 && `moves=${encoded(moves.join(" "))}`,
    ply < moves.length && `ply=${ply}`,
    mode !== "analyse" && `mode=${mode}`,
    mode === "map" && rest.square && `square=${encoded(rest.square)}`,
    mode === "play" && `player=${rest.player}`,
    rest.flip && "flip",
    rest.rule === false && "no-fifty-move-rule",
  ];
  return `?${parts.filter(Boolean).join("&")}`;
}

/** @param {string} ending */
export const endingUrl = (ending) => `?ending=${encodeURIComponent(ending)}`;

/**
 * Shows `url`. With `replace`, Back skips the page that was showing.
 * @param {string} url
 */
export function navigate(url, replace = false) {
  const isSame = new URL(url, location.href).href === location.href;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}
