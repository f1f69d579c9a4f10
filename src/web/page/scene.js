// One state of the explorer, and the ways to leave it.

import { navigate, stateUrl } from "./address.js";
import { Board } from "./board.js";
import { byId } from "./dom.js";
import { Game } from "./game.js";
import { inputs } from "./inputs.js";
import { notify } from "./notice.js";
import { consistent, heldRights, readFen, sideOf, writeFen } from "./placement.js";

/** @typedef {import("./address.js").State} State */
/** @typedef {import("./game.js").GameNode} GameNode */

const board = new Board(byId("board", HTMLElement));

/** @type {Scene} */
let latest;

/** The scene that the board shows, or showed last. */
export const current = () => latest;

/**
 * Where the piece on `square` stands once the board has gone from one move to another. If it is
 * taken on the way, it gives nothing.
 * @param {string} square
 * @param {GameNode} from
 * @param {GameNode} to
 */
function followed(square, from, to) {
  const [left, entered] = [from.path, to.path];
  const shared = left.filter((node, at) => node === entered[at]).length;
  let at = square;
  for (const { uci } of left.slice(shared).reverse()) {
    if (uci.slice(2, 4) === at) at = uci.slice(0, 2);
  }
  for (const { uci } of entered.slice(shared)) {
    if (uci.slice(2, 4) === at) return "";
    if (uci.slice(0, 2) === at) at = uci.slice(2, 4);
  }
  return at;
}

/** Each way to leave returns `true`. */
export class Scene {
  board = board;
  headline = byId("verdict", HTMLElement);
  /** @type {PositionView | null} Absent until it arrives, and if there is no legal position. */
  view = null;
  /** @type {Promise<unknown>} Settles when the game's moves are judged, or cannot be. */
  reviewed = Promise.resolve();
  /** @type {(() => void)[]} Called when more of them are. */
  onReview = [];

  /**
   * @param {State} state
   * @param {AbortSignal} signal Fires when the page moves on.
   */
  constructor(state, signal) {
    this.state = state;
    this.signal = signal;
    /** The moves up to the board's position. */
    this.path = state.node.path;
    const moves = this.path.map(({ uci }) => uci).join(" ");
    /** The same, as the server takes them. */
    this.query = { fen: state.game.fen, moves, rule: state.rule };
    latest = this;
    this.#link();
  }

  /** Whether the position can be drawn without asking. */
  get isKnown() {
    return !this.state.node.parent || !!this.state.node.step;
  }

  /** The position on the board, or else the last before it that is known. */
  get fen() {
    const named = this.path.findLast(({ step }) => step);
    return this.view?.fen ?? named?.step?.fen ?? this.state.game.fen;
  }

  get placement() {
    return readFen(this.fen);
  }

  get isAgainstEndbase() {
    return this.state.mode === "play" || this.state.mode === "train";
  }

  /**
   * Lets input through, starting with what has waited.
   * @param {import("./board.js").Handlers | null} handlers
   */
  accept(handlers) {
    if (this.signal.aborted) return;
    board.handlers = handlers ?? { canLift: () => false, drop() {} };
    inputs.release();
  }

  /**
   * A control may outlast its scene while an answer is awaited, so this starts from the latest.
   * @param {Partial<State>} changes
   */
  go(changes, replace = false) {
    navigate(stateUrl({ ...latest.state, ...changes }), replace);
    return true;
  }

  /**
   * Changes the address, and leaves the page as it is.
   * @param {Partial<State>} changes
   */
  amend(changes = {}) {
    Object.assign(this.state, changes);
    if (!this.signal.aborted) history.replaceState(history.state, "", stateUrl(this.state));
    this.#link();
  }

  /** The other pages lead back to this scene. An exercise is left for the analysis of its moves. */
  #link() {
    const mode = this.state.mode === "train" ? "analyse" : this.state.mode;
    byId("to-board", HTMLAnchorElement).href = stateUrl({ ...this.state, mode });
  }

  /**
   * Goes to another move of the game. The map stays with its piece, or else with that side's king.
   * @param {GameNode} node
   * @param {Partial<State>} changes
   */
  visit(node, changes = {}, replace = false) {
    const { pieces } = latest.placement;
    const { square, node: from } = latest.state;
    const mapped = pieces.get(square);
    const king = mapped && (sideOf(mapped) === "w" ? "K" : "k");
    const [home = ""] = [...pieces].find(([, letter]) => letter === king) ?? [];
    const moved = followed(square, from, node) || followed(home, from, node);
    return this.go({ game: this.state.game, node, square: moved, ...changes }, replace);
  }

  /**
   * Adds `steps` to the game, as a variation if it goes on differently, and goes to the last.
   * @param {Step[]} steps
   */
  play(steps, from = this.state.node) {
    let node = from;
    for (const step of steps) {
      const isOwn = this.isAgainstEndbase && step.by === this.state.player;
      node = this.add(node, step, isOwn ? "player" : "");
    }
    return this.visit(node);
  }

  /**
   * @param {GameNode} parent
   * @param {Step} step
   * @param {import("./game.js").Hand} hand
   */
  add(parent, step, hand) {
    const node = parent.after(step.uci);
    node.step = step;
    // The review of a player's move has its merit too.
    if (hand === "player" && node.hand !== hand) node.review = null;
    node.hand = hand || node.hand;
    // A new try in Play takes the place of an earlier one, but never of a game's own moves.
    if (hand && parent.sequel.every((other) => other.hand)) node.promote();
    return node;
  }

  /**
   * Starts afresh from `placement`.
   * @param {import("./placement.js").Placement} placement
   * @param {Partial<State>} changes
   */
  edit(placement, changes = {}) {
    const game = new Game(writeFen(placement));
    if (game.fen === writeFen(this.placement)) return true;
    const mode = this.state.mode === "train" ? "analyse" : this.state.mode;
    const { passed } = consistent(this.placement);
    this.go({ game, node: game.root, mode, ...changes });
    // It changes the result, and the board does not show it.
    const losesRight = passed !== "-" && placement.passed === "-" && this.state.game.isEmpty;
    if (losesRight) notify(`The right to take en passant on ${passed} is gone.`);
    const losesCastling = heldRights(placement).length < heldRights(this.placement).length;
    if (losesCastling && this.state.game.isEmpty) notify("A right to castle is gone.");
    return true;
  }
}
