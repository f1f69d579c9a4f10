// What is installed, and how to get the rest.

import { endingUrl } from "./address.js";
import { ask } from "./api.js";
import { html, refill } from "./dom.js";
import { counted, endingName, size } from "./words.js";

/**
 * @param {string} what An ending or `--pieces N`.
 * @param {string} destination
 */
export function generateCommand(what, destination) {
  return html("code", {}, `endbase generate ${what} ${destination}`.trim());
}

/** @param {EndingEntry} entry */
function tile({ name, layers, bytes }) {
  const facts = layers.length > 0 && `${layers.join(" ").toUpperCase()} · ${size(bytes)}`;
  const attributes = { href: endingUrl(name), title: endingName(name) };
  return html(
    "li",
    {},
    html("a", attributes, html("b", {}, name), facts && html("small", {}, facts)),
  );
}

/**
 * @param {number} pieces
 * @param {EndingList} list
 * @param {string} sought
 */
function group(pieces, { endings, destination }, sought) {
  const all = endings.filter((entry) => entry.pieces === pieces);
  const isInstalled = (/** @type {EndingEntry} */ entry) => entry.layers.length > 0;
  const words = sought.toLowerCase().split(/\s+/);
  const matching = all.filter(({ name }) =>
    words.every((word) => `${name} ${endingName(name)}`.toLowerCase().includes(word)),
  );
  const [present, absent] = [matching.filter(isInstalled), matching.filter((e) => !isInstalled(e))];
  const count = all.filter(isInstalled).length;
  const command = generateCommand(`--pieces ${pieces}`, destination);
  return (
    matching.length > 0 &&
    html(
      "section",
      { class: "card" },
      html(
        "header",
        {},
        html("h2", {}, `${pieces} pieces`),
        html(
          "span",
          { class: "aside" },
          `${count} ${pieces > 6 ? "" : `of ${all.length} `}installed`,
        ),
      ),
      present.length > 0 && html("ul", { class: "tiles" }, ...present.map(tile)),
      absent.length > 0 &&
        html(
          "details",
          { open: sought !== "" },
          html("summary", {}, `${absent.length} not installed`),
          html("p", {}, "Open one for its own command, or make them all with ", command, "."),
          html("ul", { class: "tiles absent" }, ...absent.map(tile)),
        ),
    )
  );
}

/**
 * @param {HTMLElement} article
 * @param {AbortSignal} signal
 */
export async function showEndings(article, signal) {
  document.title = "Endings · Endbase";
  const list = await ask("endings", {}, { signal });
  const installed = list.endings.filter(({ layers }) => layers.length > 0);
  const bytes = installed.reduce((sum, entry) => sum + entry.bytes, 0);
  const groups = html("div", { class: "stack" });
  const placeholder = "Search, such as KRPvKR or rook pawn";
  const search = html("input", { type: "search", "aria-label": "Search the endings", placeholder });
  search.oninput = () => {
    const sizes = [...new Set(list.endings.map(({ pieces }) => pieces))];
    const found = sizes.map((pieces) => group(pieces, list, search.value.trim())).filter(Boolean);
    refill(groups, ...found, !found.length && html("p", {}, "No ending has that name."));
  };
  search.dispatchEvent(new Event("input"));
  const summary = installed.length
    ? [`${counted(installed.length, "ending")} installed, in ${size(bytes)}.`]
    : ["None is installed. Start with ", generateCommand("--pieces 4", list.destination), "."];
  refill(
    article,
    html(
      "header",
      { class: "title" },
      html("div", {}, html("h1", {}, "Endings"), html("p", { class: "aside" }, ...summary)),
      search,
    ),
    groups,
  );
}
