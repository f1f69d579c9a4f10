// A game as PGN, with its marks, variations and comments. It needs no server.

import { html } from "./dom.js";
import { GameNode } from "./game.js";

/** @typedef {import("./game.js").Game} Game */

const COLUMNS = 79;
const USUAL_START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/** @param {string} text */
function commentWords(text) {
  // No comment can hold a closing brace.
  const safe = text.replaceAll("{", "(").replaceAll("}", ")").trim();
  // A line that starts with % or [ means something else to a reader, so none breaks before them.
  return safe ? `{${safe.replace(/\s+/g, " ")}}`.split(/ (?![%[])/) : [];
}

/** @param {Game} game */
function moveWords(game) {
  const words = commentWords(game.root.comment);
  let needsNumber = true;
  for (const node of game.movetext) {
    if (!(node instanceof GameNode)) {
      words.push(node);
      needsNumber = true;
      continue;
    }
    const { step, mistake, nags } = node;
    const isAssessed = nags.some((nag) => nag >= 1 && nag <= 6);
    const glyphs = [!isAssessed && mistake?.nag, ...nags.map((nag) => `$${nag}`)];
    const number = (needsNumber || node.preface || step?.by === "w") && step?.number;
    const move = [number, step?.san ?? node.uci, ...glyphs];
    const notes = [mistake ? `Endbase: ${mistake.words}` : "", node.comment].flatMap(commentWords);
    words.push(...commentWords(node.preface), move.filter(Boolean).join(" "), ...notes);
    needsNumber = notes.length > 0;
  }
  return words;
}

/**
 * Who made the moves of `side` in Play.
 * @param {GameNode[]} line
 * @param {Side} side
 */
function playerName(line, side) {
  const hands = line.filter(({ step }) => step?.by === side).map(({ hand }) => hand);
  const names = [hands.includes("player") && "Player", hands.includes("endbase") && "Endbase"];
  return names.filter(Boolean).join(" and ") || "?";
}

/** @param {Game} game */
function tagsOf(game) {
  const line = game.root.sequel;
  const tags = new Map([
    ["Event", line.some(({ hand }) => hand) ? "Against the tables" : "?"],
    ["Site", "?"],
    ["Date", "????.??.??"],
    ["Round", "-"],
    ["White", playerName(line, "w")],
    ["Black", playerName(line, "b")],
    ["Result", "*"],
    ...game.tags,
  ]);
  const stated = game.tag("Result").match(/^(1-0|0-1|1\/2-1\/2)$/)?.[0];
  tags.set("Result", stated ?? line.at(-1)?.review?.result ?? "*");
  if (game.fullFen !== USUAL_START) tags.set("FEN", game.fullFen).set("SetUp", "1");
  return tags;
}

/** @param {Game} game */
function writePgn(game) {
  const tags = tagsOf(game);
  const header = [...tags].map(([name, value]) => {
    const quoted = value.replace(/["\\]/g, "\\$&").replace(/\s/g, " ");
    return `[${name.replace(/[^\w-]/g, "_")} "${quoted}"]`;
  });
  const lines = [""];
  let previous = "(";
  for (const word of [...moveWords(game), tags.get("Result") ?? "*"]) {
    const gap = previous === "(" || word === ")" ? "" : " ";
    if (`${lines.at(-1)}${gap}${word}`.length > COLUMNS) lines.push(word);
    else lines[lines.length - 1] += gap + word;
    previous = word;
  }
  return `${header.join("\n")}\n\n${lines.filter(Boolean).join("\n")}\n`;
}

/** @param {Game} game */
export function downloadPgn(game) {
  const href = URL.createObjectURL(new Blob([writePgn(game)], { type: "application/x-chess-pgn" }));
  html("a", { href, download: "endbase.pgn" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
