// An ending's outcomes and depths.

import { button, html, refill } from "./dom.js";
import { counted, percent } from "./words.js";

const MAX_BARS = 64;
const OUTCOMES = [
  ["white", "White wins"],
  ["white spoiled", "White would win but for the fifty-move rule"],
  ["drawn", "Draw"],
  ["black spoiled", "Black would win but for the fifty-move rule"],
  ["black", "Black wins"],
];

/** @param {number[]} counts */
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

/**
 * @param {string} title
 * @param {number[]} counts In the order of `OUTCOMES`.
 */
export function outcomeChart(title, counts) {
  const parts = OUTCOMES.map(([tone, name], at) => ({ tone, name, count: counts[at] }));
  const shown = parts.filter(({ count }) => count > 0);
  const bars = shown.map(({ tone, count }) => {
    const bar = html("i", { class: `share ${tone}` });
    bar.style.flexGrow = `${count}`;
    return bar;
  });
  const rows = shown.map(({ tone, name, count }) =>
    html(
      "li",
      {},
      html("i", { class: `swatch share ${tone}` }),
      name,
      html("small", {}, count.toLocaleString("en")),
      html("b", {}, percent(count, sum(counts))),
    ),
  );
  const stack = html("div", { class: "shares" }, ...bars);
  return html("div", {}, html("h3", {}, title), stack, html("ul", { class: "legend" }, ...rows));
}

/**
 * @param {string} side
 * @param {number[]} wins By depth, from 1.
 * @param {string} unit
 * @param {boolean} isLogarithmic
 */
function depthChart(side, wins, unit, isLogarithmic) {
  const width = Math.ceil(wins.length / MAX_BARS);
  const bins = Array.from({ length: Math.ceil(wins.length / width) }, (_, at) => {
    const [first, last] = [at * width + 1, Math.min((at + 1) * width, wins.length)];
    const depths = first === last ? `${first}` : `${first}–${last}`;
    return { first, depths, count: sum(wins.slice(first - 1, last)) };
  });
  const commonest = bins.reduce((one, other) => (other.count > one.count ? other : one));
  const scale = isLogarithmic ? Math.log1p : Number;
  const summary = `Commonest: ${unit} ${commonest.depths}. Longest: ${unit} ${wins.length}.`;
  const caption = html("figcaption", { class: "aside" }, summary);
  const labelled = Math.ceil(bins.length / 8);
  const bars = bins.map(({ first, depths, count }, at) => {
    const words = `${counted(count, "position")} with ${unit} ${depths}`;
    const bar = html("i", { class: count > 0 && "filled" });
    bar.style.height = `${(100 * scale(count)) / scale(commonest.count)}%`;
    const onpointerenter = () => refill(caption, words);
    return html("div", { "data-label": at % labelled === 0 && first, onpointerenter }, bar);
  });
  const onpointerleave = () => refill(caption, summary);
  const plot = { class: "bars", role: "img", "aria-label": summary, onpointerleave };
  const heading = html("h3", {}, `${side} to move and win: ${counted(sum(wins), "position")}`);
  return html("figure", {}, heading, html("div", plot, ...bars), caption);
}

/** @param {Histogram[]} histograms */
export function depthCharts(histograms) {
  const card = html("section", { class: "card" });
  /** @type {(shown: Histogram, isLogarithmic: boolean) => void} */
  const draw = (shown, isLogarithmic) => {
    const metrics = histograms.map((other) =>
      button(other.metric === "dtm" ? "Mate" : "DTZ", () => draw(other, isLogarithmic), {
        "aria-pressed": `${other === shown}`,
      }),
    );
    const scale = button("Log scale", () => draw(shown, !isLogarithmic), {
      "aria-pressed": `${isLogarithmic}`,
    });
    const unit = shown.metric === "dtm" ? "mate in" : "DTZ";
    const charts = shown.wins.map(
      (wins, at) =>
        wins.length > 0 && depthChart(at ? "Black" : "White", wins, unit, isLogarithmic),
    );
    refill(
      card,
      html(
        "header",
        {},
        html("h2", {}, "Depths"),
        html("div", { class: "segments" }, ...metrics),
        html("div", { class: "segments" }, scale),
      ),
      html("div", { class: "columns" }, ...charts),
    );
  };
  draw(histograms[0], false);
  return card;
}
