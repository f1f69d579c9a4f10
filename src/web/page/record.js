// The game beside the board: its result along the way, its moves, and the ways to annotate it.

import { goToMistake } from "./controls.js";
import { button, html, refill, whileBusy } from "./dom.js";
import { feedback, tally } from "./feedback.js";
import { gameNotation } from "./notation.js";
import { downloadPgn } from "./pgn.js";
import { nextMistake } from "./review.js";
import { current } from "./scene.js";
import { strip } from "./strip.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./game.js").GameNode} GameNode */

/** Milliseconds. Browsers limit how often an address may change. */
const SAVING_PAUSE = 300;
let saving = 0;

/** @param {Scene} scene */
export function downloadButton(scene) {
  const download = () => whileBusy(current().reviewed.then(() => downloadPgn(scene.state.game)));
  return button("Download PGN", download, { class: "link" });
}

/**
 * @param {GameNode} node
 * @param {() => void} changed
 */
function commentBox(node, changed) {
  const label = `Comment on this ${node.parent ? "move" : "position"}`;
  const attributes = {
    rows: 1,
    "data-key": "comment",
    "aria-label": "Comment",
    placeholder: label,
  };
  const box = html("textarea", attributes, node.comment);
  const save = () => current().amend();
  box.oninput = () => {
    node.comment = box.value;
    changed();
    clearTimeout(saving);
    saving = setTimeout(save, SAVING_PAUSE);
  };
  box.onchange = save;
  box.onkeydown = ({ key }) => void (key === "Escape" && box.blur());
  return box;
}

/** @param {Scene} scene */
function pruning(scene) {
  const { node } = scene.state;
  const { parent } = node;
  const promote = () => {
    for (const step of node.path) step.promote();
    scene.visit(node);
  };
  const remove = () => {
    node.remove();
    if (parent) scene.visit(parent);
  };
  return [
    !node.isInMainLine && button("Make main line", promote),
    parent &&
      button("Delete", remove, { title: "Delete this move and all after it. Back undoes it" }),
  ];
}

/**
 * Three parts, which draw themselves again as the review goes on.
 * @param {Scene} scene
 */
export function record(scene) {
  const { game, node } = scene.state;
  const [course, remarks] = [html("div", { class: "course" }), html("div", { class: "remarks" })];
  if (game.isEmpty) return {};
  const [moves, counts] = [html("div"), html("p", { class: "aside tally" })];
  /** @type {import("./notation.js").Choices} */
  const choices = {
    current: node,
    visit: (other) => scene.visit(other),
    improve: ({ parent }, best) => parent && scene.play([best], parent),
  };
  const drawMoves = () => {
    const list = gameNotation(game.root.sequel, choices);
    refill(moves, list);
    const marked = list.querySelector("[aria-current]");
    if (marked instanceof HTMLElement) list.scrollTop = marked.offsetTop - list.clientHeight / 2;
  };
  const draw = () => {
    const title = "Next mistake (M). With Shift, inaccuracies too";
    const jump = button("Next mistake", () => goToMistake(false), { title });
    refill(course, strip(node, choices.visit), !!nextMistake(node, true) && jump);
    refill(remarks, node.mistake && feedback(node));
    refill(counts, tally(game.root.sequel) || "Checking the moves…");
    drawMoves();
  };
  scene.onReview.push(draw);
  const section = html(
    "section",
    { class: "record" },
    html("header", {}, html("h2", {}, game.title || "Moves played"), downloadButton(scene)),
    moves,
    counts,
    html("div", { class: "annotating" }, commentBox(node, drawMoves), ...pruning(scene)),
  );
  return { course, remarks, section, draw };
}
