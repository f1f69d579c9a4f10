// The game under review, every move ranked, and the best line.

import { ask, onRefusal, routeUrl } from "./api.js";
import { html, refill } from "./dom.js";
import { legalMoves } from "./moving.js";
import { lineNotation } from "./notation.js";
import { notify } from "./notice.js";
import { carried } from "./placement.js";
import { problemCard } from "./problem.js";
import { rankedMoves } from "./ranking.js";
import { record } from "./record.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @type {{from: Scene, line: LineView} | null} The last line that was fetched. */
let known = null;

/** What has been solved since may give a better line. */
export function forgetLine() {
  known = null;
}

/**
 * The best line from the scene's position, if the game has followed the last one there. A line
 * takes a while to find, and stepping along it should not.
 * @param {Scene} scene
 * @returns {LineView | null}
 */
function knownLine({ state, path }) {
  if (!known || known.from.state.rule !== state.rule) return null;
  const { steps, note } = known.line;
  const start = [state.game.root, ...path].indexOf(known.from.state.node);
  const since = path.slice(start);
  const isOnLine = start >= 0 && since.every(({ uci }, at) => uci === steps[at]?.uci);
  const isRest = since.length < steps.length && !note;
  return isOnLine && (since.length === 0 || isRest)
    ? { steps: steps.slice(since.length), note }
    : null;
}

/**
 * The move that Next plays when the game has none.
 * @param {Scene} scene
 */
export function bestStep(scene) {
  const { view } = scene;
  if (view?.finish) return undefined;
  return knownLine(scene)?.steps[0] ?? (view?.verdict && !view.problem ? view.moves[0] : undefined);
}

/**
 * A drag that is no move sets the piece down there, unless that would put a game aside.
 * @param {Scene} scene
 * @returns {import("./board.js").Handlers}
 */
function handlers(scene) {
  const legal = legalMoves(scene);
  return {
    ...legal,
    canLift: () => true,
    drop(from, to) {
      if (legal.put(from, to)) return;
      if (scene.state.game.isEmpty) scene.edit(carried(scene.placement, from, to));
      else if (scene.view) notify("That is not a legal move. Set up moves pieces freely.");
    },
  };
}

/**
 * @param {Scene} scene
 * @param {LineView | null} line
 */
function lineText(scene, line) {
  const { steps = [], note } = line ?? {};
  return [
    steps.length > 0
      ? lineNotation(steps, (plies) => scene.play(steps.slice(0, plies)))
      : html("p", { class: "aside" }, line ? "There is nothing left to play for." : "Looking…"),
    note && html("p", { class: "aside" }, note),
  ];
}

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export async function analyse(scene, panel) {
  const { board, signal } = scene;
  const { moves = [], verdict, problem, finish } = scene.view ?? {};
  let line = knownLine(scene);
  const rest = () => signal.aborted || board.point(line?.steps[0]?.uci);
  const hasLine = !!verdict && !problem && !finish;
  const best = html("div", {}, ...lineText(scene, line));
  const download = { href: routeUrl("pgn", scene.query), download: "best-line.pgn" };
  const heading = html(
    "header",
    {},
    html("h2", {}, "Best line"),
    html("a", download, "Download line"),
  );
  const game = record(scene);
  refill(
    panel,
    game.course,
    game.remarks,
    game.section,
    verdict && problem && problemCard(problem),
    hasLine && html("section", { class: "best" }, heading, best),
    moves.length > 0 && html("div", { class: "ranking" }, ...rankedMoves(scene, moves, rest)),
  );
  game.draw?.();
  rest();
  scene.accept(handlers(scene));
  if (!hasLine || line) return;
  await ask("line", scene.query, { signal }).then(
    (found) => {
      line = found;
      known = { from: scene, line };
      refill(best, ...lineText(scene, line));
      rest();
    },
    onRefusal((refused) => refill(best, problemCard(refused, "h3"))),
  );
}
