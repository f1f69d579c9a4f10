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
  ending: string;
  check: string | null;
  finish: string | null;
  is_zugzwang: boolean;
  trail: Step[];
  verdict: Verdict | null;
  moves: LegalMove[];
  problem: Problem | null;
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
  changes_result: boolean;
  words: string;
}

interface Opened {
  fen: string;
  moves: string[];
}

interface EndingEntry {
  name: string;
  pieces: number;
  layers: string[];
  bytes: number;
}

interface EndingList {
  endings: EndingEntry[];
  /** What follows `endbase generate ENDING` to put a table where this server finds it. */
  destination: string;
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
  destination: string;
}

interface Zugzwangs {
  found: Example[];
  next: number | null;
  steps: number;
}
