// Having a position solved that the tables lack: the estimate, the button and the progress.

import { forgetLine } from "./analyse.js";
import { ask, onRefusal } from "./api.js";
import { button, byId, html, refill } from "./dom.js";
import { withCode } from "./problem.js";
import { current } from "./scene.js";
import { capitalised, duration, size } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @type {Record<Lack, string>} */
const AIMS = {
  answer: "Solving this position",
  dtm: "Solving this position alone",
  dtm50: "Finding the mate under the fifty-move rule",
};

const box = byId("solving", HTMLElement);
/** Another site could hide the button under its own, or load the page over and over. */
const isFramed = window.top !== window;
/** What was started unasked. Once is enough, whatever came of it. */
const tried = new Set();

/** @type {(Offer & {lacks: Lack, fen: string}) | null} For the board's position. */
let offer = null;
/** @type {Job | null} The one that runs, whichever position it is for. */
let running = null;
let complaint = "";

const complain = onRefusal(({ message }) => {
  complaint = capitalised(`${message || "Endbase is not running"}.`);
  draw();
});

/** @param {Job} job */
function progress({ fen, share, seconds }) {
  const what = fen === current().view?.fen ? "Solving" : "Solving another position";
  const left = share > 0.02 ? `, about ${duration((seconds * (1 - share)) / share)} left` : "";
  return `${what}: ${Math.floor(100 * share)}%${left}`;
}

const cancel = () =>
  ask("cancel", { job: running?.number ?? 0 }, { method: "POST" }).catch(complain);

/** The controls stay in place, so that a click is never lost to the next report. */
const bar = html("progress", { "aria-label": "Progress of solving" });
const status = html("span");
const report = html("div", { class: "actions" }, bar, status, button("Cancel", cancel));

/** @param {NonNullable<typeof offer>} offer */
function proposal({ hint, estimate, obstacle, lacks, fen }) {
  const hasButton = estimate?.may_start && !isFramed;
  const cost =
    estimate &&
    `${AIMS[lacks]} takes about ${duration(estimate.seconds)}, ${size(estimate.memory)} of memory and ${size(estimate.disk)} of disk.`;
  const sentences = [
    hint,
    cost,
    estimate?.command && !hasButton && `Run \`${estimate.command}\`.`,
    obstacle && lacks === "answer" && `It cannot be solved here, since ${obstacle}.`,
  ].filter(Boolean);
  return [
    sentences.length > 0 && html("p", {}, ...withCode(sentences.join(" "))),
    hasButton && button("Solve", () => start(fen), { class: "primary" }),
  ];
}

function draw() {
  if (running) {
    bar.value = running.share;
    status.textContent = progress(running);
    if (report.parentElement !== box) refill(box, report);
    return;
  }
  const isWanted = offer?.lacks === "answer" || current().state.mode === "analyse";
  const said = complaint && html("p", { role: "alert" }, ...withCode(complaint));
  refill(box, said, ...(offer && isWanted ? proposal(offer) : []));
}

/** Shows the board's position afresh, if it may have gained by the job. */
function takeUp() {
  const { view, state, signal } = current();
  forgetLine();
  if (signal.aborted || !view?.lacks) return;
  for (const node of state.game.nodes) node.review = null;
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {Job | null} first */
async function follow(first) {
  if (running || !first) return;
  /** @type {Job | null} */
  let job = first;
  try {
    while (job?.state === "running") {
      running = job;
      draw();
      const pause = job.seconds < 2 ? 100 : 500;
      await new Promise((resolve) => setTimeout(resolve, pause));
      job = await ask("job", {});
    }
  } finally {
    running = null;
  }
  if (job?.state === "done") offer = null;
  else if (job?.failure) complaint = `Solving failed: ${job.failure}.`;
  else complaint = "Solving was cancelled. What was finished is kept for the next try.";
  draw();
  if (job?.state === "done") takeUp();
}

/** @param {string} fen */
function start(fen) {
  complaint = "";
  return ask("solve", { fen }, { method: "POST" }).then(follow).catch(complain);
}

/**
 * Says how to get what the scene's position lacks, and starts that if it is quick.
 * @param {Scene} scene
 */
export async function offerSolving({ view, state, signal }) {
  complaint = "";
  const { fen, lacks } = view ?? {};
  if (!fen || !lacks || view?.finish || state.mode === "train") {
    offer = null;
    return draw();
  }
  // The last offer stays until this one comes, so that the panel does not jump at each move.
  box.inert = !running;
  const found = await ask("offer", { fen, lacks }, { signal }).catch(onRefusal(() => {}));
  box.inert = false;
  if (signal.aborted) return;
  offer = found ? { ...found, fen, lacks } : null;
  draw();
  if (!found?.estimate?.may_start || isFramed || running) return;
  const job = await ask("job", {}, { signal }).catch(onRefusal(() => {}));
  if (job?.state === "running") return void follow(job).catch(complain);
  if (signal.aborted || !found.estimate.is_quick || tried.has(`${lacks} ${fen}`)) return;
  tried.add(`${lacks} ${fen}`);
  await start(fen);
}
