// The page with the board. It draws the state in the URL, and each control changes that URL.

import { readState } from "./address.js";
import { analyse } from "./analyse.js";
import { ask, onRefusal } from "./api.js";
import { showControls } from "./controls.js";
import { byId, refill } from "./dom.js";
import { showEntry } from "./entry.js";
import { inputs } from "./inputs.js";
import { kept, withdrawOffer } from "./keeping.js";
import { map } from "./map.js";
import { notify } from "./notice.js";
import { play } from "./play.js";
import { problemCard } from "./problem.js";
import { review } from "./review.js";
import { current, Scene } from "./scene.js";
import { setup } from "./setup.js";
import { offerSolving } from "./solving.js";
import { train } from "./trainboard.js";
import { earlyCard, verdictCard } from "./verdict.js";

/** @typedef {"step" | "history" | "page"} Arrival How the user came to an address. */

const MODES = { analyse, setup, map, play, train };
const panel = byId("panel", HTMLElement);

/** @param {Scene} scene */
function draw(scene) {
  const { state, placement, view } = scene;
  const lastMove = scene.isKnown || view ? state.node.uci : "";
  scene.board.show(placement.pieces, { flip: state.flip, lastMove, check: view?.check });
  showControls(scene);
  showEntry(scene);
}

/** @param {Scene} scene */
function drawVerdict(scene) {
  const { view, state, headline } = scene;
  if (!view || (state.mode === "train" && view.verdict)) return;
  const isEarly = /^(missing-table|too-many-pieces|castling-rights)$/.test(`${view.problem?.kind}`);
  const hasStarted = scene.path.some((node) => node.review?.outcome);
  const first = state.node.sequel.find((node) => node.review?.outcome);
  refill(
    headline,
    first && isEarly && !hasStarted && !view.verdict
      ? earlyCard(first, () => scene.visit(first))
      : verdictCard(view, scene.placement.turn, scene.isAgainstEndbase),
  );
}

/** @param {Scene} scene */
function startReview(scene) {
  const { state, signal } = scene;
  const onProgress = () => {
    if (!scene.view?.verdict) drawVerdict(scene);
    for (const listener of scene.onReview) listener();
  };
  const wanted = [state.node, ...state.game.nodes];
  // The position's own request reports a fault on the way to it.
  const report = onRefusal(({ message }) => scene.view && message && notify(message));
  return review(state.game, wanted, { rule: state.rule, signal, onProgress }).catch(report);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @param {Arrival} arrival
 */
export async function showExplorer(query, signal, arrival) {
  const before = current()?.state;
  const state = kept(readState(query), before, arrival === "history");
  if (arrival === "page") withdrawOffer();
  for (const node of state.game.nodes) {
    // A table that was missing or out of reach may be there by now.
    const isRetried = node.review?.problem && state.node === before?.node;
    if (isRetried || state.rule !== before?.rule) node.review = null;
  }
  const scene = new Scene(state, signal);
  if (arrival === "history") scene.amend();
  inputs.hold();
  scene.board.handlers = null;
  scene.board.mark(new Map());
  scene.board.point(undefined);
  byId("explorer", HTMLElement).dataset.mode = state.mode;

  // Setting up needs no answer, so it keeps pace with the user however slow the server is.
  const isEarly = scene.isKnown && state.mode === "setup";
  if (scene.isKnown) draw(scene);
  if (isEarly) setup(scene, panel);
  const answered = ask("position", scene.query, { signal });
  scene.reviewed = startReview(scene);
  await answered.then(
    (view) => {
      scene.view = view;
      if (!state.node.parent) state.game.fullFen = view.fen;
      drawVerdict(scene);
    },
    onRefusal((problem) => refill(scene.headline, problemCard(problem, "h1"))),
  );
  if (signal.aborted) return;
  draw(scene);
  const shown = isEarly || MODES[state.mode](scene, panel);
  document.title = `${scene.headline.querySelector("h1")?.textContent} · Endbase`;
  const offered = offerSolving(scene);
  await shown;
  if (!scene.board.handlers) scene.accept(null);
  await Promise.all([scene.reviewed, offered]);
}
