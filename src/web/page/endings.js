// What is installed, and how to get the rest.

import { endingUrl, remember, remembered } from "./address.js";
import { ask } from "./api.js";
import { html, refill } from "./dom.js";
import { withCode } from "./problem.js";
import { matcher } from "./search.js";
import { counted, endingName, size } from "./words.js";

/** @param {EndingEntry} entry */
function tile({ name, layers, bytes }) {
  const facts = layers.length > 0 && ` · ${layers.join(" ").toUpperCase()} · ${size(bytes)}`;
  const words = [html("b", {}, endingName(name)), html("small", {}, name, facts)];
  return html("li", {}, html("a", { href: endingUrl(name) }, ...words));
}

/**
 * @param {number} pieces
 * @param {EndingList} list
 * @param {string} sought
 */
function group(pieces, { endings, commands }, sought) {
  const all = endings.filter((entry) => entry.pieces === pieces);
  const isInstalled = (/** @type {EndingEntry} */ entry) => entry.layers.length > 0;
  const matches = matcher(sought);
  const matching = all.filter(({ name }) => matches(name));
  /** @type {Record<number, boolean>} */
  const opened = remembered().opened ?? {};
  /** @param {Event & {currentTarget: HTMLElement}} event It comes before the change. */
  const onclick = ({ currentTarget }) => {
    const isOpen = !currentTarget.parentElement?.hasAttribute("open");
    remember({ opened: { ...remembered().opened, [pieces]: isOpen } });
  };
  const [present, absent] = [matching.filter(isInstalled), matching.filter((e) => !isInstalled(e))];
  const count = all.filter(isInstalled).length;
  const command = withCode(commands[pieces] ?? "");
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
          { open: opened[pieces] ?? sought !== "" },
          html("summary", { onclick }, `${absent.length} not installed`),
          html("p", {}, "Open one for its own command, or make them all with ", ...command, "."),
          html("ul", { class: "tiles absent" }, ...absent.map(tile)),
        ),
    )
  );
}

/**
 * @param {HTMLElement} article
 * @param {URLSearchParams} _
 * @param {AbortSignal} signal
 */
export async function showEndings(article, _, signal) {
  document.title = "Endings · Endbase";
  const list = await ask("endings", {}, { signal });
  const installed = list.endings.filter(({ layers }) => layers.length > 0);
  const bytes = installed.reduce((sum, entry) => sum + entry.bytes, 0);
  const groups = html("div", { class: "stack" });
  const placeholder = "KRPvKR, or queen vs rook";
  const search = html("input", { type: "search", "aria-label": "Search the endings", placeholder });
  const draw = () => {
    const sizes = [...new Set(list.endings.map(({ pieces }) => pieces))];
    const found = sizes.map((pieces) => group(pieces, list, search.value.trim())).filter(Boolean);
    refill(groups, ...found, !found.length && html("p", {}, "No ending has that name."));
  };
  search.value = remembered().sought ?? "";
  search.oninput = () => {
    remember({ sought: search.value, opened: {} });
    draw();
  };
  draw();
  const summary = installed.length
    ? [`${counted(installed.length, "ending")} installed, in ${size(bytes)}.`]
    : ["None is installed. Start with ", ...withCode(list.commands[4]), "."];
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
