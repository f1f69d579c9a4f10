// Shows the page that the URL names.

import { navigate, parameters, remember, remembered } from "./address.js";
import { onRefusal } from "./api.js";
import { byId, refill, whileBusy } from "./dom.js";
import { showEnding } from "./ending.js";
import { showEndings } from "./endings.js";
import { showExplorer } from "./explorer.js";
import { showGames } from "./games.js";
import { inputs } from "./inputs.js";
import { problemCard } from "./problem.js";
import { store, stored } from "./storage.js";
import { showTrain } from "./train.js";

/** The pages without a board, each under the parameter that chooses it, with its link. */
const PAGES = {
  ending: { show: showEnding, link: "to-endings" },
  endings: { show: showEndings, link: "to-endings" },
  games: { show: showGames, link: "to-games" },
  train: { show: showTrain, link: "to-train" },
};

const [explorer, article] = [byId("explorer", HTMLElement), byId("article", HTMLElement)];
let showing = new AbortController();

/**
 * Goes back to where the user was in a page, as soon as it has grown that long.
 * @param {number} top
 * @param {Promise<void>} complete
 */
function restoreScroll(top, complete) {
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) growth.disconnect();
  });
  growth.observe(article);
  const { signal } = showing;
  signal.addEventListener("abort", () => growth.disconnect());
  return complete.finally(() => {
    if (!signal.aborted && scrollY < top) scrollTo(0, top);
    growth.disconnect();
  });
}

/** @param {boolean} isFromHistory */
function show(isFromHistory) {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const query = parameters(location);
  const page = Object.entries(PAGES).find(([name]) => query.has(name))?.[1];
  const step = explorer.hidden ? "page" : "step";
  [explorer.hidden, article.hidden] = [!!page, !page];
  const currentLink = page?.link ?? (query.get("mode") === "train" ? "to-train" : "to-board");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.id === currentLink ? "page" : null;
  }
  refill(article);
  refill(byId("complaint", HTMLElement));
  if (page || isFromHistory) inputs.discard();
  if (!page) return showExplorer(query, signal, isFromHistory ? "history" : step);
  const refused = onRefusal((problem) => refill(article, problemCard(problem, "h1")));
  return restoreScroll(remembered().top ?? 0, page.show(article, query, signal).catch(refused));
}

// The browser's own events are Back and Forward.
addEventListener("popstate", (event) => whileBusy(show(event.isTrusted)));

addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a:not([download])");
  const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!(link instanceof HTMLAnchorElement) || isModified) return;
  event.preventDefault();
  remember({ top: scrollY });
  navigate(link.href);
  scrollTo(0, 0);
});

history.scrollRestoration = "manual";
addEventListener("scrollend", () => {
  if (!article.hidden && document.body.ariaBusy === "false") remember({ top: scrollY });
});

const theme = document.documentElement.style;
theme.colorScheme = stored("theme", "");
byId("theme", HTMLElement).onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (theme.colorScheme || system) === "dark" ? "light" : "dark";
  theme.colorScheme = wanted === system ? "" : wanted;
  store("theme", theme.colorScheme);
};

whileBusy(show(false));
