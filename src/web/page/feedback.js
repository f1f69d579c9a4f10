// What the review says about moves, in words.

import { html } from "./dom.js";
import { isSerious } from "./review.js";
import { counted, sideName } from "./words.js";

/** @typedef {import("./game.js").GameNode} GameNode */

/**
 * Such as `49. Rh4`.
 * @param {GameNode} node
 */
export const moveName = ({ step, uci }) => (step ? `${step.number} ${step.san}` : uci);

/** @param {GameNode} node */
export const tone = (node) => (isSerious(node) ? "loss" : node.mistake ? "cursed-win" : "win");

/**
 * What a move cost, or how good it was. There is nothing to say of one that was not judged.
 * @param {GameNode} node
 */
export function feedback(node, lead = "") {
  const words = node.mistake?.words ?? node.review?.merit;
  const name = html("b", {}, node.step?.san);
  return words ? html("p", { class: `feedback ${tone(node)}` }, lead, name, ` ${words}`) : null;
}

/**
 * Each side's mistakes in `line`, and how much of it could not be judged.
 * @param {GameNode[]} line
 */
export function tally(line) {
  if (line.some((node) => !node.review)) return "";
  const judged = line.filter(({ review }) => review?.is_judged);
  const unchecked = line.filter(({ review }) => review?.problem).length;
  const sides = /** @type {const} */ (["w", "b"]).map((side) => {
    const own = judged.filter(({ step }) => step?.by === side);
    const serious = own.filter(isSerious).length;
    const slight = own.filter((node) => node.mistake).length - serious;
    const counts = [
      serious > 0 ? counted(serious, "mistake") : "no mistake",
      slight > 0 && counted(slight, "inaccuracy", "inaccuracies"),
    ];
    return own.length > 0 && `${sideName(side)}: ${counts.filter(Boolean).join(", ")}.`;
  });
  const rest = unchecked > 0 && `The tables could not check ${counted(unchecked, "move")}.`;
  return [...sides, rest].filter(Boolean).join(" ") || "No move is within reach of the tables.";
}
