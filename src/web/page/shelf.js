// Games that another position has taken the place of.

import { parameters, readState, stateUrl } from "./address.js";
import { store, stored } from "./storage.js";

/** @typedef {import("./address.js").State} State */

const MAX_GAMES = 30;

/** @param {string} url */
const stateAt = (url) => readState(parameters(new URL(url, location.href)));

/** @returns {string[]} */
const urls = () => stored("shelf", []);

/** The latest first. */
export const shelved = () => urls().map(stateAt);

/** @param {State} state */
export function shelve(state) {
  /** @param {string} url */
  const isEarlierForm = (url) => {
    const twins = [...(state.game.covering(stateAt(url).game) ?? [])];
    return (
      twins.length > 0 && twins.every(([node, twin]) => twin.comment.includes(node?.comment ?? ""))
    );
  };
  const others = urls().filter((url) => !isEarlierForm(url));
  store("shelf", [stateUrl(state), ...others].slice(0, MAX_GAMES));
}

export const emptyShelf = () => store("shelf", []);
