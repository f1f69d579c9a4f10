// The page of one ending.

import { navigate, remember, remembered, stateUrl } from "./address.js";
import { ask, onRefusal } from "./api.js";
import { depthCharts, outcomeChart } from "./charts.js";
import { button, html, refill, whileBusy } from "./dom.js";
import { diagram, piece } from "./pieces.js";
import { readFen } from "./placement.js";
import { problemCard, withCode } from "./problem.js";
import { counted, endingName } from "./words.js";

/** The search pauses when it has this many more to show. */
const BATCH = 12;

/**
 * Fills `card` with zugzwangs. The server searches a little for each request.
 * @param {HTMLElement} card
 * @param {string} name
 * @param {AbortSignal} signal
 */
function listZugzwangs(card, name, signal) {
  const [gallery, footer] = [html("div", { class: "gallery" }), html("div", { class: "actions" })];
  const status = html("span", { class: "aside", role: "status" }, "Looking…");
  refill(
    card,
    html("header", {}, html("h2", {}, "Mutual zugzwangs"), status),
    html(
      "p",
      { class: "aside" },
      "Whoever is to move would rather pass. Mirror images count once.",
    ),
    gallery,
    footer,
  );
  /** @type {Example[]} */
  const found = [];
  /** @type {number | null} */
  let from = 0;
  /** @type {number} */
  let wanted = remembered().zugzwangs ?? BATCH;
  const search = async () => {
    for (;;) {
      gallery.append(...found.slice(gallery.childElementCount, wanted).map(diagram));
      if (from === null || found.length >= wanted) break;
      /** @type {Zugzwangs} */
      const reply = await ask("zugzwangs", { name, from }, { signal });
      found.push(...reply.found);
      from = reply.next;
      const searched = Math.floor((100 * (from ?? 0)) / reply.steps);
      const total = found.length > 0 ? counted(found.length, "position") : "None";
      refill(status, from === null ? total : `${total} in the first ${searched}% of the ending`);
    }
  };
  const attempt = async () => {
    const shown = gallery.childElementCount;
    await search().catch(onRefusal((problem) => refill(footer, problemCard(problem, "h3"))));
    const hasFocus = document.activeElement === more;
    more.hidden = from === null && found.length <= wanted;
    const next = gallery.children[shown] ?? gallery.lastElementChild;
    if (hasFocus && more.hidden && next instanceof HTMLElement) next.focus();
  };
  const more = button("Show more", () => {
    wanted += 2 * BATCH;
    remember({ zugzwangs: wanted });
    // One search at a time, since two would go over the same ground.
    searching = whileBusy(searching.then(attempt));
  });
  footer.append(more);
  let searching = attempt();
  return searching;
}

/**
 * @param {EndingView} view
 * @param {AbortSignal} signal
 */
function title({ name, longest }, signal) {
  const [white, black] = name.split("v");
  const refusal = html("div");
  /** @param {boolean} hardest */
  const practise = (hardest) =>
    ask("practice", { name, hardest }, { signal }).then(
      (fen) => {
        const player = readFen(fen).turn;
        navigate(stateUrl({ fen, mode: "play", player, flip: player === "b" }));
      },
      onRefusal((problem) => refill(refusal, problemCard(problem))),
    );
  const army = [...white, ...black.toLowerCase()].map((letter) => piece(letter));
  const header = html(
    "header",
    { class: "title" },
    html(
      "div",
      {},
      html("p", { class: "army" }, html("span", {}, ...army), name),
      html("h1", {}, endingName(name)),
    ),
    html(
      "div",
      { class: "actions" },
      button("Play a random position", () => practise(false), { class: "primary" }),
      longest.length > 0 && button("Play the hardest", () => practise(true)),
    ),
  );
  return [header, refusal];
}

/**
 * @param {HTMLElement} article
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export async function showEnding(article, query, signal) {
  const name = query.get("ending") ?? "";
  document.title = `${name} · Endbase`;
  const view = await ask("ending", { name }, { signal });
  const { outcomes, histograms, longest } = view;
  const charts = outcomes.map((counts, at) =>
    outcomeChart(`${at ? "Black" : "White"} to move`, counts),
  );
  const withoutCounts = [
    "These tables hold no counts or depths, as Syzygy files never do.",
    ...withCode(view.command ? ` Endbase's own have them: ${view.command}.` : ""),
  ];
  const zugzwangs = html("section", { class: "card" });
  const hasMates = histograms.some(({ metric }) => metric === "dtm");
  refill(
    article,
    ...title(view, signal),
    html(
      "div",
      { class: "stack" },
      html(
        "section",
        { class: "card" },
        html("header", {}, html("h2", {}, "Outcomes")),
        charts.length
          ? html("div", { class: "columns" }, ...charts)
          : html("p", {}, ...withoutCounts),
      ),
      histograms.length > 0 && depthCharts(histograms),
      longest.length > 0 &&
        html(
          "section",
          { class: "card" },
          html("header", {}, html("h2", {}, hasMates ? "Longest mates" : "Longest wins")),
          html("div", { class: "gallery" }, ...longest.map(diagram)),
        ),
      zugzwangs,
    ),
  );
  await listZugzwangs(zugzwangs, view.name, signal);
}
