// A game against perfect defence.

import { onRefusal } from "./api.js";
import { button, html, refill } from "./dom.js";
import { feedback } from "./feedback.js";
import { inputs } from "./inputs.js";
import { gameNotation } from "./notation.js";
import { hint, isPlayersTurn, lastOwn, playOut, startAgain, takeBack } from "./opponent.js";
import { opponent } from "./placement.js";
import { problemCard } from "./problem.js";
import { downloadButton } from "./record.js";
import { isSerious } from "./review.js";
import { current } from "./scene.js";
import { sideName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * What the user's last try cost. A move that was taken back is a later try than the one before it.
 * @param {Scene} scene
 */
function lastTry(scene) {
  const tries = scene.state.node.children.filter((node) => node.hand === "player" && node.mistake);
  const last = scene.state.node.children[0]?.hand ? tries[0] : tries.at(-1);
  const own = lastOwn(scene);
  const isOwnShown = own && (!last || isSerious(own));
  return [isOwnShown && feedback(own), last && feedback(last, "You tried this before: ")];
}

/** @param {Scene} scene */
function status(scene) {
  const { view } = scene;
  if (view?.finish) return "The game is over";
  if (!view?.verdict) return "Endbase cannot play from here";
  return isPlayersTurn(scene) ? "Your move" : "Endbase is to move";
}

/** @param {Scene} scene */
function changeSides(scene) {
  scene.go({ player: opponent(scene.state.player), flip: scene.state.player === "w" });
}

/**
 * @param {Scene} scene
 * @param {HTMLElement} panel
 */
export async function play(scene, panel) {
  const { state, path, view } = scene;
  const [remarks, advice] = [html("div", { class: "remarks", role: "status" }), html("div")];
  const [actions, moves] = [html("div", { class: "actions" }), html("div")];
  const refused = (/** @type {Problem} */ problem) => refill(advice, problemCard(problem, "h3"));
  const showHint = () =>
    hint(current()).then((move) => {
      refill(advice, html("p", { class: "feedback draw" }, "Try ", html("b", {}, move?.san), "."));
    }, onRefusal(refused));
  /** @type {(label: string, action: (scene: Scene) => void, isIdle?: boolean) => HTMLElement} */
  const control = (label, action, isIdle) =>
    button(label, () => isIdle || inputs.inTurn(() => action(current())), {
      "aria-disabled": `${!!isIdle}`,
    });
  const draw = () => {
    const isFresh = !lastOwn(scene);
    const canHint = isPlayersTurn(scene) && !!view?.verdict;
    refill(remarks, ...lastTry(scene));
    refill(
      actions,
      button("Hint", () => canHint && inputs.whenReady(showHint), {
        class: "primary",
        "aria-disabled": `${!canHint}`,
      }),
      control("Take back", takeBack, isFresh),
      control("Start again", startAgain, isFresh),
      control("Change sides", changeSides),
    );
    const list = gameNotation(path);
    refill(moves, list);
    list.scrollTop = list.scrollHeight;
  };
  const sides = html("span", { class: "aside" }, `You have ${sideName(state.player)}`);
  const heading = html("header", {}, html("h2", {}, "Moves played"), downloadButton(scene));
  // The controls are there before the panel changes, so that the focus finds its own again.
  draw();
  refill(
    panel,
    html("header", {}, html("h2", { class: "question" }, status(scene)), sides),
    remarks,
    actions,
    html("div", { role: "status", class: "advised" }, advice),
    !state.game.isEmpty && html("section", {}, heading, path.length > 0 && moves),
  );
  moves.firstElementChild?.scrollBy(0, moves.firstElementChild.scrollHeight);
  scene.onReview.push(draw);
  await playOut(scene, refused);
}
