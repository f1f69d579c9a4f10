// A game as a tree of moves. A node's first child is the main line, and the rest are variations.

/** @typedef {"" | "player" | "endbase"} Hand Who made a move in Play. */

export class GameNode {
  /** @type {GameNode[]} */
  children = [];
  /** @type {Hand} */
  hand = "";
  /** @type {number[]} The user's own, such as 1 for `!`. */
  nags = [];
  /** The comment before the move. */
  preface = "";
  comment = "";
  /** @type {Step | null} Absent until the server has named the move. */
  step = null;
  /** @type {Review | null} Absent until the server has judged it. */
  review = null;

  /**
   * @param {GameNode | null} parent
   * @param {string} uci
   */
  constructor(parent, uci) {
    this.parent = parent;
    this.uci = uci;
  }

  /**
   * The child for `uci`, which becomes the last variation if it is new.
   * @param {string} uci
   */
  after(uci) {
    const child = this.children.find((other) => other.uci === uci) ?? new GameNode(this, uci);
    if (!this.children.includes(child)) this.children.push(child);
    return child;
  }

  /** The moves from the start up to this one. */
  get path() {
    const path = [];
    for (let /** @type {GameNode} */ node = this; node.parent; node = node.parent) path.push(node);
    return path.reverse();
  }

  /** The main line after this move. */
  get sequel() {
    const sequel = [];
    for (let node = this.children[0]; node; node = node.children[0]) sequel.push(node);
    return sequel;
  }

  /** The variations that are written after this move. */
  get alternatives() {
    return this.parent?.children[0] === this ? this.parent.children.slice(1) : [];
  }

  get isInMainLine() {
    return this.path.every((node) => node.parent?.children[0] === node);
  }

  /** Endbase's own moves may prefer a natural defence to the longest, and are never marked. */
  get mistake() {
    return (this.hand !== "endbase" && this.review?.mistake) || null;
  }

  /** Puts this move before its alternatives. */
  promote() {
    this.remove();
    this.parent?.children.unshift(this);
  }

  remove() {
    if (this.parent) this.parent.children = this.parent.children.filter((other) => other !== this);
  }
}

/**
 * The line that starts with `first`, with its variations in brackets, in the order of PGN.
 * @param {GameNode | undefined} first
 * @returns {Generator<GameNode | "(" | ")">}
 */
function* written(first) {
  for (const node of first ? [first, ...first.sequel] : []) {
    yield node;
    for (const other of node.alternatives) {
      yield "(";
      yield* written(other);
      yield ")";
    }
  }
}

export class Game {
  root = new GameNode(null, "");
  /** @type {[string, string][]} Those of the PGN that it came from. */
  tags = [];

  /** @param {string} fen The position before the first move. */
  constructor(fen) {
    this.fen = fen;
    /** The same as the server writes it, once it has. A link may leave fields out. */
    this.fullFen = fen;
  }

  /** @param {GameTree} tree */
  static from({ start, tags, comment, moves }) {
    const game = new Game(start);
    [game.tags, game.root.comment] = [tags, comment];
    const nodes = [game.root];
    for (const {
      follows = nodes.length - 1,
      uci,
      nags = [],
      preface = "",
      comment = "",
    } of moves) {
      const node = nodes[follows].after(uci);
      // A variation may repeat the move that it stands beside.
      node.nags = [...new Set([...node.nags, ...nags])];
      node.preface = `${node.preface} ${preface}`.trim();
      node.comment = `${node.comment} ${comment}`.trim();
      nodes.push(node);
    }
    return game;
  }

  get movetext() {
    return [...written(this.root.children[0])];
  }

  /** The root, and then every move. A link names a node by its place here. */
  get nodes() {
    return [this.root, ...this.movetext.filter((item) => item instanceof GameNode)];
  }

  get isEmpty() {
    return this.root.children.length === 0 && !this.root.comment;
  }

  /** @param {string} wanted */
  tag(wanted) {
    const value = this.tags.find(([name]) => name === wanted)?.[1] ?? "";
    return /^[?.*-]*$/.test(value) ? "" : value;
  }

  /** Such as `Browne – Belle`, or nothing. */
  get title() {
    const players = [this.tag("White"), this.tag("Black")].filter(Boolean);
    return players.join(" – ") || this.tag("Event");
  }

  /**
   * If this game has all the moves of `other`, it gives its own node for each of the other's.
   * @param {Game} other
   */
  covering(other) {
    if (this.fen !== other.fen || `${this.tags}` !== `${other.tags}`) return null;
    /** @type {Map<GameNode | null, GameNode>} */
    const twins = new Map([[other.root, this.root]]);
    for (const node of other.nodes.slice(1)) {
      const twin = twins.get(node.parent)?.children.find(({ uci }) => uci === node.uci);
      if (!twin) return null;
      twins.set(node, twin);
    }
    return twins;
  }
}
