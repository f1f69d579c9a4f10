// Every move ranked, and the best line.

import { ask, onRefusal, routeUrl } from "./api.js";
import { html, refill } from "./dom.js";
import { legalMoves, notation } from "./moving.js";
import { carried } from "./placement.js";
import { problemCard } from "./problem.js";
import { dtzText } from "./verdict.js";

/** @typedef {import("./explorer.js").Scene} Scene */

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

/** @type {{fen: string, rule: boolean, line: LineView} | null} The last line that was fetched. */
let known = null;

/**
 * The best line from the scene's position, if it lies on the last one. A line takes a while to
 * find, and stepping along it should not.
 * @param {string} fen
 * @param {boolean} rule
 * @returns {LineView | null}
 */
export function knownLine(fen, rule) {
  if (known?.rule !== rule) return null;
  const { steps, note } = known.line;
  const at = [known.fen, ...steps.map((step) => step.fen)].indexOf(fen);
  const isRest = at > 0 && at < steps.length && !note;
  return at === 0 || isRest ? { steps: steps.slice(at), note } : null;
}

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
  const attributes = {
    type: "button",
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
    html("b", {}, move.san),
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
function rankedMoves(scene, moves, rest) {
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

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export async function analyse(scene, panel) {
  const { view, state, board, placement } = scene;
  const legal = legalMoves(scene);
  board.handlers = {
    ...legal,
    canLift: () => true,
    drop: (from, to) => legal.put(from, to) || scene.edit(carried(placement, from, to)),
  };
  if (!view) {
    refill(panel, html("p", { class: "aside" }, "Moves are listed once the position is legal."));
    return;
  }
  const { fen, trail, moves, verdict, problem, finish } = view;
  let line = knownLine(fen, state.rule);
  const rest = () => scene.signal.aborted || board.point(line?.steps[0]?.uci);
  const lineText = () => [
    line?.steps.length
      ? notation(line.steps, {
          name: "Best line",
          choose: (plies) => scene.play(line?.steps.slice(0, plies) ?? []),
        })
      : html("p", { class: "aside" }, line ? "There is nothing left to play for." : "Looking…"),
    line?.note && html("p", { class: "aside" }, line.note),
  ];
  const hasLine = !!verdict && !problem && !finish;
  const best = html("div", {}, ...lineText());
  const download = { href: routeUrl("pgn", scene.query), download: "endbase.pgn" };
  const pgn = () => html("a", download, "Download PGN");
  const choose = (/** @type {number} */ ply) => scene.go({ ply });
  const played = notation(trail, { name: "Moves played", current: state.ply, choose });
  refill(
    panel,
    trail.length > 0 &&
      html(
        "section",
        {},
        html("header", {}, html("h2", {}, "Moves played"), !hasLine && pgn()),
        played,
      ),
    hasLine && html("section", {}, html("header", {}, html("h2", {}, "Best line"), pgn()), best),
    verdict && problem && problemCard(problem),
    ...rankedMoves(scene, moves, rest),
  );
  const current = played.querySelector("[aria-current]");
  if (current instanceof HTMLElement)
    played.scrollTop = current.offsetTop - played.clientHeight / 2;
  rest();
  if (!hasLine || line) return;
  await ask("line", { fen, rule: state.rule }, { signal: scene.signal }).then(
    (found) => {
      line = found;
      known = { fen, rule: state.rule, line };
      refill(best, ...lineText());
      rest();
    },
    onRefusal((refused) => refill(best, problemCard(refused, "h3"))),
  );
}
