// The games of a file with their mistakes, and those that were put aside.

import { navigate, stateUrl } from "./address.js";
import { onRefusal } from "./api.js";
import { button, byId, html, refill } from "./dom.js";
import { moveName, tally } from "./feedback.js";
import { Game } from "./game.js";
import { diagram } from "./pieces.js";
import { problemCard } from "./problem.js";
import { isSerious, review } from "./review.js";
import { current } from "./scene.js";
import { emptyShelf, shelved } from "./shelf.js";
import { store, stored } from "./storage.js";
import { counted } from "./words.js";

/** @typedef {{name: string, entries: {tree: GameTree, game: Game}[], rule?: boolean}} GameFile */

/** @type {GameFile | null} Its games keep their reviews for when the user comes back. */
let opened = null;

/**
 * @param {string} name
 * @param {GameTree[]} trees
 */
export function listGames(name, trees) {
  // If the browser has no room for this file, it must not come back with the last one.
  store("file", null);
  store("file", { name, trees });
  opened = null;
  navigate("?games");
}

/** @returns {GameFile} */
function openedFile() {
  const { name, trees } = stored("file", { name: "", trees: /** @type {GameTree[]} */ ([]) });
  opened ??= { name, entries: trees.map((tree) => ({ tree, game: Game.from(tree) })) };
  return opened;
}

/**
 * The first position of a game that has a table, or else its last.
 * @param {Game} game
 * @param {GameTree} tree
 */
export const openingNode = (game, tree) => game.root.sequel[tree.opens_at - 1] ?? game.root;

/**
 * @param {GameFile["entries"][number]} entry
 * @param {number} at
 * @param {boolean} rule
 */
function row({ game, tree }, at, rule) {
  const line = game.root.sequel;
  const link = (/** @type {import("./game.js").GameNode} */ node) => stateUrl({ game, node, rule });
  const facts = ["Event", "Date", "Result"].map((name) => game.tag(name));
  const mistakes = line.filter(isSerious).map((node) => {
    const name = html("a", { href: link(node) }, moveName(node));
    return html("li", {}, name, ` ${node.mistake?.cost}. Best is ${node.mistake?.best.san}.`);
  });
  const title = `${at + 1}. ${game.title || "Game"}`;
  return [
    html("h3", {}, tree.start ? html("a", { href: link(openingNode(game, tree)) }, title) : title),
    html("p", { class: "aside" }, facts.filter((it) => it && it !== game.title).join(" · ")),
    line.length > 0 && html("p", {}, tally(line) || "Checking the moves…"),
    mistakes.length > 0 && html("ul", { class: "mistakes" }, ...mistakes),
    ...tree.problems.map((problem) => html("p", { class: "refusal" }, problem)),
  ];
}

/**
 * @param {HTMLElement} card
 * @param {GameFile} file
 * @param {AbortSignal} signal
 */
async function listFile(card, file, signal) {
  const { name, entries } = file;
  const rule = current()?.state.rule ?? true;
  for (const node of entries.flatMap(({ game }) => game.root.sequel)) {
    if (file.rule !== rule || node.review?.problem) node.review = null;
  }
  file.rule = rule;
  const rows = entries.map((entry, at) => html("li", {}, ...row(entry, at, rule)));
  const count = html("span", { class: "aside" }, counted(entries.length, "game"));
  const close = button("Close", () => listGames("", []), { class: "link" });
  const header = html("header", {}, html("h2", {}, name), count, close);
  refill(card, header, html("ol", { class: "games" }, ...rows));
  try {
    for (const [at, entry] of entries.entries()) {
      const line = entry.game.root.sequel;
      if (line.every((node) => node.review)) continue;
      await review(entry.game, line, { rule, signal });
      refill(rows[at], ...row(entry, at, rule));
    }
  } catch (error) {
    onRefusal((problem) => header.after(problemCard(problem, "h3")))(error);
  }
}

function shelfCard() {
  const links = shelved().map((state) => {
    const { fen, title, nodes } = state.game;
    const words = [title, counted(nodes.length - 1, "ply", "plies")].filter(Boolean).join("\n");
    return Object.assign(diagram({ fen, words }), { href: stateUrl(state) });
  });
  const clear = () => {
    emptyShelf();
    navigate("?games");
  };
  return (
    links.length > 0 &&
    html(
      "section",
      { class: "card" },
      html("header", {}, html("h2", {}, "Put aside"), button("Clear", clear, { class: "link" })),
      html("p", { class: "aside" }, "This browser keeps the last games that left the board."),
      html("div", { class: "gallery" }, ...links),
    )
  );
}

/**
 * @param {HTMLElement} article
 * @param {URLSearchParams} _
 * @param {AbortSignal} signal
 */
export async function showGames(article, _, signal) {
  document.title = "Games · Endbase";
  const [file, card] = [openedFile(), html("section", { class: "card" })];
  const invitation =
    "Open a PGN file, or drop one on any page, to see the mistakes in its endgames.";
  refill(
    article,
    html(
      "header",
      { class: "title" },
      html("div", {}, html("h1", {}, "Games"), html("p", { class: "aside" }, invitation)),
      button("Open a PGN file", () => byId("file", HTMLElement).click(), { class: "primary" }),
    ),
    html("div", { class: "stack" }, file.entries.length > 0 && card, shelfCard()),
  );
  await listFile(card, file, signal);
}
