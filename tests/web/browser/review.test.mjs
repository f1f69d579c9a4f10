import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { at, ROOK_GAME, suite } from "./support.mjs";

const { scenario } = suite();

const ROOK_PGN = `[White "Müller, \\"Ann\\""]
[Black "Bell"]
[Result "1/2-1/2"]
[FEN "8/R7/8/8/5k1p/8/3K4/8 w - - 0 46"]

46. Rh7! {Behind the pawn} Kg4 (46... Kg3 47. Ke3 ({or} 47. Ke2)) 47. Ke3 h3 48. Rh6 Kg3 49. Rh4 Kg2 1/2-1/2
`;

/** It castles before it enters the tables. */
const LONG_PGN = `[White "Early"]
[Black "Late"]
[FEN "r3k2r/8/8/8/8/8/1P6/R3K2R w KQkq - 0 1"]

1. O-O Rxa1 2. Rxa1 Rh2 3. Kxh2 Kd7 4. Ra6 Kc7 *
`;

const oneLine = (text) => text.replace(/\s+/g, " ");

scenario("a game's mistakes are marked as annotate marks them", ROOK_GAME, async (visit, page) => {
  assert.match(await visit.moves(), /Rh4\?\? /);
  await visit.sees(".notation .serious", /^turns a win into a draw\. Best is \w+/);
  await visit.sees(".tally", /White: 1 mistake/);
  const told = await page.locator(".strip").getAttribute("aria-label");
  assert.match(told, /^White wins after 46\. Rh7\. Draw after 49\. Rh4/);

  const pgn = oneLine(await visit.download());
  const input = pgn.replace(/ \$\d+ \{.*?\}/g, "");
  const args = ["annotate", "--dir", process.env.ENDBASE_TABLES];
  const annotated = execFileSync(process.env.ENDBASE, args, { input, stdio: "pipe" });
  const marks = (text) => text.match(/\S+ \$\d \{.*?\}/g);
  assert.deepEqual(marks(pgn), marks(oneLine(`${annotated}`)));

  await visit.keys("Home", "m");
  await visit.sees(".notation [aria-current]", "Rh4??");
  await visit.sees(".remarks", "Rh4 turns a win into a draw");
  await visit.keys("ArrowLeft");
  await visit.sees(".group.draw .played", "Rh4played");
  await page.locator(".strip i").first().click();
  await visit.sees(".notation [aria-current]", "Rh7");
});

scenario("another move makes a variation", `${ROOK_GAME}&ply=6`, async (visit, page) => {
  const game = await visit.moves();
  await visit.drag("h6", "g6");
  await visit.keys("ArrowRight");
  assert.match(await visit.moves(), /Rh4\?\? Rg6\+ K\w+ Kg2/);
  await page.getByLabel("Comment").fill("The king is driven {away}_100%");
  await visit.press("Previous move");
  await page.reload();
  await visit.sees(".variation [aria-current]", "Rg6+");
  const variation = /\(49\. Rg6\+ K\w+ \{The king is driven \(away\)_100%\}\) 49\.\.\. Kg2/;
  assert.match(oneLine(await visit.download()), variation);

  await visit.keys("ArrowUp");
  await visit.sees(".notation [aria-current]", "Rh4");
  await visit.keys("ArrowDown");
  await visit.press("Make main line");
  await visit.sees(".variation", "Rh4??");
  await visit.press("Delete");
  assert.equal(await visit.moves(), game);
  await page.goBack();
  await visit.sees(".comment", "driven");
});

scenario("a PGN keeps its tags, variations and comments", "", async (visit, page) => {
  const buffer = Buffer.from(ROOK_PGN.replaceAll("\n", "\r\n"), "latin1");
  const choosing = page.waitForEvent("filechooser");
  await visit.press("Open a PGN file");
  await (await choosing).setFiles({ name: "one.pgn", mimeType: "text/plain", buffer });
  await visit.sees(".record h2", 'Müller, "Ann" – Bell');
  const pgn = await visit.download();
  assert.ok(pgn.includes('[White "Müller, \\"Ann\\""]'), pgn);
  assert.match(
    oneLine(pgn),
    /46\. Rh7 \$1 .*\{Behind the pawn\}.*\(46\.\.\. Kg3.*\(\{or\} 47\. Ke2/,
  );
  assert.match(pgn, /1\/2-1\/2\n$/);
  await visit.paste(pgn);
  assert.equal(await visit.download(), pgn);
});

scenario("moves before the tables are kept, and not called sound", "", async (visit) => {
  await visit.paste(LONG_PGN);
  assert.equal(await visit.fen(), "4k3/8/8/8/8/8/1P5K/R7 b - - 0 3");
  assert.match(await visit.moves(), /^O-O Rxa1 Rxa1 Rh2 Kxh2 /);
  await visit.sees(".tally", "The tables could not check 5 moves");
  await visit.keys("Home");
  await visit.verdict("Not in the tables yet");
  await visit.press("Go to 3. Kxh2");
  await visit.verdict("White mates in");
  assert.match(await visit.download(), /KQkq.*1\. O-O Rxa1/s);
});

scenario("a dropped file lists its games with their mistakes", "?endings", async (visit, page) => {
  const broken = '[White "Slip"]\n\n1. e4 e5 2. Ke3 *\n';
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "club.pgn"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, [LONG_PGN, ROOK_PGN, broken].join("\n"));
  await visit.sees(".card header", /club\.pgn3 games/);
  await visit.sees(".games > li:nth-child(3)", /Line 16: "Ke3" is not a legal move/);
  await page.getByRole("link", { name: "49. Rh4" }).click();
  await visit.sees(".notation [aria-current]", "Rh4??");
  await page.goBack();
  await page.reload();
  await visit.sees(".mistakes", "49. Rh4 turns a win into a draw");
});

const MARKUP = '<img src=x onerror="alert(1)">';

scenario(
  "names and comments are only ever text",
  at("8/8/8/4k3/8/8/8/R3K3 w"),
  async (visit, page) => {
    await visit.paste(
      `[White "<b>x</b>"]\n[FEN "8/8/8/4k3/8/8/8/R3K3 w - - 0 1"]\n\n1. Ra4 {${MARKUP}} *`,
    );
    await visit.sees(".comment", MARKUP);
    await visit.sees(".record h2", "<b>x</b>");
    assert.equal(await page.locator("main img").count(), 0);
  },
);
