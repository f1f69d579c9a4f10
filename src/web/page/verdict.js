// The result in plain words, above the tools.

import { endingUrl } from "./address.js";
import { button, html } from "./dom.js";
import { moveName } from "./feedback.js";
import { opponent } from "./placement.js";
import { problemCard } from "./problem.js";
import { counted, endingName, sideName } from "./words.js";

/** @param {Verdict} verdict */
export const dtzText = ({ dtz, is_rounded }) =>
  is_rounded ? `${dtz}–${(dtz ?? 0) + 1}` : `${dtz}`;

/**
 * How much choice the side to move has.
 * @param {PositionView} view
 * @param {Verdict} verdict
 */
function choice({ moves }, { outcome }) {
  const aim = { win: "win", draw: "draw" }[/** @type {string} */ (outcome)];
  if (!aim || moves.length < 2 || moves.some((move) => !move.verdict)) return "";
  /** @type {Outcome[]} */
  const keeping = aim === "win" ? ["win"] : ["draw", "blessed-loss"];
  const good = moves.filter(({ verdict }) => verdict && keeping.includes(verdict.outcome)).length;
  if (moves.some(({ verdict }) => verdict?.outcome.startsWith("maybe"))) return "";
  if (good === moves.length) return `Every move keeps the ${aim}.`;
  const some = good === 1 ? "Only 1" : good;
  return `${some} of ${moves.length} moves ${good === 1 ? "keeps" : "keep"} the ${aim}.`;
}

/** @param {Verdict} verdict */
function progress(verdict) {
  if (!verdict.dtz) return "";
  const plies = verdict.is_rounded
    ? `${dtzText(verdict)} plies`
    : counted(verdict.dtz, "ply", "plies");
  return `A capture, pawn move or mate can be forced in ${plies} (DTZ).`;
}

/**
 * For the part of a game that comes before its tables.
 * @param {import("./game.js").GameNode} first The first move after which a table answers.
 * @param {() => void} go
 */
export function earlyCard(first, go) {
  return html(
    "div",
    { class: "summary" },
    html("h1", {}, "Not in the tables yet"),
    html("p", { class: "details" }, button(`Go to ${moveName(first)}`, go, { class: "link" })),
  );
}

/**
 * @param {PositionView} view
 * @param {Side} turn
 * @param {boolean} isPlaying A player is not told how many moves are good.
 */
export function verdictCard(view, turn, isPlaying) {
  const { verdict, finish, problem, ending } = view;
  if (!ending || (!verdict && !finish)) return problem && problemCard(problem, "h1");
  const outcome = finish && !view.check ? "draw" : (verdict?.outcome ?? "draw");
  const winner = outcome.endsWith("win") ? turn : opponent(turn);
  const isDecided = /^(maybe-)?(win|loss)$/.test(outcome) && !finish?.startsWith("Draw");
  const [words, aside] = (finish?.replace(/\.$/, "") ?? verdict?.words ?? "").split(/ \(|\)$/);
  const details = [
    aside && `${aside[0].toUpperCase()}${aside.slice(1)}.`,
    !finish && view.is_zugzwang && "Mutual zugzwang: whoever is to move would rather pass.",
    !finish && verdict && !isPlaying && choice(view, verdict),
  ];
  const distance = !finish && verdict && html("span", { class: "wide" }, ` ${progress(verdict)}`);
  const name = endingName(ending);
  return html(
    "div",
    { class: "summary" },
    html("i", { class: `disc ${isDecided ? sideName(winner).toLowerCase() : "half"}` }),
    html(
      "p",
      { class: "eyebrow" },
      ending === "KvK" ? name : html("a", { href: endingUrl(ending) }, name),
      !finish && html("span", { class: "wide" }, ` · ${sideName(turn)} to move`),
    ),
    html("h1", {}, words),
    html("p", { class: "details" }, details.filter(Boolean).join(" "), distance),
  );
}
