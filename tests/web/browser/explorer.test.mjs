import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { at, BROWNE, DESKTOP, PHONE, startServer, suite, Visit } from "./support.mjs";

const shared = suite();
const { scenario } = shared;

scenario("a verdict, ranked moves and a line to step through", "", async (visit, page) => {
  await visit.verdict("White mates in 35");
  assert.equal(await visit.fen(), BROWNE);
  assert.equal(await page.locator(".moves button").count(), 3);
  await visit.sees(".group.win li:first-child", "mate in 35");
  const line = page.getByRole("list", { name: "Best line" }).getByRole("button");
  assert.equal(await line.count(), 69);
  await page.keyboard.press("ArrowRight");
  await visit.verdict("White mates in 34");
  assert.equal(await line.count(), 68);
  await line.last().click();
  await visit.verdict("White wins by checkmate");
  assert.match(await visit.download(), /\[FEN "K3r3.*35\. Q\w+# 1-0/s);
  await visit.press("Previous move");
  await visit.verdict(/White mates in 1$/);
  await visit.press("Go to the start");
  assert.equal(await visit.fen(), BROWNE);
  assert.match(await visit.download(), /\{White mates in 35.*# 1-0/s);
});

scenario("dragging moves or sets up, and Back and reloading work", "", async (visit, page) => {
  await visit.drag("a8", "b7");
  assert.equal(await visit.fen(), "4r3/1K6/5k2/Q7/8/8/8/8 b - - 1 1");
  await visit.drag("a5", "h2");
  assert.equal(await visit.fen(), "4r3/1K6/5k2/8/8/8/7Q/8 b - - 1 1");
  await visit.drag("h2", null);
  await visit.verdict("Black mates in");
  await page.reload();
  await visit.verdict("Black mates in");
  for (let back = 0; back < 3; back++) await page.goBack();
  await visit.verdict("White mates in 35");
  assert.equal(await visit.fen(), BROWNE);
});

scenario(
  "flip, side to move, clock and rule",
  at("8/8/8/4k3/8/8/8/R3K3 w"),
  async (visit, page) => {
    await visit.press("Flip the board");
    assert.equal(await page.locator(".square").first().getAttribute("data-square"), "h1");
    await visit.press("Black to move");
    assert.match(await visit.fen(), / b /);
    await page.getByLabel("Clock").fill("90");
    await page.keyboard.press("Enter");
    await visit.verdict("Draw by the fifty-move rule");
    await visit.sees(".group h2", "Saved by the fifty-move rule");
    await page.getByLabel("Fifty-move rule").uncheck();
    await visit.verdict("White mates in");
    assert.match(page.url(), /_b_-_-_90_1&flip&no-fifty-move-rule$/);
  },
);

scenario("a promotion asks for its piece", at("8/2P5/8/8/8/8/k1K5/8 w"), async (visit) => {
  await visit.square("c7").click();
  await visit.square("c8").click();
  await visit.press("white rook");
  await visit.sees(".notation [aria-current]", "c8=R");
});

scenario("setting up from the tray", "?mode=setup", async (visit, page) => {
  await visit.press("Kings only");
  await visit.verdict("Draw by insufficient material");
  await visit.drag(page.getByRole("button", { name: "white queen", exact: true }), "d1");
  await visit.press("black rook");
  await visit.square("a8").click();
  await visit.settled();
  assert.match(await visit.fen(), /^r3k3\/8\/8\/8\/8\/8\/8\/3QK3 w/);
  await visit.press("Swap colours");
  assert.match(await visit.fen(), /^3qk3\/8\/8\/8\/8\/8\/8\/R3K3 b/);
  await visit.press("Remove pieces");
  await visit.square("d8").click();
  await visit.verdict("White mates in");
});

scenario("pasting a FEN, a game, a move or nonsense", "", async (visit, page) => {
  await visit.type('[FEN "8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69"]');
  await visit.verdict("Black mates in 26");
  await visit.type("rc6");
  await visit.sees(".notation [aria-current]", "Rc6");
  await visit.type("Rh1");
  await visit.sees("#refusal", "not a legal move");

  const game =
    '[Event "?"]\n[FEN "4k3/8/8/3p4/4P3/8/8/R3K2r w - - 0 1"]\n\n1. Kd2 Rxa1 2. exd5 Ra5 3. d6 *';
  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, game);
  await visit.sees('[aria-label="Moves played"]', /2\.\.\.Ra5.*3\.d6/);
  assert.equal(await visit.fen(), "4k3/8/8/3P4/8/8/3K4/r7 b - - 0 2");
});

scenario("a FEN is only ever text", at('<img src=x onerror="alert(1)">'), async (visit, page) => {
  await visit.verdict("That is not a position");
  await visit.sees("#verdict", "<img");
  await visit.type("<b>bold</b>/8 w - - 0 1");
  await visit.sees("#refusal", "<b>bold");
  assert.equal(await page.locator("main img, #refusal b").count(), 0);
});

scenario("an illegal position can be put right", "", async (visit) => {
  await visit.type("k6R/8/8/8/8/8/8/K7 w - - 0 1");
  await visit.verdict("Illegal position");
  await visit.sees("#verdict", /is in check.*change the side to move/);
  await visit.press("Black to move");
  await visit.verdict("White mates in");
});

scenario("the map", at("7k/8/8/8/P7/8/8/7K w"), async (visit, page) => {
  await visit.press("Map");
  await visit.square("h8").click();
  await visit.sees(".question", "black king");
  assert.equal(await page.locator(".mark").count(), 58);
  assert.equal(await visit.square("e8").getAttribute("aria-label"), "e8, Draw");
  assert.match(await visit.square("f8").getAttribute("aria-label"), /White mates in/);
  await visit.square("e8").click();
  await visit.verdict("Draw");
  assert.match(await visit.fen(), /^4k3/);
  assert.match(page.url(), /mode=map&square=e8/);
});

scenario(
  "a game with a blunder, a take-back and hints",
  at("7k/8/8/5K2/8/8/8/R7 w"),
  async (visit, page) => {
    await visit.press("Play");
    await visit.drag("a1", "c2");
    assert.match(await visit.fen(), /R7 w/);
    await visit.drag("a1", "g1");
    await visit.sees(".question", "Your move");
    await visit.drag("g1", "g7");
    await visit.verdict("Draw by insufficient material");
    await visit.sees(".feedback", "turns a win into a draw");
    assert.match(await visit.download(), /Rg7\+ \$4/);
    await visit.press("Take back");
    await visit.verdict("White mates in");
    await page.goBack();
    await visit.verdict("Draw by insufficient material");
    await visit.press("Start again");
    while (await page.getByRole("button", { name: "Hint" }).isEnabled()) {
      await visit.press("Hint");
      const uci = await page.locator(".arrows path").getAttribute("data-move");
      await visit.drag(uci.slice(0, 2), uci.slice(2, 4));
      await visit.sees(".feedback.win", "as good as any");
    }
    await visit.verdict("White wins by checkmate");
  },
);

scenario("all by keyboard", at("8/8/8/4k3/8/8/8/R3K3 w"), async (visit, page) => {
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
    await visit.settled();
  };
  const tabTo = async (selector) => {
    for (let stops = 0; !(await page.locator(`${selector}:focus`).count()); stops++) {
      assert.ok(stops < 60, `Tab never reaches ${selector}`);
      await keys("Tab");
    }
  };
  await tabTo(".square");
  await keys("Enter", "ArrowUp", "ArrowUp", "ArrowUp", "Enter");
  await visit.sees(".notation [aria-current]", "Ra4");
  await tabTo(".moves button");
  await keys("Enter");
  await keys("Enter");
  assert.match(await visit.fen(), / b - - 3 2$/);
  await keys("Home", "f");
  assert.match(page.url(), /ply=0&flip/);
  await tabTo('[value="setup"]');
  await keys("Enter");
  await tabTo(".square");
  await keys("n");
  await visit.sees(".eyebrow", "Rook against knight");
  await keys("Delete");
  await visit.sees(".eyebrow", "Rook against king");
});

scenario(
  "a phone takes taps",
  "",
  async (visit) => {
    await visit.square("a8").tap();
    await visit.square("b7").tap();
    await visit.sees(".notation [aria-current]", "Kb7");
  },
  PHONE,
);

scenario("from the list to an ending and its positions", "?endings", async (visit, page) => {
  await visit.sees(".title", "35 endings installed");
  await visit.sees(".card header", "0 of 110 installed");
  await page.getByRole("searchbox").fill("KRPvKR");
  await page.getByRole("link", { name: "KRPvKR", exact: true }).click();
  await visit.sees(".problem code", "endbase generate KRPvKR --dir");
  await page.goBack();
  await page.getByRole("link", { name: "KRvKN WDL" }).click();
  await visit.sees("h1", "Rook against knight");
  await visit.sees(".legend li", /White wins.*48\.\d%/);
  await page.getByRole("img", { name: "Longest: mate in 40" }).waitFor();
  await visit.sees(".diagram", "White mates in 40");
  await visit.press("Show more");
  await visit.sees('[role="status"]', /^18 positions$/);
  await page.locator(".diagram", { hasText: "Black to move loses" }).first().click();
  await visit.sees("#verdict", "Mutual zugzwang");
  await page.getByRole("link", { name: "Rook against knight" }).click();
  await page.getByRole("button", { name: "Play the hardest" }).click();
  await visit.verdict("White mates in 40");
  await visit.sees(".question", "Your move");
});

test("a missing table, an absent drive and a stopped server each say what to do", async (t) => {
  const home = mkdtempSync(join(tmpdir(), "endbase-"));
  const [drive, away] = [join(home, "drive"), join(home, "away")];
  const install = (name) => {
    copyFileSync(join(process.env.ENDBASE_TABLES, `${name}.ebt`), join(home, "partial"));
    renameSync(join(home, "partial"), join(drive, `${name}.ebt`));
  };
  mkdirSync(drive);
  ["KQvK", "KRvK"].forEach(install);
  const own = await startServer(drive);
  t.after(() => Promise.all([own.stop(), rmSync(home, { recursive: true })]));
  renameSync(drive, away);

  const visit = await Visit.open(shared.browser, own.url + at("8/8/8/4k3/8/8/8/R3K3 w"));
  const retry = async () => {
    for (let tries = 0; await visit.page.locator(".problem").count(); tries++) {
      assert.ok(tries < 200, "trying again never helps");
      await visit.page.waitForTimeout(300);
      await visit.press("Try again");
    }
  };
  await visit.sees(".problem", /cannot be reached.*plugged in/);
  renameSync(away, drive);
  await retry();
  await visit.type(BROWNE);
  await visit.sees(".problem code", "endbase generate KQvKR --dir");
  install("KQvKR");
  await retry();
  await visit.verdict("White mates in 35");
  await own.stop();
  await visit.press("Next move");
  await visit.sees(".problem", /not running.*endbase web/);
  await visit.close();
});

for (const [size, device, colorScheme] of [
  ["desktop", DESKTOP, "light"],
  ["phone", PHONE, "dark"],
]) {
  test(`each page fits a ${size} and is accessible in ${colorScheme}`, async () => {
    const visit = await Visit.open(shared.browser, shared.server.url, { ...device, colorScheme });
    const game = at(BROWNE, "&moves=a8b7_e8e7&mode=play&player=w");
    const modes = [at(BROWNE, "&moves=a8b7"), "?mode=setup", "?mode=map", game];
    for (const query of [...modes, "?endings", "?ending=KPvK", "?fen=8/8/8/8/8/8/8/8_w"]) {
      await visit.page.goto(shared.server.url + query);
      await visit.settled();
      const width = await visit.page.evaluate(() => document.documentElement.scrollWidth);
      assert.ok(width <= device.viewport.width, `${query} is ${width} pixels wide`);
      const { violations } = await visit.page.evaluate(`${axe.source}; axe.run()`);
      const faults = violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html }) => `${id}: ${html}`),
      );
      assert.deepEqual(faults, [], query);
    }
    const background = () =>
      visit.page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const isDark = async () => Number((await background()).match(/\d+/)[0]) < 128;
    assert.equal(await isDark(), colorScheme === "dark");
    await visit.press("Switch between light and dark");
    await visit.page.reload();
    await visit.settled();
    assert.equal(await isDark(), colorScheme !== "dark");
    await visit.close();
  });
}
