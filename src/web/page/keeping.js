// Whatever the address turns to, the moves that were on the board are kept.

import { navigate, stateUrl } from "./address.js";
import { button } from "./dom.js";
import { writeGame } from "./gamelink.js";
import { notify } from "./notice.js";
import { shelve } from "./shelf.js";
import { counted } from "./words.js";

/** @typedef {import("./address.js").State} State */
/** @typedef {import("./game.js").Game} Game */

/** @type {State | null} The game that a position being edited has taken the place of. */
let displaced = null;

/** @param {Game} game */
const asText = (game) => JSON.stringify(writeGame(game));

/** @param {State} state */
function offer(state) {
  const { title, nodes } = state.game;
  const name = title || `Your game of ${counted(nodes.length - 1, "ply", "plies")}`;
  const back = button("Return to it", () => navigate(stateUrl(state)), { class: "link" });
  notify(`${name} is kept under Games. `, back);
}

/**
 * The state to show for `wanted`, which an address gave. Where that is the game on the board, it
 * has the same nodes, with all that is known of them. Any other game goes on the shelf.
 * @param {State} wanted
 * @param {State | undefined} shown
 * @param {boolean} isFromHistory Back undoes a step, but takes no later move or comment away.
 * @returns {State}
 */
export function kept(wanted, shown, isFromHistory) {
  const twin = shown?.game.covering(wanted.game)?.get(wanted.node);
  const keepsMore = isFromHistory && wanted.mode !== "train" && shown?.mode !== "train";
  const isSame = shown && twin && (keepsMore || asText(shown.game) === asText(wanted.game));
  if (isFromHistory || !wanted.game.isEmpty) displaced = null;
  if (shown && !isSame && !shown.game.isEmpty && shown.mode !== "train") {
    shelve(shown);
    if (!isFromHistory) displaced = shown;
  }
  if (displaced && wanted.mode !== "train" && !wanted.game.covering(displaced.game)) {
    offer(displaced);
  } else {
    notify();
  }
  return isSame ? { ...wanted, game: shown.game, node: twin } : wanted;
}

/** A user who goes to another page first expects another game afterwards, and needs no notice. */
export function withdrawOffer() {
  displaced = null;
  notify();
}
