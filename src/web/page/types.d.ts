// What the server sends. The Rust types of the same names are in ../explorer/.

type Side = "w" | "b";

/** For the side in question. `maybe-` says that the tables cannot tell whether the clock allows it. */
type Outcome = "win" | "maybe-win" | "cursed-win" | "draw" | "blessed-loss" | "maybe-loss" | "loss";

interface Problem {
  kind: string;
  message: string;
}

interface Verdict {
  words: string;
  outcome: Outcome;
  /** Moves to mate. */
  mate: number | null;
  /** Plies to a capture, pawn move or mate. */
  dtz: number | null;
  is_rounded: boolean;
}

interface Step {
  uci: string;
  san: string;
  number: string;
  by: Side;
  /** The position after the move. */
  fen: string;
  is_only: boolean;
}

interface LegalMove extends Step {
  verdict: Verdict | null;
}

interface PositionView {
  fen: string;
  /** Absent for too many pieces, and for castling as in Chess960. */
  ending: string | null;
  check: string | null;
  finish: string | null;
  is_zugzwang: boolean;
  verdict: Verdict | null;
  moves: LegalMove[];
  problem: Problem | null;
  lacks: Lack | null;
}

/** What solving would add: any values, the distance to mate, or that under the fifty-move rule. */
type Lack = "answer" | "dtm" | "dtm50";

interface Estimate {
  seconds: number;
  /** In bytes, as `disk` is. */
  memory: number;
  disk: number;
  command: string | null;
  may_start: boolean;
  /** Whether to start it unasked. */
  is_quick: boolean;
}

interface Offer {
  /** A sentence on how to add the distance to mate to the tables. */
  hint: string | null;
  estimate: Estimate | null;
  /** Why solving does not fit. */
  obstacle: string | null;
}

interface Job {
  number: number;
  fen: string;
  /** From 0 to 1. */
  share: number;
  /** Since it started. */
  seconds: number;
  state: "running" | "done" | "cancelled" | "failed";
  failure: string | null;
}

interface LineView {
  steps: Step[];
  note: string | null;
}

interface MapSquare {
  square: string;
  fen: string;
  verdict: Verdict;
}

interface MistakeView {
  /** Whether it changes the result, or may. */
  is_serious: boolean;
  /** Such as `$4`. */
  nag: string;
  cost: string;
  words: string;
  best: Step;
}

interface Review {
  /** For White, after the move. */
  outcome: Outcome | null;
  /** Such as `1-0`, if the move ends the game. */
  result: string | null;
  is_judged: boolean;
  mistake: MistakeView | null;
  /** How good it was, if it is no mistake and that was asked. */
  merit: string | null;
  /** Why a table that could have judged it did not. */
  problem: Problem | null;
}

interface Reviews {
  start: string;
  steps: Step[];
  /** For as many of `steps` as there was time for. */
  reviews: Review[];
}

interface TreeMove {
  /** The move before it, counted in `moves` from 1. It is absent if that is the last one listed. */
  follows?: number;
  uci: string;
  nags?: number[];
  preface?: string;
  comment?: string;
}

interface GameTree {
  start: string;
  tags: [string, string][];
  comment: string;
  moves: TreeMove[];
  /** What could not be read. */
  problems: string[];
  /** The plies of the main line before its first position with a table, or else all of them. */
  opens_at: number;
}

/** Moves for the board's position, or games. */
type Pasted = { steps: Step[] } | GameTree[];

interface EndingEntry {
  name: string;
  pieces: number;
  layers: string[];
  bytes: number;
}

interface EndingList {
  endings: EndingEntry[];
  /** By the number of pieces, the command that makes them all, in backticks and with its estimate. */
  commands: Record<number, string>;
}

interface Example {
  fen: string;
  words: string;
}

interface Histogram {
  metric: "dtm" | "dtz";
  /** Wins by depth for White and for Black, each with the winner to move. Entry 0 is depth 1. */
  wins: [number[], number[]];
}

interface EndingView {
  name: string;
  /** With White and with Black to move, from White's wins to Black's. */
  outcomes: number[][];
  histograms: Histogram[];
  longest: Example[];
  /** The one that makes it, if any does. */
  command: string | null;
}

interface Zugzwangs {
  found: Example[];
  next: number | null;
  steps: number;
}

interface Exercise {
  fen: string;
  task: "win" | "draw";
}
