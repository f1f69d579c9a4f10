// The Train page, and exercises on the board.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { PHONE, suite, Visit } from "./support.mjs";

const shared = suite();
const { scenario } = shared;

/** Only d7 wins, and the pawn then queens. */
const RACE = "6k1-8-3P4-8-8-8-8-3K4_w_win";
/** Only Ke6 catches the pawn. */
const CHASE = "8-8-2P5-5k2-8-8-4K3-8_b_draw";
const SET = `?train&set=${RACE}.${CHASE}`;

async function play(visit, ...moves) {
  for (const move of moves) {
    await visit.type(move);
    await visit.sees("#panel", move);
  }
}

async function follow(visit, name) {
  await visit.page.getByRole("link", { name }).first().click();
  await visit.settled();
}

/** Plays what the tables say is best, with no hint, until the exercise ends. */
async function playPerfectly(visit) {
  while (/to play and/.test(await visit.page.locator("#verdict h1").innerText())) {
    const query = new URL(visit.page.url()).searchParams;
    const moves = (query.get("moves") ?? "").match(/([a-h][1-8]){2}[qrbn]?/g) ?? [];
    const game = new URLSearchParams({ fen: query.get("fen"), moves: moves.join(" ") });
    const best = await (await fetch(`${shared.server.url}explorer/best?${game}`)).json();
    await play(visit, best.san);
  }
}

scenario(
  "a set of the chosen kind is made, and its link and file hold it",
  "?train",
  async (visit, page) => {
    await page.getByLabel("Ending", { exact: true }).selectOption("KRvKP");
    await page.getByLabel("Task").selectOption("Hold");
    await visit.press("Make a set");
    await visit.sees("h1", "A set of 10 exercises");
    const boards = (of) =>
      of.locator(".diagram > svg").evaluateAll((all) => all.map((it) => it.ariaLabel));
    for (const board of await boards(page)) assert.match(board, /white rook/);
    for (const words of await page.locator(".diagram span").allInnerTexts()) {
      assert.match(words, /to play and draw/);
    }
    assert.equal(
      (await visit.download()).match(/\[ChapterName "\d+\. Draw KRvKP \(easy\)"\]/g).length,
      10,
    );

    const pupil = await Visit.open(
      shared.browser,
      await page.getByLabel("Link to this set").inputValue(),
    );
    assert.deepEqual(await boards(pupil.page), await boards(page));
    await pupil.close();
    await page.goBack();
    await visit.sees("h1", "Train");
    assert.equal(await page.getByLabel("Ending", { exact: true }).inputValue(), "KRvKP");
  },
);

scenario("a win is played out, a draw is held, and both stay solved", SET, async (visit, page) => {
  await visit.press("Start");
  await visit.verdict("White to play and win");
  assert.doesNotMatch(await page.locator("#explorer").innerText(), /mates|d7/);
  await visit.drag("d6", "d7");
  await play(visit, "d8=Q");
  await visit.verdict("Solved");
  await visit.press("Next");
  await visit.verdict("Black to play and draw");
  await playPerfectly(visit);
  await visit.verdict("Solved");
  await visit.press("Next");
  await page.reload();
  await visit.sees(".title", "You have solved them all");
});

scenario(
  "a mistake stops the game, and its exercise comes again until it is solved",
  SET,
  async (visit, page) => {
    await visit.press("Start");
    await play(visit, "Kd2");
    await visit.verdict("The win is gone");
    assert.doesNotMatch(await page.locator("#panel").innerText(), /d7/);
    await visit.press("Try again");
    await visit.sees(".feedback", "Kd2 turns a win into a draw");
    await play(visit, "d7", "d8=Q");
    await visit.sees("#verdict", "You will meet this one again");
    await visit.press("Next");
    await visit.press("Skip");
    await visit.sees("#verdict", "Exercise 1 of 2");

    await page.goto(`${shared.server.url}?train`);
    await visit.sees(".card", "You missed 1 exercise");
    await visit.press("Try them again");
    await play(visit, "d7", "d8=Q");
    await visit.verdict("Solved");
    await follow(visit, "Train");
    await visit.sees(".title", "You have solved 1");
    assert.equal(await page.getByText("Meet again").count(), 0);
  },
);

test("where storage is refused, a hint still counts until the page closes", async (t) => {
  const visit = await Visit.open(shared.browser, shared.server.url + SET);
  t.after(() => visit.close());
  await visit.page.addInitScript(() => {
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("refused", "SecurityError");
      },
    });
  });
  await visit.page.reload();
  await visit.press("Start");
  await visit.press("Hint");
  await visit.sees(".feedback", "Try d7");
  await play(visit, "d7", "d8=Q");
  await visit.verdict("Finished");
  await follow(visit, "Train");
  await visit.sees(".card", "You missed 1 exercise");
});

scenario(
  "a cut link, and an ending with no exercise, are explained",
  SET.slice(0, -9),
  async (visit, page) => {
    await visit.sees(".problem", "cut short");
    await page.getByLabel("Ending", { exact: true }).selectOption("KQvK");
    await page.getByLabel("Task").selectOption("Hold");
    await visit.press("Make a set");
    await visit.sees("[role=status]", "no such exercise");
  },
);

scenario(
  "an exercise with no table says what is missing",
  "?train&set=1K1k4-1P6-8-8-8-8-r7-2R5_w_win",
  async (visit) => {
    await visit.press("Start");
    await visit.sees("#verdict", "generate KRPvKR");
  },
);

scenario(
  "on a phone the board, the cost and the buttons share the screen, and axe finds no fault",
  "?train",
  async (visit, page) => {
    const check = async () => {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        [],
      );
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    };
    await check();
    await page.goto(shared.server.url + SET);
    await visit.settled();
    await check();
    await visit.press("Start");
    await visit.drag("d1", "d2");
    await visit.verdict("The win is gone");
    await check();
    for (const part of ["#board", ".feedback", "#panel .actions"]) {
      const { y, height } = await page.locator(part).boundingBox();
      assert.ok(y >= 0 && y + height <= PHONE.viewport.height, part);
    }
  },
  PHONE,
);
