// Every legal move, by its result.

import { html } from "./dom.js";
import { dtzText } from "./verdict.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @type {Record<Outcome | "unknown", string>} */
const HEADINGS = {
  win: "Winning",
  "maybe-win": "Winning, if the fifty-move rule allows",
  "cursed-win": "Winning, but for the fifty-move rule",
  draw: "Drawing",
  "blessed-loss": "Saved by the fifty-move rule",
  "maybe-loss": "Losing, unless the fifty-move rule saves it",
  loss: "Losing",
  unknown: "Legal moves",
};

/**
 * @param {Scene} scene
 * @param {LegalMove} move
 * @param {number} rank
 * @param {() => void} rest Puts the arrow back.
 */
function moveButton(scene, move, rank, rest) {
  const { verdict } = move;
  const point = () => scene.board.point(move.uci);
  const mate = verdict?.outcome.endsWith("win") ? "mate in" : "mated in";
  const place = scene.state.node.children.findIndex(({ uci }) => uci === move.uci);
  const attributes = {
    type: "button",
    class: place === 0 && "played",
    "data-key": `move ${rank}`,
    title: verdict?.words,
    onclick: () => scene.play([move]),
    onpointerenter: point,
    onfocus: point,
    onpointerleave: rest,
    onblur: rest,
  };
  const row = html(
    "button",
    attributes,
    html("b", {}, move.san, place >= 0 && html("em", {}, place === 0 ? "played" : "tried")),
    !!verdict?.mate && html("span", {}, `${mate} ${verdict.mate}`),
    !!verdict?.dtz && html("small", {}, `DTZ ${dtzText(verdict)}`),
  );
  return html("li", {}, row);
}

/**
 * @param {Scene} scene
 * @param {LegalMove[]} moves
 * @param {() => void} rest
 */
export function rankedMoves(scene, moves, rest) {
  return Object.entries(HEADINGS).map(([outcome, heading]) => {
    const group = moves.filter(({ verdict }) => (verdict?.outcome ?? "unknown") === outcome);
    const rows = group.map((move) => moveButton(scene, move, moves.indexOf(move), rest));
    return (
      group.length > 0 &&
      html(
        "section",
        { class: `group ${outcome}` },
        html("h2", {}, heading, html("span", { class: "count" }, `${group.length}`)),
        html("ol", { class: "moves" }, ...rows),
      )
    );
  });
}
