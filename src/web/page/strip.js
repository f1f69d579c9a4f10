// The result along a game, as a strip.

import { html } from "./dom.js";
import { moveName } from "./feedback.js";
import { isSerious } from "./review.js";

/** @typedef {import("./game.js").GameNode} GameNode */

/** @type {Record<Outcome | "unknown", [string, string]>} A shade and a name for White's outcome. */
const LOOKS = {
  win: ["white", "White wins"],
  "maybe-win": ["white spoiled", "White may win"],
  "cursed-win": ["white spoiled", "Draw by the clock"],
  draw: ["drawn", "Draw"],
  "blessed-loss": ["black spoiled", "Draw by the clock"],
  "maybe-loss": ["black spoiled", "Black may win"],
  loss: ["black", "Black wins"],
  unknown: ["unchecked", "No table"],
};

/**
 * It begins where the line enters the tables.
 * @param {GameNode} current
 * @param {(node: GameNode) => void} visit
 */
export function strip(current, visit) {
  const line = [...current.path, ...current.sequel].filter(({ review }) => review);
  const first = line.findIndex(({ review }) => review?.outcome);
  if (first < 0) return null;
  const shown = line.slice(first);
  /** @type {{outcome: Outcome | "unknown", nodes: GameNode[]}[]} */
  const runs = [];
  for (const node of shown) {
    const outcome = node.review?.outcome ?? "unknown";
    if (runs.at(-1)?.outcome !== outcome) runs.push({ outcome, nodes: [] });
    runs.at(-1)?.nodes.push(node);
  }
  const parts = runs.map(({ outcome, nodes }) => {
    const [shade, name] = LOOKS[outcome];
    const cells = nodes.map((node) => {
      const marks = [node === current && "current", isSerious(node) && "serious"].filter(Boolean);
      return html("i", {
        class: marks.join(" "),
        title: moveName(node),
        onclick: () => visit(node),
      });
    });
    const part = html("div", { class: `share ${shade}` }, ...cells, html("span", {}, name));
    part.style.flexGrow = `${nodes.length}`;
    return part;
  });
  const told = runs.map(({ outcome, nodes }) => `${LOOKS[outcome][1]} after ${moveName(nodes[0])}`);
  return html("div", { class: "strip", role: "img", "aria-label": told.join(". ") }, ...parts);
}
