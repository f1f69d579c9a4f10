// Shows the page that the URL names.

import { navigate, readState } from "./address.js";
import { onRefusal } from "./api.js";
import { byId, refill } from "./dom.js";
import { showEnding } from "./ending.js";
import { showEndings } from "./endings.js";
import { showExplorer } from "./explorer.js";
import { problemCard } from "./problem.js";

const [explorer, article] = [byId("explorer", HTMLElement), byId("article", HTMLElement)];
const [toBoard, toEndings] = [byId("to-board", HTMLAnchorElement), byId("to-endings", HTMLElement)];
let showing = new AbortController();

async function show() {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const query = new URLSearchParams(location.search);
  const ending = query.get("ending");
  const isBoard = !ending && !query.has("endings");
  [explorer.hidden, article.hidden] = [!isBoard, isBoard];
  [toBoard.ariaCurrent, toEndings.ariaCurrent] = isBoard ? ["page", null] : [null, "page"];
  document.body.ariaBusy = "true";
  refill(article);
  if (isBoard) {
    toBoard.href = location.href;
    await showExplorer(readState(query), signal);
  } else {
    const shown = ending ? showEnding(article, ending, signal) : showEndings(article, signal);
    await shown.catch(onRefusal((problem) => refill(article, problemCard(problem, "h1"))));
  }
  if (!signal.aborted) document.body.ariaBusy = "false";
}

addEventListener("popstate", show);

addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a:not([download])");
  const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!(link instanceof HTMLAnchorElement) || isModified) return;
  event.preventDefault();
  navigate(link.href);
  scrollTo(0, 0);
});

const theme = document.documentElement.style;
theme.colorScheme = localStorage.getItem("theme") ?? "";
byId("theme", HTMLElement).onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (theme.colorScheme || system) === "dark" ? "light" : "dark";
  theme.colorScheme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", theme.colorScheme);
};

show();
