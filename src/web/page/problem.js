// What went wrong, and what to do about it.

import { button, html } from "./dom.js";
import { capitalised } from "./words.js";

/**
 * A heading, advice, and whether another try can help.
 * @type {Record<string, [string, string, boolean]>}
 */
const ADVICE = {
  "bad-fen": ["That is not a position", "Paste another, or set one up.", false],
  "bad-request": ["That cannot be opened", "Check the address, or start from the board.", false],
  "illegal-position": ["Illegal position", "Drag the pieces to put it right.", false],
  "castling-rights": [
    "No table covers castling",
    "Play on, or take the rights away in Set up.",
    true,
  ],
  "too-many-pieces": ["Too many pieces", "Play on, or take some off the board in Set up.", false],
  "missing-table": [
    "This table is not installed",
    "If you have it on a drive, plug that in. Then try again.",
    true,
  ],
  "corrupt-table": [
    "A table is damaged",
    "Run `endbase verify` on its folder, and make or copy the file again.",
    true,
  ],
  "storage-unavailable": [
    "The tables cannot be reached",
    "Check that their drive is plugged in and mounted. `endbase status` shows what the daemon sees.",
    true,
  ],
  "no-server": ["Endbase is not running", "Start it again with `endbase web`.", true],
};

/**
 * `text` with the parts in backticks as code.
 * @param {string} text
 */
export function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
}

/**
 * @param {Problem} problem
 * @param {"h1" | "h2" | "h3"} level
 */
export function problemCard({ kind, message }, level = "h2") {
  const [heading, advice, mayPass] = ADVICE[kind] ?? ["There is no answer", "", true];
  const isOutOfTurn = message.includes("not to move is in check");
  const cure = isOutOfTurn ? "Change the side to move, or drag the pieces." : advice;
  const retry = () => dispatchEvent(new PopStateEvent("popstate"));
  return html(
    "div",
    { class: "problem", "data-kind": kind },
    html(level, {}, heading),
    message && html("p", {}, ...withCode(capitalised(message).replace(/\.?$/, "."))),
    cure && html("p", { class: "advice" }, ...withCode(cure)),
    mayPass && button("Try again", retry),
  );
}
