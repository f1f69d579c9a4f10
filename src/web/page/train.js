// The Train page: choosing exercises, and the list of a set.

import { navigate } from "./address.js";
import { ask, onRefusal, routeUrl } from "./api.js";
import { button, html, refill, whileBusy } from "./dom.js";
import { diagram } from "./pieces.js";
import { problemCard, withCode } from "./problem.js";
import { store, stored } from "./storage.js";
import {
  exerciseUrl,
  markOf,
  missed,
  nextOpen,
  prompt,
  readSet,
  setUrl,
  solvedCount,
} from "./trainset.js";
import { counted, endingName } from "./words.js";

const LEVELS = { easy: "Easy", medium: "Medium", hard: "Hard" };
const TASKS = { either: "Either", win: "Win", draw: "Hold" };
/** A lone bishop or knight leaves nothing to win or to hold. */
const DEAD_DRAWN = ["KBvK", "KNvK"];
const MISSED_AT_ONCE = 10;

/**
 * @param {string} heading
 * @param {import("./dom.js").Child[]} children
 */
const card = (heading, ...children) =>
  html("section", { class: "card" }, html("header", {}, html("h2", {}, heading)), ...children);

/**
 * @param {string} heading
 * @param {string} words
 * @param {import("./dom.js").Child[]} actions
 */
const title = (heading, words, ...actions) =>
  html(
    "header",
    { class: "title" },
    html("div", {}, html("h1", {}, heading), html("p", { class: "aside" }, words)),
    html("div", { class: "actions" }, ...actions),
  );

/** @param {Exercise[]} set */
function gallery(set) {
  const tiles = set.map((exercise, at) => {
    const mark = markOf(exercise);
    const tile = diagram({ fen: exercise.fen, words: `${at + 1}. ${prompt(exercise)}` });
    tile.href = exerciseUrl(set, at);
    if (mark) tile.append(html("b", { class: mark }, mark === "solved" ? "Solved" : "Missed"));
    return tile;
  });
  return html("div", { class: "gallery" }, ...tiles);
}

/**
 * A labelled list, which keeps what was last chosen in it.
 * @param {string} label
 * @param {[string, string][]} options Values and their words.
 * @param {string} usual
 */
function chooser(label, options, usual) {
  const key = `train-${label.toLowerCase()}`;
  const offered = (/** @type {string} */ wanted) => options.some(([value]) => value === wanted);
  const items = options.map(([value, words]) => html("option", { value }, words));
  const select = html("select", { id: key }, ...items);
  select.value = [stored(key, ""), usual].find(offered) ?? select.value;
  select.onchange = () => store(key, select.value);
  return { select, field: html("div", {}, html("label", { for: key }, label), select) };
}

/**
 * @param {string[]} names The endings at hand.
 * @param {AbortSignal} signal
 */
function choices(names, signal) {
  /** @type {[string, string][]} */
  const named = names.map((name) => [name, `${endingName(name)} (${name})`]);
  const ending = chooser("Ending", named, "KPvK");
  const level = chooser("Level", Object.entries(LEVELS), "easy");
  const task = chooser("Task", Object.entries(TASKS), "either");
  const status = html("div", { role: "status" });
  const draw = async () => {
    const wish = {
      name: ending.select.value,
      level: level.select.value,
      seed: Math.floor(Math.random() * 2 ** 32),
      ...(task.select.value === "either" ? {} : { task: task.select.value }),
    };
    refill(status, html("p", { class: "aside" }, "Looking for exercises…"));
    const set = await ask("exercises", wish, { signal });
    if (set.length > 0) return navigate(setUrl(set));
    refill(status, html("p", {}, "This ending has no such exercise. Try another level or task."));
  };
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(draw().catch(onRefusal((problem) => refill(status, problemCard(problem, "h3")))));
  };
  const submit = html("button", { type: "submit", class: "primary" }, "Make a set");
  const fields = [ending, level, task].map(({ field }) => field);
  return [html("form", { class: "wishes", onsubmit }, ...fields, submit), status];
}

function meetAgain() {
  const all = missed();
  if (all.length === 0) return null;
  const set = all.slice(0, MISSED_AT_ONCE);
  const words = `You missed ${counted(all.length, "exercise")}. One leaves this list when you solve it with no mistake and no hint.`;
  const start = button("Try them again", () => navigate(exerciseUrl(set, 0)), { class: "primary" });
  return card(
    "Meet again",
    html("p", { class: "aside" }, words),
    gallery(set),
    html("div", { class: "actions" }, start),
  );
}

/**
 * @param {HTMLElement} article
 * @param {Exercise[]} set
 */
function showSet(article, set) {
  const solved = set.filter((exercise) => markOf(exercise) === "solved").length;
  const next = nextOpen(set);
  const label = next === undefined ? "Choose another set" : solved > 0 ? "Continue" : "Start";
  const go = () => navigate(next === undefined ? "?train" : exerciseUrl(set, next));
  const link = html("input", {
    readonly: true,
    "aria-label": "Link to this set",
    value: new URL(setUrl(set), location.href).href,
    onfocus: () => link.select(),
  });
  const file = {
    href: routeUrl("solutions", { set: set.map(({ fen }) => fen).join(",") }),
    download: "exercises.pgn",
  };
  refill(
    article,
    title(
      `A set of ${counted(set.length, "exercise")}`,
      next === undefined ? "You have solved them all." : `${solved} solved.`,
      button(label, go, { class: "primary" }),
    ),
    html(
      "div",
      { class: "stack training" },
      card("Exercises", gallery(set)),
      card(
        "Hand it out",
        html("p", { class: "aside" }, "This link holds the positions, and none of your progress."),
        link,
        html("p", {}, html("a", file, "Download PGN"), " with solutions, for a Lichess study."),
      ),
    ),
  );
}

/**
 * @param {HTMLElement} article
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export async function showTrain(article, query, signal) {
  document.title = "Train · Endbase";
  const set = readSet(query.get("set") ?? "");
  if (set.length > 0) return showSet(article, set);
  const { endings, commands } = await ask("endings", {}, { signal });
  const atHand = endings.filter(({ layers }) => layers.includes("wdl")).map(({ name }) => name);
  const names = atHand.filter((name) => !DEAD_DRAWN.includes(name));
  const none = ["No table is installed. Start with ", ...withCode(commands[4]), "."];
  const broken = "That link is cut short or changed, so it holds no set. Ask for it again.";
  const solved = solvedCount() > 0 ? ` You have solved ${solvedCount()} in this browser.` : "";
  refill(
    article,
    title("Train", `Win or hold against perfect defence.${solved}`),
    html(
      "div",
      { class: "stack training" },
      query.has("set") && html("p", { class: "problem", role: "alert" }, broken),
      card("New exercises", ...(names.length ? choices(names, signal) : [html("p", {}, ...none)])),
      meetAgain(),
    ),
  );
}
