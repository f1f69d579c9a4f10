// What the user does while an answer is on its way waits here, and then happens in order.

import { whileBusy } from "./dom.js";

/** @type {(() => unknown)[]} */
const waiting = [];
let isOpen = false;
let isRunning = false;

async function run() {
  if (isRunning) return;
  isRunning = true;
  try {
    while (isOpen && waiting.length > 0) {
      const done = waiting.shift()?.();
      if (done instanceof Promise) await whileBusy(done);
    }
  } finally {
    isRunning = false;
  }
}

export const inputs = {
  /**
   * Runs `action` once the board takes input. The next one waits for a promise that it returns.
   * @param {() => unknown} action
   */
  whenReady(action) {
    waiting.push(action);
    run();
  },

  /**
   * Runs `action`, which needs no answer, after those that wait.
   * @param {() => unknown} action
   */
  inTurn(action) {
    if (isRunning || waiting.length > 0) inputs.whenReady(action);
    else action();
  },

  hold() {
    isOpen = false;
  },

  release() {
    isOpen = true;
    queueMicrotask(run);
  },

  /** They were meant for a page that the user has left. */
  discard() {
    waiting.length = 0;
  },
};
