// Moves as a book prints them.

import { html } from "./dom.js";
import { tone } from "./feedback.js";

/** @typedef {import("./game.js").GameNode} GameNode */
/**
 * @typedef {object} Choices
 * @property {GameNode} current
 * @property {(node: GameNode) => void} visit
 * @property {(node: GameNode, best: Step) => void} improve Plays the better move for `node`.
 */

/** @type {Record<number, string>} */
const GLYPHS = { 1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!" };

/**
 * @param {Step | null} step
 * @param {boolean} isForced Black's move has a number only after a break.
 */
const moveNumber = (step, isForced) =>
  step && (isForced || step.by === "w") && html("span", { class: "number" }, step.number);

/**
 * Best play. Only the first move is a stop for Tab.
 * @param {Step[]} steps
 * @param {(plies: number) => void} choose
 */
export function lineNotation(steps, choose) {
  const items = steps.map((step, at) => {
    const attributes = {
      type: "button",
      class: "move",
      tabindex: at === 0 ? 0 : -1,
      "data-key": "Best line",
      title: step.is_only && "The only move that keeps the result",
      onclick: () => choose(at + 1),
    };
    const move = html("button", attributes, step.san, step.is_only && html("b", {}, "!"));
    return html("li", {}, moveNumber(step, at === 0), move);
  });
  return html("ol", { class: "notation", "aria-label": "Best line" }, ...items);
}

/**
 * A comment, without what programs put there for themselves, such as `[%clk 0:01:00]`.
 * @param {string} text
 */
function remark(text) {
  const words = text.replace(/\[%[^[\]]*\]/g, "").trim();
  return words && html("li", { class: "comment" }, words);
}

/**
 * @param {GameNode} node
 * @param {Choices | undefined} choices
 */
function cost(node, choices) {
  if (!node.mistake) return null;
  const { best, cost, is_serious } = node.mistake;
  const onclick = () => choices?.improve(node, best);
  const better = choices
    ? html("button", { type: "button", class: "link", tabindex: -1, onclick }, best.san)
    : best.san;
  const classes = `cost ${tone(node)} ${is_serious ? "serious" : ""}`;
  return html("li", { class: classes }, `${cost}. Best is `, better, ".");
}

/**
 * @param {GameNode} node
 * @param {Choices | undefined} choices
 */
function move(node, choices) {
  const { step, mistake, review } = node;
  const isCurrent = node === choices?.current;
  const isStop = isCurrent || node === (!choices?.current.parent && choices?.current.children[0]);
  const attributes = choices && {
    type: "button",
    tabindex: isStop ? 0 : -1,
    "data-key": isStop && "Moves played",
    "aria-current": isCurrent && "step",
    onclick: () => choices.visit(node),
  };
  const glyph = mistake
    ? GLYPHS[+mistake.nag.slice(1)]
    : node.nags.map((nag) => GLYPHS[nag]).join("");
  const classes = `move ${mistake ? tone(node) : ""} ${review?.problem ? "unchecked" : ""}`;
  const title = mistake?.words ?? (review?.problem ? "Not checked" : undefined);
  const tag = choices ? "button" : "span";
  return html(tag, { class: classes, title, ...attributes }, step?.san ?? node.uci, glyph);
}

/**
 * @param {GameNode[]} line
 * @param {Choices | undefined} choices
 * @returns {import("./dom.js").Child[]}
 */
function items(line, choices) {
  let isAfterBreak = true;
  return line.flatMap((node) => {
    const preface = remark(node.preface);
    const number = moveNumber(node.step, isAfterBreak || !!preface);
    const variations = (choices ? node.alternatives : []).map((other) => {
      const moves = items([other, ...other.sequel], choices);
      return html("li", { class: "variation" }, html("ol", {}, ...moves));
    });
    const notes = [cost(node, choices), remark(node.comment), ...variations].filter(Boolean);
    isAfterBreak = notes.length > 0;
    return [preface, html("li", {}, number, move(node, choices)), ...notes];
  });
}

/**
 * A game's moves with their marks. With `choices` they are buttons, and the variations are shown.
 * @param {GameNode[]} line
 * @param {Choices} [choices]
 */
export function gameNotation(line, choices) {
  const attributes = {
    class: "notation game",
    "aria-label": "Moves played",
    tabindex: !choices && 0,
  };
  const opening = remark(line[0]?.parent?.comment ?? "");
  return html("ol", attributes, opening, ...items(line, choices));
}
