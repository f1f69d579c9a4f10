import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { at, BROWNE, PHONE, ROOK_GAME, startServer, suite, Visit } from "./support.mjs";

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
  assert.match(await visit.download("Download line"), /\{White mates in 35.*# 1-0/s);
});

scenario("dragging moves or sets up, and Back and reloading work", "", async (visit, page) => {
  await visit.drag("a5", "h2");
  assert.equal(await visit.fen(), "K3r3/8/5k2/8/8/8/7Q/8 w - - 0 1");
  await visit.drag("h2", null);
  await visit.drag("a8", "b7");
  assert.equal(await visit.fen(), "4r3/1K6/5k2/8/8/8/8/8 b - - 1 1");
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
  await visit.press("Previous move");
  await visit.drag("c7", "c8");
  await visit.page.getByRole("dialog").waitFor();
  await visit.page.goBack();
  await visit.page.getByRole("dialog").waitFor({ state: "hidden" });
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

const PASSED = "8/8/8/8/Pp6/8/8/K6k b - a3 0 1";

scenario("setting up keeps and grants en passant", at(PASSED, "&mode=setup"), async (visit) => {
  await visit.verdict("Draw");
  await visit.press("Swap colours");
  assert.equal(await visit.fen(), "k6K/8/8/pP6/8/8/8/8 w - a6 0 1");
  await visit.press("Mirror files");
  assert.equal(await visit.fen(), "K6k/8/8/6Pp/8/8/8/8 w - h6 0 1");
  await visit.verdict("Draw");
  await visit.press("En passant on h6");
  await visit.verdict("mates in 15");
  await visit.press("En passant on h6");
  await visit.verdict("Draw");
  await visit.drag("a8", "a7");
  assert.match(await visit.fen(), / h6 /);
  await visit.press("Mirror ranks");
  await visit.sees("#notice", "en passant on h6 is gone");
  await visit.press("Empty board");
  assert.equal(await visit.fen(), "8/8/8/8/8/8/8/8 w - - 0 1");
});

scenario("the arrow keys go on after a drag", "", async (visit) => {
  await visit.drag("a8", "b7");
  await visit.keys("ArrowLeft");
  assert.equal(await visit.fen(), BROWNE);
});

scenario("the map stays with its piece", `${ROOK_GAME}&ply=1&mode=map&square=f4`, async (visit) => {
  await visit.keys("ArrowRight", "End");
  await visit.sees(".question", "black king");
  assert.match(visit.page.url(), /square=g2/);
  await visit.drag("h4", "a4");
  await visit.sees(".question", "black king");
  await visit.sees('[aria-label="Legend"] li', /^=Draw/);
});

scenario("pasting a FEN, a game, a move or nonsense", "", async (visit) => {
  await visit.type('[FEN "8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69"]');
  await visit.verdict("Black mates in 26");
  await visit.type("rc6");
  await visit.sees(".notation [aria-current]", "Rc6");
  await visit.type("Rh1");
  await visit.sees("#refusal", "not a legal move");
  await visit.type("Qg7+ 70. Kd8 Kd5");
  assert.match(await visit.moves(), /^Rc6\S* Qg7\+ Kd8 Kd5$/);
  await visit.paste("Berlin 1978/79\n8/8/8/4k3/8/8/8/R3K3 w - - 0 1");
  await visit.sees(".eyebrow", "Rook against king");

  const game =
    '[Event "?"]\n[FEN "4k3/8/8/3p4/4P3/8/8/R3K2r w - - 0 1"]\n\n1. Kd2 Rxa1 2. exd5 Ra5 3. d6 *';
  await visit.paste(game);
  await visit.sees('[aria-label="Moves played"]', /Kd2.*2\.exd5Ra5.*3\.d6/);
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
  await visit.sees("#verdict", /is in check.*Change the side to move/);
  await visit.press("Black to move");
  await visit.verdict("White mates in");
  await visit.type("kK6/8/8/8/8/8/8/7R w - - 0 1");
  await visit.sees("#verdict", "next to each other");
  assert.doesNotMatch(await visit.page.locator("#verdict").innerText(), /side to move/);
});

scenario("the starting position has too many pieces, and is legal", "", async (visit, page) => {
  await visit.type("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1");
  await visit.verdict("Too many pieces");
  assert.doesNotMatch(await page.locator("#explorer").innerText(), /castling|is legal|illegal/i);
  await visit.type("1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5");
  await visit.settled();
  await visit.type("O-O");
  assert.equal(await visit.moves(), "e4 e5 Nf3 Nc6 Bc4 Bc5 O-O");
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

scenario("all by keyboard", at("8/8/8/4k3/8/8/8/R3K3 w"), async (visit, page) => {
  const tabTo = async (selector) => {
    for (let stops = 0; !(await page.locator(`${selector}:focus`).count()); stops++) {
      assert.ok(stops < 60, `Tab never reaches ${selector}`);
      await visit.keys("Tab");
    }
  };
  await tabTo(".square");
  await visit.keys("Enter", "ArrowUp", "ArrowUp", "ArrowUp", "Enter");
  await visit.sees(".notation [aria-current]", "Ra4");
  await tabTo(".moves button");
  await visit.keys("Enter");
  await visit.keys("Enter");
  assert.match(await visit.fen(), / b - - 3 2$/);
  await visit.keys("Home", "f");
  assert.match(page.url(), /ply=0&flip/);
  await tabTo('[value="setup"]');
  await visit.keys("Enter");
  await tabTo(".square");
  await visit.keys("n");
  await visit.sees(".eyebrow", "Rook against knight");
  await visit.keys("Delete");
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
  const drawn = await visit.page.$$eval("#board use", (all) => all.map((it) => it.getBBox().width));
  assert.equal(drawn.filter((width) => width > 0).length, 4);
  assert.match(await visit.download(), /\n1\. K\w+ \*\n$/);
  await visit.close();
});
