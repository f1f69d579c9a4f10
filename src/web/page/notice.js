// One line above the tools, for what the user may not have expected.

import { byId, refill } from "./dom.js";

/**
 * With no `children`, it takes the notice away.
 * @param {import("./dom.js").Child[]} children
 */
export const notify = (...children) => refill(byId("notice", HTMLElement), ...children);
