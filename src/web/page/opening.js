// Opening what the user types, pastes or drops.

import { navigate, parameters, stateUrl } from "./address.js";
import { ask, Refusal } from "./api.js";
import { Game } from "./game.js";
import { listGames, openingNode } from "./games.js";
import { notify } from "./notice.js";
import { current } from "./scene.js";

/** The part of an illegal position's text that can still be shown and put right. */
const FEN = /(?:[1-8kqrbnp]{1,8}\/){7}[1-8kqrbnp]{1,8}(?:[ _]+[wb](?: \S+ \S+ \d+ \d+)?)?/i;

/** The server takes no more. */
const MAX_BYTES = 1 << 20;

/**
 * What follows the path in a link to an explorer, this one or another.
 * @param {string} text
 */
function explorerLink(text) {
  const [, start, rest] = text.match(/^<?([^\s?]*)(\?[^\s>]+)>?$/) ?? [];
  if (!rest) return null;
  const query = parameters(new URL(rest, location.href));
  const hasGame = ["moves", "mode", "notes", "flip", "no-fifty-move-rule"].some((name) =>
    query.has(name),
  );
  return start.includes(location.host) || (query.has("fen") && hasGame) ? rest : null;
}

/**
 * @param {Game} game
 * @param {import("./game.js").GameNode} node
 */
function showGame(game, node) {
  const { flip, rule, mode } = current()?.state ?? {};
  const staysInMode = game.isEmpty && (mode === "setup" || mode === "map");
  navigate(stateUrl({ game, node, flip, rule, mode: staysInMode ? mode : "analyse" }));
}

/**
 * Opens a link, a position or games. With a `scene`, the text may also be moves to play in it.
 * @param {string} text
 * @param {{scene?: import("./scene.js").Scene, name?: string}} source
 */
export async function openText(text, { scene, name = "Pasted games" }) {
  const link = explorerLink(text.trim());
  if (link) return navigate(link);
  const isOver = scene?.view?.finish && scene.isAgainstEndbase;
  const query = { fen: scene && !isOver ? scene.fen : "" };
  const games = await ask("open", query, { method: "POST", body: text }).catch((error) => {
    const isIllegal = error instanceof Refusal && error.kind === "illegal-position";
    const start = isIllegal && text.match(FEN)?.[0];
    if (!start) throw error;
    const game = new Game(start.replaceAll("_", " "));
    showGame(game, game.root);
    return [];
  });
  if ("steps" in games) return void scene?.play(games.steps);
  if (games.length > 1) listGames(name, games);
  if (games.length !== 1) return;
  const game = Game.from(games[0]);
  showGame(game, openingNode(game, games[0]));
  if (games[0].problems.length > 0) notify(`Not all was read. ${games[0].problems.join(" ")}`);
}

/**
 * PGN's standard says Latin-1, and most programs write UTF-8. A byte order mark overrules both.
 * @param {File} file
 * @returns {Promise<string>}
 */
async function textOf(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    const reader = new FileReader();
    reader.readAsText(new Blob([bytes]), "latin1");
    await new Promise((resolve) => reader.addEventListener("loadend", resolve));
    return `${reader.result}`;
  }
}

/** @param {File[]} files */
export async function openFiles(files) {
  /** @param {string} message */
  const refuse = (message) => Promise.reject(new Refusal({ kind: "bad-request", message }));
  const name = files.map((file) => file.name).join(", ");
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MAX_BYTES) {
    return refuse(`${name} has more than 1 MiB. \`endbase annotate\` takes files of any size.`);
  }
  const texts = await Promise.all(files.map(textOf)).catch(() => refuse(`${name} cannot be read.`));
  await openText(texts.join("\n\n"), { name });
}
