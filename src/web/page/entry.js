// The form under the board: a FEN, PGN or move, the clock and the fifty-move rule.

import { ask, onRefusal } from "./api.js";
import { byId, refill } from "./dom.js";
import { withCode } from "./problem.js";
import { capitalised } from "./words.js";

/** @typedef {import("./explorer.js").Scene} Scene */

/** The part of an illegal position's text that can still be shown and put right. */
const BOARD_AND_TURN = /(?:[1-8kqrbnp]+\/){7}[1-8kqrbnp]+[ _]+[wb]/i;

/** @param {() => Scene} current */
export function entryForm(current) {
  const [form, refusal] = [byId("entry", HTMLFormElement), byId("refusal", HTMLElement)];
  const text = byId("text", HTMLTextAreaElement);
  const [clock, rule] = [byId("clock", HTMLInputElement), byId("rule", HTMLInputElement)];

  /** @param {string} body */
  function open(body) {
    const scene = current();
    const { state, signal } = scene;
    const typed = scene.view?.finish && state.mode === "play" ? "" : scene.fen;
    return ask("open", { fen: typed }, { method: "POST", body, signal }).then(
      ({ fen, moves }) => {
        const move = fen === "" && scene.view?.moves.find(({ uci }) => uci === moves[0]);
        const mode = state.mode === "play" ? "analyse" : state.mode;
        if (move) scene.play([move]);
        else scene.go({ fen, moves, ply: 0, mode });
      },
      onRefusal(({ kind, message }) => {
        const fen = kind === "illegal-position" && body.match(BOARD_AND_TURN)?.[0];
        const words = kind === "no-server" ? "start `endbase web` again" : message;
        if (fen) scene.go({ fen, moves: [], ply: 0 });
        else refill(refusal, ...withCode(capitalised(words)));
      }),
    );
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    open(text.value);
  };
  text.onfocus = () => text.select();
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    open(text.value);
  };
  addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text");
    const replacesAll = text.selectionEnd - text.selectionStart === text.value.length;
    const isEditing = event.target === clock || (event.target === text && !replacesAll);
    if (!pasted || isEditing || !form.checkVisibility()) return;
    event.preventDefault();
    text.value = pasted;
    open(pasted);
  });
  clock.onchange = () => {
    const scene = current();
    if (clock.reportValidity()) scene.edit({ ...scene.placement, clock: `${+clock.value}` });
  };
  clock.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    clock.dispatchEvent(new Event("change"));
  };
  rule.onchange = () => current().go({ rule: rule.checked });

  /** What `show` last wrote. A second drawing of one position must not wipe what is being typed. */
  let written = "";
  return {
    show() {
      const { fen, placement, state } = current();
      rule.checked = state.rule;
      const key = `${location.search} ${fen}`;
      if (key === written) return;
      written = key;
      [text.value, clock.value] = [fen, placement.clock];
      if (document.activeElement === text) text.select();
      refill(refusal);
    },
  };
}
