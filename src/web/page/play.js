// A game against perfect defence.

import { ask, onRefusal, routeUrl } from "./api.js";
import { button, html, refill } from "./dom.js";
import { legalMoves, notation } from "./moving.js";
import { opponent } from "./placement.js";
import { problemCard } from "./problem.js";
import { sideName } from "./words.js";

/** @typedef {import("./explorer.js").Scene} Scene */

/** Milliseconds before the reply, so that the eye can tell the two moves apart. */
const PAUSE = 350;

/**
 * What the player's move, the one at `at`, cost.
 * @param {Scene} scene
 * @param {Step[]} trail
 * @param {number} at
 */
async function feedback({ state, signal }, trail, at) {
  const query = { fen: trail[at - 1]?.fen ?? state.fen, moves: trail[at].uci, rule: state.rule };
  const mistake = await ask("judgement", query, { signal });
  const tone = mistake ? (mistake.changes_result ? "loss" : "cursed-win") : "win";
  const words = mistake?.words ?? "is as good as any move.";
  return html("p", { class: `feedback ${tone}` }, html("b", {}, trail[at].san), ` ${words}`);
}

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export async function play(scene, panel) {
  const { view, state, board, signal, placement } = scene;
  if (!view || (!view.verdict && !view.finish)) {
    refill(panel, html("p", { class: "aside" }, "A game needs a position that has a verdict."));
    return;
  }
  const { trail, finish } = view;
  const isOurTurn = placement.turn === state.player && !finish;
  const lastOurs = trail.findLastIndex((step) => step.by === state.player);
  board.handlers = isOurTurn ? legalMoves(scene) : null;

  const remarks = html("div", { class: "remarks", role: "status" });
  const refused = onRefusal((problem) => refill(remarks, problemCard(problem, "h3")));
  const best = () => ask("best", scene.query, { signal });
  const hint = () =>
    best().then((move) => {
      board.point(move?.uci);
      refill(remarks, html("p", { class: "feedback draw" }, "Try ", html("b", {}, move?.san), "."));
    }, refused);
  /** @param {number} ply */
  const rewind = (ply) => scene.go({ moves: state.moves.slice(0, ply), ply });
  const swap = () => scene.go({ player: opponent(state.player), flip: state.player === "w" });
  const status = finish ? "The game is over" : isOurTurn ? "Your move" : "Endbase is to move";
  const pgn = routeUrl("pgn", { ...scene.query, player: state.player });
  const played = notation(trail, { name: "Moves played" });
  refill(
    panel,
    html("h2", { class: "question" }, status),
    html("p", { class: "aside" }, `You have ${sideName(state.player)}, against perfect play.`),
    html(
      "div",
      { class: "actions" },
      button("Hint", hint, { class: "primary", disabled: !isOurTurn }),
      button("Take back", () => rewind(lastOurs), { disabled: lastOurs < 0 }),
      button("Start again", () => rewind(0), { disabled: lastOurs < 0 }),
      button("Change sides", swap),
    ),
    remarks,
    trail.length > 0 &&
      html(
        "section",
        {},
        html(
          "header",
          {},
          html("h2", {}, "Moves played"),
          html("a", { href: pgn, download: "endbase.pgn" }, "Download PGN"),
        ),
        played,
      ),
  );
  played.scrollTop = played.scrollHeight;

  const judged = lastOurs < 0 ? null : feedback(scene, trail, lastOurs);
  const shown = judged?.then(
    (remark) => remarks.hasChildNodes() || remarks.append(remark),
    refused,
  );
  if (!isOurTurn && !finish) {
    const pause = new Promise((resolve) => setTimeout(resolve, PAUSE));
    // The reply replaces the page in the history, so that Back takes both moves back.
    await Promise.all([best(), pause]).then(
      ([move]) => move && !signal.aborted && scene.play([move], true),
      refused,
    );
  }
  await shown;
}
