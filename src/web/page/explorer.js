// The page with the board. It draws the state in the URL, and each control changes that URL.

import { modeNamed, navigate, stateUrl } from "./address.js";
import { analyse, knownLine } from "./analyse.js";
import { ask, onRefusal } from "./api.js";
import { Board } from "./board.js";
import { byId, refill } from "./dom.js";
import { entryForm } from "./entry.js";
import { map } from "./map.js";
import { readFen, writeFen } from "./placement.js";
import { play } from "./play.js";
import { problemCard } from "./problem.js";
import { setup } from "./setup.js";
import { verdictCard } from "./verdict.js";

/** @typedef {import("./address.js").State} State */
/** @typedef {import("./placement.js").Placement} Placement */

const MODES = { analyse, setup, map, play };
const board = new Board(byId("board", HTMLElement));
const tabs = byId("modes", HTMLElement).querySelectorAll("button");
const control = (/** @type {string} */ id) => byId(id, HTMLButtonElement);

/** @type {{fen: string, trail: Step[]}} Moves whose positions can be drawn without asking. */
let foreseen = { fen: "", trail: [] };

/** One state of the explorer, and the ways to leave it. Each way returns `true`. */
export class Scene {
  board = board;
  /** @type {PositionView | null} Absent until it arrives, and if there is no legal position. */
  view = null;

  /**
   * @param {State} state
   * @param {AbortSignal} signal Fires when the page moves on.
   */
  constructor(state, signal) {
    this.state = state;
    this.signal = signal;
    const { fen, moves, ply, rule } = state;
    /** The game up to the board's position, as the server takes it. */
    this.query = { fen, moves: moves.slice(0, ply).join(" "), rule };
    const trail = foreseen.fen === fen ? foreseen.trail.slice(0, ply) : [];
    this.isForeseen = trail.map((step) => step.uci).join(" ") === this.query.moves;
    /** The position on the board. */
    this.fen = (this.isForeseen && trail.at(-1)?.fen) || fen;
  }

  get placement() {
    return readFen(this.fen);
  }

  /** @param {Partial<State>} changes */
  go(changes, replace = false) {
    navigate(stateUrl({ ...this.state, ...changes }), replace);
    return true;
  }

  /** @param {Step[]} steps */
  play(steps, replace = false) {
    const { fen, moves, ply } = this.state;
    const played = [...moves.slice(0, ply), ...steps.map((step) => step.uci)];
    const followsGame = played.every((uci, at) => uci === moves[at]);
    if (!followsGame) foreseen = { fen, trail: [...foreseen.trail.slice(0, ply), ...steps] };
    return this.go({ moves: followsGame ? moves : played, ply: played.length }, replace);
  }

  /**
   * Starts afresh from `placement`.
   * @param {Placement} placement
   * @param {Partial<State>} changes
   */
  edit(placement, changes = {}) {
    return this.go({ fen: writeFen(placement), moves: [], ply: 0, ...changes });
  }

  /** The move that Next plays when the game has none. */
  get bestStep() {
    const best = this.view?.verdict && !this.view.problem ? this.view.moves[0] : undefined;
    return knownLine(this.fen, this.state.rule)?.steps[0] ?? best;
  }
}

/** @type {Scene} */
let scene;
const entry = entryForm(() => scene);

function draw() {
  const { state, placement, view } = scene;
  const { mode, ply, moves, flip } = state;
  board.show(placement.pieces, { flip, lastMove: moves[ply - 1], check: view?.check });
  for (const tab of tabs) tab.ariaPressed = `${tab.value === mode}`;
  for (const side of "wb") control(`turn-${side}`).ariaPressed = `${placement.turn === side}`;
  // A disabled button would drop the focus.
  control("first").ariaDisabled = control("previous").ariaDisabled =
    `${ply === 0 || mode === "play"}`;
  const isAtEnd = ply === moves.length && !!view && !scene.bestStep;
  control("next").ariaDisabled = `${isAtEnd || mode === "play"}`;
  entry.show();
}

/**
 * @param {State} state
 * @param {AbortSignal} signal
 */
export async function showExplorer(state, signal) {
  const verdict = byId("verdict", HTMLElement);
  const shown = new Scene(state, signal);
  scene = shown;
  board.handlers = null;
  board.mark(new Map());
  board.point(undefined);
  if (shown.isForeseen) draw();
  const query = { ...shown.query, moves: state.moves.join(" "), ply: state.ply };
  await ask("position", query, { signal }).then(
    (view) => {
      [shown.view, shown.fen] = [view, view.fen];
      foreseen = { fen: state.fen, trail: view.trail };
      refill(verdict, verdictCard(view, shown.placement.turn, state.mode === "play"));
    },
    onRefusal((problem) => refill(verdict, problemCard(problem, "h1"))),
  );
  if (signal.aborted) return;
  document.title = `${verdict.querySelector("h1")?.textContent} · Endbase`;
  draw();
  await MODES[state.mode](shown, byId("panel", HTMLElement));
}

/** @param {number} ply */
function stepTo(ply) {
  const { mode, moves } = scene.state;
  if (mode === "play" || ply < 0 || ply === scene.state.ply) return;
  const best = scene.bestStep;
  if (ply <= moves.length) scene.go({ ply });
  else if (best) scene.play([best]);
}

control("first").onclick = () => stepTo(0);
control("previous").onclick = () => stepTo(scene.state.ply - 1);
control("next").onclick = () => stepTo(scene.state.ply + 1);
control("flip").onclick = () => scene.go({ flip: !scene.state.flip }, true);

for (const turn of /** @type {const} */ (["w", "b"])) {
  control(`turn-${turn}`).onclick = () =>
    scene.placement.turn === turn || scene.edit({ ...scene.placement, turn, passed: "-" });
}

for (const tab of tabs) {
  tab.onclick = () => {
    const { placement, state } = scene;
    const [mode, player] = [modeNamed(tab.value), placement.turn];
    if (mode !== "play") scene.go({ mode });
    else if (state.mode !== mode) scene.edit(placement, { mode, player, flip: player === "b" });
  };
}

/** @type {Record<string, string>} */
const SHORTCUTS = { ArrowLeft: "previous", ArrowRight: "next", Home: "first", f: "flip" };

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea");
  const isTaken = event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey;
  const isHidden = byId("explorer", HTMLElement).hidden || document.querySelector("dialog[open]");
  if (isTyping || isTaken || isHidden || !SHORTCUTS[event.key]) return;
  event.preventDefault();
  control(SHORTCUTS[event.key]).click();
});
