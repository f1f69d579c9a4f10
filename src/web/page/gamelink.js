// A game as the parameters of a link: `fen`, `moves` with variations in brackets, and `notes`.

import { Game, GameNode } from "./game.js";

/** Walter Browne against Belle, 1978. */
const FIRST_POSITION = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";

/** What stands before a move that was made in Play. */
const HANDS = { "": "", player: ".", endbase: "~" };

/**
 * @param {GameNode} root
 * @param {string} text
 * @returns {GameNode[]} The root, and the moves as the text has them.
 */
function readMoves(root, text) {
  const nodes = [root];
  /** @type {GameNode[]} */
  const outer = [];
  let last = root;
  for (const [word, sign, uci] of text.matchAll(/[()]|([.~]?)([^\s_,()]+)/g)) {
    if (word === "(") {
      outer.push(last);
      last = last.parent ?? last;
    } else if (word === ")") {
      last = outer.pop() ?? last;
    } else {
      last = last.after(uci);
      if (sign) last.hand = sign === HANDS.player ? "player" : "endbase";
      nodes.push(last);
    }
  }
  return nodes;
}

/** @param {unknown} value */
const listed = (value) => (Array.isArray(value) ? value.filter(Array.isArray) : []);

/**
 * @param {URLSearchParams} query
 * @returns {Game}
 */
export function readGame(query) {
  const game = new Game(query.get("fen")?.replaceAll("_", " ") || FIRST_POSITION);
  const nodes = readMoves(game.root, query.get("moves") ?? "");
  let notes;
  try {
    notes = JSON.parse(query.get("notes") ?? "{}");
  } catch {
    // A link that was cut short still has its moves.
  }
  game.tags = listed(notes?.tags).map(([name, value]) => [`${name}`, `${value}`]);
  for (const [at, comment, preface, ...nags] of listed(notes?.moves)) {
    const texts = { comment: `${comment ?? ""}`, preface: `${preface ?? ""}` };
    Object.assign(nodes.at(at) ?? {}, texts, { nags: nags.filter(Number.isInteger) });
  }
  return game;
}

/** @param {Game} game */
export function writeGame(game) {
  const words = game.movetext.map((it) => (it instanceof GameNode ? HANDS[it.hand] + it.uci : it));
  const noted = game.nodes.flatMap(({ comment, preface, nags }, at) =>
    comment || preface || nags.length > 0 ? [[at, comment, preface, ...nags]] : [],
  );
  const hasNotes = game.tags.length + noted.length > 0;
  return {
    fen: game.fen,
    moves: words.join(" ").replaceAll("( ", "(").replaceAll(" )", ")"),
    notes: hasNotes ? JSON.stringify({ tags: game.tags, moves: noted }) : "",
  };
}
