// The buttons around the board, the tabs, and their keys.

import { modeNamed } from "./address.js";
import { bestStep } from "./analyse.js";
import { byId } from "./dom.js";
import { inputs } from "./inputs.js";
import { nextMistake } from "./review.js";
import { current } from "./scene.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./game.js").GameNode} GameNode */

const tabs = byId("modes", HTMLElement).querySelectorAll("button");
const control = (/** @type {string} */ id) => byId(id, HTMLButtonElement);

/** @param {Scene} scene */
export function showControls(scene) {
  const { mode, node } = scene.state;
  for (const tab of tabs) tab.ariaPressed = `${tab.value === mode}`;
  for (const side of "wb") control(`turn-${side}`).ariaPressed = `${scene.placement.turn === side}`;
  const isAtEnd = node.children.length === 0;
  const isIdle = {
    first: !node.parent,
    previous: !node.parent,
    next: isAtEnd && !!scene.view && !bestStep(scene),
    last: isAtEnd,
  };
  // A disabled button would drop the focus.
  for (const [id, idle] of Object.entries(isIdle)) {
    control(id).ariaDisabled = `${idle || scene.isAgainstEndbase}`;
  }
}

/** @param {(node: GameNode) => GameNode | null | undefined} choose */
function stepTo(choose) {
  const scene = current();
  const node = choose(scene.state.node);
  if (node && node !== scene.state.node && !scene.isAgainstEndbase) scene.visit(node);
}

/** Goes on along the game or, at its end, along the best line. */
function stepOn() {
  const scene = current();
  const best = bestStep(scene);
  if (scene.state.node.children.length > 0) stepTo((node) => node.children[0]);
  else if (best && !scene.isAgainstEndbase) scene.play([best]);
}

/**
 * @param {GameNode} node
 * @param {number} by
 */
const beside = (node, by) => node.parent?.children[node.parent.children.indexOf(node) + by];

/** @param {Parameters<typeof stepTo>[0]} choose */
const stepping = (choose) => () => inputs.inTurn(() => stepTo(choose));

/** @param {boolean} withAll */
export function goToMistake(withAll) {
  const { state, reviewed } = current();
  const go = () => stepTo((node) => nextMistake(node, withAll));
  if (state.game.nodes.every((node) => node.review || !node.parent)) inputs.inTurn(go);
  else inputs.whenReady(() => reviewed.then(() => current().reviewed).then(go));
}

const ACTIONS = {
  first: stepping(() => current().state.game.root),
  previous: stepping((node) => node.parent),
  next: () => inputs[current().state.node.children.length > 0 ? "inTurn" : "whenReady"](stepOn),
  last: stepping((node) => node.sequel.at(-1)),
  flip: () => inputs.inTurn(() => current().go({ flip: !current().state.flip }, true)),
};
for (const [id, action] of Object.entries(ACTIONS)) control(id).onclick = action;

/**
 * Runs `action` as soon as the board's position is known.
 * @param {(scene: Scene) => unknown} action
 */
const onPosition = (action) =>
  inputs[current().isKnown ? "inTurn" : "whenReady"](() => action(current()));

for (const turn of /** @type {const} */ (["w", "b"])) {
  control(`turn-${turn}`).onclick = () =>
    onPosition(
      (scene) =>
        scene.placement.turn === turn || scene.edit({ ...scene.placement, turn, passed: "-" }),
    );
}

for (const tab of tabs) {
  tab.onclick = () =>
    onPosition((scene) => {
      const [mode, { node }] = [modeNamed(tab.value), scene.state];
      if (mode === scene.state.mode) return;
      if (mode !== "play") return scene.go({ mode });
      // A game that was left goes on with the same sides, and the board the same way up.
      const player = (node.hand === "player" && node.step?.by) || scene.placement.turn;
      return scene.go({ mode, player, flip: node.hand ? scene.state.flip : player === "b" });
    });
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  ArrowLeft: ACTIONS.previous,
  ArrowRight: ACTIONS.next,
  ArrowUp: stepping((node) => beside(node, -1)),
  ArrowDown: stepping((node) => beside(node, 1)),
  Home: ACTIONS.first,
  End: ACTIONS.last,
  f: ACTIONS.flip,
  m: () => goToMistake(false),
  M: () => goToMistake(true),
};

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("textarea, [type=number]");
  const isTaken = event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey;
  const isHidden = byId("explorer", HTMLElement).hidden || document.querySelector("dialog[open]");
  if (isTyping || isTaken || isHidden || !SHORTCUTS[event.key]) return;
  const hasVariations = (current().state.node.parent?.children.length ?? 0) > 1;
  // Elsewhere these two scroll.
  if (/^Arrow(Up|Down)$/.test(event.key) && !hasVariations) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});
