import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { at, ROOK_GAME, startServer, suite, Visit } from "./support.mjs";

const shared = suite();
const { scenario } = shared;
const ROOK = "8/8/8/4k3/8/8/8/R3K3 w";

scenario("Open, Enter and a slipped drag leave a game alone", "", async (visit, page) => {
  await visit.paste(`[FEN "${ROOK} - - 0 1"]\n\n1. Ra4 Kd5 2. Ke2 *`);
  await visit.keys("End");
  const [game, address] = [await visit.moves(), page.url()];
  await visit.press("Open");
  await page.locator("#text").press("Enter");
  await page.getByLabel("Clock").press("Enter");
  await visit.drag("d5", null);
  await visit.drag("d5", "h8");
  await visit.sees("#notice", "not a legal move");
  assert.deepEqual([await visit.moves(), page.url()], [game, address]);
});

scenario("a game that an edit displaces is kept", ROOK_GAME, async (visit, page) => {
  const game = await visit.moves();
  await visit.press("Black to move");
  await visit.press("White to move");
  await visit.press("Return to it");
  assert.equal(await visit.moves(), game);
  await visit.type(ROOK);
  await visit.sees("#notice", "kept under Games");
  await page.goto(`${shared.server.url}?games`);
  await visit.settled();
  await page.locator(".diagram").click();
  assert.equal(await visit.moves(), game);
});

scenario("a game goes on after a look at the other modes", at(ROOK), async (visit) => {
  await visit.press("Play");
  await visit.drag("a1", "b1");
  const game = await visit.moves();
  assert.match(game, /^Rb1\?! K\w+$/);
  for (const mode of ["Analyse", "Map", "Set up", "Play"]) await visit.press(mode);
  assert.equal(await visit.moves(), game);
  await visit.press("Take back");
  await visit.drag("a1", "a4");
  await visit.press("Analyse");
  await visit.sees(".variation", "Rb1");
});

scenario("the explorer's own link opens whole", `${ROOK_GAME}&ply=3&flip`, async (visit, page) => {
  await page.getByLabel("Comment").fill("Closer");
  await visit.drag("g4", "g3");
  const [game, link] = [await visit.moves(), page.url()];
  await visit.type(ROOK);
  await visit.verdict("White mates in");
  await visit.paste(link);
  assert.deepEqual([await visit.moves(), page.url()], [game, link]);
  await visit.sees(".comment", "Closer");
});

scenario("Back takes no move away", at(ROOK), async (visit, page) => {
  await visit.drag("a1", "a4");
  await page.goBack();
  await visit.drag("a1", "a3");
  assert.match(await visit.moves(), /^Ra4\S* Ra3/);
});

scenario(
  "pieces typed while an answer is awaited all arrive",
  "?mode=setup",
  async (visit, page) => {
    await visit.press("Empty board");
    const release = await visit.withhold();
    await visit.square("a1").focus();
    for (const key of ["K", "ArrowUp", "R", "ArrowUp", "ArrowUp", "k", "ArrowRight", "n"]) {
      await page.keyboard.press(key);
    }
    assert.match(await visit.fen(), /^8\/8\/8\/8\/kn6\/8\/R7\/K7 /);
    await release();
  },
);

scenario("moves made while an answer is awaited all arrive", at(ROOK), async (visit, page) => {
  const release = await visit.withhold();
  await visit.carry("a1", "a4");
  await visit.square("e5").click();
  await visit.square("d5").click();
  await visit.type("Ke2");
  await visit.type("Kc5");
  await page.getByRole("button", { name: "Next move" }).click();
  await visit.type("half typ");
  await page.keyboard.type("Kd");
  await release();
  assert.match((await visit.moves()).replaceAll("?!", ""), /^Ra4 Kd5 Ke2 Kc5 \w+$/);
  assert.equal(await visit.fen(), "Kd");
});

test("a table that is missing in mid-game loses no move", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "endbase-"));
  copyFileSync(join(process.env.ENDBASE_TABLES, "KPvK.ebt"), join(folder, "KPvK.ebt"));
  const server = await startServer(folder);
  t.after(() => server.stop().then(() => rmSync(folder, { recursive: true })));
  const game = at("8/8/P7/8/8/8/7k/K7 w", "&moves=a6a7_h2g3&mode=play&player=w");
  const visit = await Visit.open(shared.browser, server.url + game);
  await visit.type("a8=Q");
  await visit.verdict("This table is not installed");
  assert.match(await visit.moves(), /^a7 Kg3\S* a8=Q$/);
  assert.match(await visit.download(), /a8=Q \*/);
  await visit.press("Take back");
  await visit.press("Analyse");
  assert.match(await visit.moves(), /a8=Q$/);
  await visit.sees(".tally", "could not check");
  await visit.close();
});

test("the page works where storage is refused", async () => {
  const visit = await Visit.open(shared.browser, shared.server.url);
  await visit.page.addInitScript(() => {
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("refused", "SecurityError");
      },
    });
  });
  await visit.page.goto(shared.server.url + ROOK_GAME);
  await visit.press("Switch between light and dark");
  await visit.press("Black to move");
  await visit.page.getByRole("link", { name: "Games" }).click();
  await visit.sees(".diagram", "8 plies");
  await visit.close();
});
