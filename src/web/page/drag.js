// Carrying a piece with a mouse, pen or finger.

import { html } from "./dom.js";
import { piece } from "./pieces.js";

/** A press that moves fewer pixels than this is a click. */
const SLACK = 5;

/**
 * Follows the pointer of `press`. If it moves, `drop` gets the square under it when it is let go,
 * or `null` off the board.
 * @param {PointerEvent} press
 * @param {string} letter
 * @param {{lift?: () => void, drop: (square: string | null) => void, end?: () => void}} on
 */
export function drag(press, letter, on) {
  if (press.button !== 0 || !press.isPrimary) return;
  const ghost = html("div", { class: "ghost" }, piece(letter));
  ghost.style.width = `${document.querySelector(".square")?.clientWidth}px`;
  const listening = new AbortController();

  /** @param {PointerEvent} event */
  const follow = ({ clientX, clientY }) => {
    if (!ghost.isConnected) {
      if (Math.hypot(clientX - press.clientX, clientY - press.clientY) < SLACK) return;
      document.body.append(ghost);
      on.lift?.();
    }
    ghost.style.translate = `calc(${clientX}px - 50%) calc(${clientY}px - 50%)`;
  };

  /** @param {PointerEvent} event */
  const finish = ({ type, clientX, clientY }) => {
    listening.abort();
    if (!ghost.isConnected) return;
    ghost.remove();
    on.end?.();
    if (type !== "pointerup") return;
    const under = document.elementFromPoint(clientX, clientY)?.closest("[data-square]");
    on.drop(under?.getAttribute("data-square") ?? null);
  };

  addEventListener("pointermove", follow, { signal: listening.signal });
  addEventListener("pointerup", finish, { signal: listening.signal });
  addEventListener("pointercancel", finish, { signal: listening.signal });
}
