// An ending's outcomes and depths.

import { remember, remembered } from "./address.js";
import { button, html, refill } from "./dom.js";
import { counted, percent } from "./words.js";

const MAX_BARS = 64;
const METRICS = {
  dtm: { name: "Mate", unit: "mate in", axis: "Moves to mate" },
  dtz: { name: "DTZ", unit: "DTZ", axis: "Plies to a capture, pawn move or mate" },
};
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
 * Round counts for the vertical axis. The last is at least `most`.
 * @param {number} most
 * @param {boolean} isLogarithmic
 */
function ticksUpTo(most, isLogarithmic) {
  const power = Math.max(1, Math.ceil(Math.log10(most)));
  if (isLogarithmic) {
    const stride = Math.ceil(power / 5);
    return Array.from(
      { length: Math.ceil(power / stride) + 1 },
      (_, at) => at && 10 ** (at * stride),
    );
  }
  const steps = [0.5, 1, 2, 5].map((factor) => factor * 10 ** (power - 1));
  const step = Math.ceil(steps.find((size) => 5 * size >= most) ?? most);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

/**
 * Bars that tell their counts to a pointer, a finger and the arrow keys.
 * @param {HTMLElement[]} bars
 * @param {string[]} counts In words.
 * @param {string} name
 * @param {(words: string) => void} tell
 */
function plot(bars, counts, name, tell) {
  const range = { "aria-valuemin": 1, "aria-valuemax": bars.length, "aria-valuenow": 1 };
  const slider = { role: "slider", tabindex: 0, "aria-label": name, ...range };
  const element = html("div", { class: "bars", ...slider }, ...bars);
  let chosen = 0;
  /** @param {number} wanted */
  const choose = (wanted) => {
    chosen = Math.min(Math.max(wanted, 0), bars.length - 1);
    for (const [at, bar] of bars.entries()) bar.classList.toggle("chosen", at === chosen);
    [element.ariaValueNow, element.ariaValueText] = [`${chosen + 1}`, counts[chosen]];
    tell(counts[chosen]);
  };
  element.onpointerdown = element.onpointermove = ({ clientX }) =>
    choose(bars.findLastIndex((bar) => bar.getBoundingClientRect().left <= clientX));
  element.onfocus = () => choose(chosen);
  element.onkeydown = (event) => {
    const all = bars.length;
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -all, End: all };
    const step = new Map(Object.entries(steps)).get(event.key);
    if (!step || event.altKey) return;
    event.preventDefault();
    choose(chosen + step);
  };
  return element;
}

/**
 * @param {string} side
 * @param {number[]} wins By depth, from 1.
 * @param {Histogram["metric"]} metric
 * @param {boolean} isLogarithmic
 */
function depthChart(side, wins, metric, isLogarithmic) {
  const { unit, axis } = METRICS[metric];
  const width = Math.ceil(wins.length / MAX_BARS);
  const bins = Array.from({ length: Math.ceil(wins.length / width) }, (_, at) => {
    const [first, last] = [at * width + 1, Math.min((at + 1) * width, wins.length)];
    const depths = first === last ? `${first}` : `${first}–${last}`;
    return { first, depths, count: sum(wins.slice(first - 1, last)) };
  });
  const commonest = bins.reduce((one, other) => (other.count > one.count ? other : one));
  const ticks = ticksUpTo(commonest.count, isLogarithmic);
  const scale = isLogarithmic ? Math.log1p : Number;
  const height = (/** @type {number} */ count) =>
    `${(100 * scale(count)) / scale(ticks.at(-1) ?? 1)}%`;
  const rules = ticks.map((count) => {
    const rule = html("span", {}, count.toLocaleString("en", { notation: "compact" }));
    rule.style.bottom = height(count);
    return rule;
  });
  const labelled = Math.ceil(bins.length / 6);
  const bars = bins.map(({ first, count }, at) => {
    const bar = html("i", { class: count > 0 && "filled" });
    bar.style.height = height(count);
    return html("div", { "data-label": at % labelled === 0 && first }, bar);
  });
  const summary = `Commonest: ${unit} ${commonest.depths}. Longest: ${unit} ${wins.length}.`;
  const reading = html("p", { class: "reading" }, "Point at a bar, or touch it, for its count.");
  const counts = bins.map((bin) => `${counted(bin.count, "position")} with ${unit} ${bin.depths}`);
  return html(
    "figure",
    {},
    html("h3", {}, `${side} to move and win: ${counted(sum(wins), "position")}`),
    reading,
    html("p", { class: "axis" }, isLogarithmic ? "Positions, on a log scale" : "Positions"),
    html(
      "div",
      { class: "chart" },
      html("div", { class: "scale", "aria-hidden": "true" }, ...rules),
      plot(bars, counts, `${side}'s wins by depth`, (words) => refill(reading, words)),
    ),
    html("p", { class: "axis across" }, axis),
    html("figcaption", { class: "aside" }, summary),
  );
}

/** @param {Histogram[]} histograms */
export function depthCharts(histograms) {
  const card = html("section", { class: "card" });
  /** @type {(shown: Histogram, isLogarithmic: boolean) => void} */
  const draw = (shown, isLogarithmic) => {
    const metrics = histograms.map((other) =>
      button(METRICS[other.metric].name, () => draw(other, isLogarithmic), {
        "aria-pressed": `${other === shown}`,
      }),
    );
    const scale = button("Log scale", () => draw(shown, !isLogarithmic), {
      "aria-pressed": `${isLogarithmic}`,
    });
    remember({ chart: [shown.metric, isLogarithmic] });
    const charts = shown.wins.map(
      (wins, at) =>
        wins.length > 0 && depthChart(at ? "Black" : "White", wins, shown.metric, isLogarithmic),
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
  const [metric, isLogarithmic = false] = remembered().chart ?? [];
  draw(histograms.find((other) => other.metric === metric) ?? histograms[0], isLogarithmic);
  return card;
}
