// An exercise on the board. It stops at the first move that gives the result away.

import { navigate } from "./address.js";
import { onRefusal } from "./api.js";
import { button, html, refill } from "./dom.js";
import { feedback } from "./feedback.js";
import { inputs } from "./inputs.js";
import { gameNotation } from "./notation.js";
import { hint, isPlayersTurn, lastOwn, playOut, takeBack } from "./opponent.js";
import { readFen, sideOf } from "./placement.js";
import { problemCard } from "./problem.js";
import { isSerious } from "./review.js";
import { current } from "./scene.js";
import { exerciseUrl, markOf, nextOpen, prompt, readPlace, setMark, setUrl } from "./trainset.js";
import { counted, sideName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {"open" | "failed" | "done"} Standing */

/** A draw counts as held after this many moves. */
const MOVES_TO_HOLD = 10;

/** @type {WeakSet<import("./game.js").Game>} The tries in which a hint was taken. */
const helped = new WeakSet();

/** @param {Scene} scene */
const ownMoves = ({ path, state }) => path.filter(({ step }) => step?.by === state.player);

/**
 * Whether the user has won material or promoted, and only a queen's or rook's mate is left.
 * @param {Scene} scene
 */
function isElementary({ placement, state }) {
  const letters = (/** @type {Map<string, string>} */ pieces) => [...pieces.values()].sort();
  const now = letters(placement.pieces);
  const theirs = now.filter((letter) => sideOf(letter) !== state.player);
  const hasChanged = `${now}` !== `${letters(readFen(state.game.fen).pieces)}`;
  return hasChanged && theirs.length === 1 && /[qr]/i.test(now.join(""));
}

/**
 * @param {Scene} scene
 * @param {Exercise} exercise
 * @returns {Standing}
 */
function standing(scene, { task }) {
  const { view, placement, state } = scene;
  const own = ownMoves(scene);
  if (own.some(isSerious)) return "failed";
  if (own.length === 0 || !own.every(({ review }) => review?.is_judged)) return "open";
  if (view?.finish) {
    const isDraw = view.finish.startsWith("Draw");
    return (isDraw ? task === "draw" : placement.turn !== state.player) ? "done" : "failed";
  }
  if (task === "draw") return own.length >= MOVES_TO_HOLD ? "done" : "open";
  const isWon = isPlayersTurn(scene) && view?.verdict?.outcome === "win" && isElementary(scene);
  return isWon ? "done" : "open";
}

/**
 * What the last wrong try here cost. It does not name the right move.
 * @param {Scene} scene
 */
function lastMistake(scene) {
  const { node } = scene.state;
  const tried = ownMoves(scene).find(isSerious) ?? node.children.find(isSerious);
  const name = html("b", {}, tried?.step?.san);
  return tried && html("p", { class: "feedback loss" }, name, ` ${tried.mistake?.cost}.`);
}

/**
 * @param {Scene} scene
 * @param {Exercise} exercise
 * @param {Standing} stands
 * @param {boolean} isClean
 */
function headline(scene, exercise, stands, isClean) {
  const isWin = exercise.task === "win";
  const left = counted(MOVES_TO_HOLD - ownMoves(scene).length, "move");
  const won = isWin ? "Only an elementary mate is left." : "You have held the draw.";
  const again = isClean ? "" : " You will meet this one again.";
  return {
    open: [prompt(exercise), isWin ? "Play it out." : `Hold the draw for ${left}.`],
    failed: [isWin ? "The win is gone" : "That loses", "Take the move back, and try another."],
    done: [isClean ? "Solved" : "Finished", `${scene.view?.finish ?? won}${again}`],
  }[stands];
}

/**
 * A link to each exercise, which shows how it went.
 * @param {Exercise[]} set
 * @param {number} at
 */
function places(set, at) {
  const items = set.map((exercise, place) => {
    const mark = markOf(exercise);
    const attributes = {
      href: exerciseUrl(set, place),
      class: mark,
      "aria-label": `Exercise ${place + 1}${mark ? `, ${mark}` : ""}`,
      "aria-current": place === at && "step",
    };
    const sign = { solved: "✓", missed: "✗", open: `${place + 1}` }[mark ?? "open"];
    return html("li", {}, html("a", attributes, sign));
  });
  return html("ol", { class: "places", "aria-label": "The set" }, ...items);
}

/**
 * @param {Standing} stands
 * @param {() => void} showHint
 * @param {() => void} next
 */
function actions(stands, showHint, next) {
  /** @type {(label: string, action: () => unknown, isFirst?: boolean) => HTMLElement} */
  const control = (label, action, isFirst) =>
    button(label, () => inputs.whenReady(action), { class: isFirst && "primary" });
  return html(
    "div",
    { class: "actions" },
    stands === "failed" && control("Try again", () => takeBack(current()), true),
    stands === "open" && control("Hint", showHint),
    control(stands === "open" ? "Skip" : "Next", next, stands === "done"),
    stands !== "open" && control("Analyse", () => current().go({ mode: "analyse" })),
  );
}

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export async function train(scene, panel) {
  const { state, view, signal } = scene;
  const { set, at } = readPlace(state.exercise);
  const exercise = set[at];
  const isOther = !state.node.parent && view?.verdict && view.verdict.outcome !== exercise?.task;
  if (exercise?.fen !== state.game.fen || isOther) return void scene.go({ mode: "analyse" }, true);
  await scene.reviewed;
  if (signal.aborted) return;

  const stands = standing(scene, exercise);
  const hasSlipped = state.game.nodes.some((node) => node.hand === "player" && isSerious(node));
  const isClean = stands !== "failed" && !hasSlipped && !helped.has(state.game);
  if (!isClean || stands === "done") setMark(exercise, isClean ? "solved" : "missed");
  const [heading, details] = headline(scene, exercise, stands, isClean);
  const place = html("a", { href: setUrl(set) }, `Exercise ${at + 1} of ${set.length}`);
  const summary = html(
    "div",
    { class: "summary" },
    html("i", { class: `disc ${sideName(state.player).toLowerCase()}` }),
    html("p", { class: "eyebrow" }, place),
    html("h1", {}, heading),
    html("p", { class: "details" }, details),
  );
  // Otherwise it says why the tables do not answer.
  if (view?.verdict) refill(scene.headline, summary);
  document.title = `Exercise ${at + 1} · Endbase`;

  const advice = html("div", { role: "status", class: "advised" });
  const refused = (/** @type {Problem} */ problem) => refill(advice, problemCard(problem, "h3"));
  const showHint = () =>
    hint(current()).then((move) => {
      helped.add(state.game);
      setMark(exercise, "missed");
      refill(advice, html("p", { class: "feedback draw" }, "Try ", html("b", {}, move?.san), "."));
    }, onRefusal(refused));
  const next = () => {
    const open = nextOpen(set, at);
    const isStuck = open === undefined || (open === at && stands === "open");
    navigate(isStuck ? setUrl(set) : exerciseUrl(set, open));
  };
  const own = lastOwn(scene);
  const praise = own && !own.mistake && feedback(own);
  refill(
    panel,
    html("div", { class: "remarks", role: "status" }, lastMistake(scene) ?? praise),
    actions(stands, showHint, next),
    advice,
    places(set, at),
    scene.path.length > 0 && stands !== "failed" && gameNotation(scene.path),
  );
  if (own?.review?.problem) refused(own.review.problem);
  if (stands === "open") await playOut(scene, refused);
}
