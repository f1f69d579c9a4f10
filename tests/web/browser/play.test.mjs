import assert from "node:assert/strict";
import { at, suite } from "./support.mjs";

const { scenario } = suite();
const playing = (fen, moves = "") =>
  at(fen, `&moves=${moves}&mode=play&player=${fen.split(" ")[1]}`);
const hinted = async (visit) => {
  await visit.press("Hint");
  return visit.page.locator(".arrows path").getAttribute("data-move");
};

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
    await visit.sees(".feedback.loss", /You tried this before: Rg7\+ turns a win into a draw/);
    await page.goBack();
    await visit.verdict("Draw by insufficient material");
    await visit.press("Start again");
    while (await page.getByRole("button", { name: "Hint" }).isEnabled()) {
      await visit.press("Hint");
      const uci = await page.locator(".arrows path").getAttribute("data-move");
      await visit.drag(uci.slice(0, 2), uci.slice(2, 4));
      await visit.sees(".feedback.win", /best|only|checkmate/);
    }
    await visit.verdict("White wins by checkmate");
  },
);

scenario("a mate is called a mate", playing("7k/8/6K1/8/8/8/8/R7 w"), async (visit) => {
  await visit.drag("a1", "a8");
  await visit.sees(".feedback", "Ra8# is checkmate.");
});

scenario("a forced move is called forced", playing("7k/8/5K2/8/8/8/8/6R1 b"), async (visit) => {
  await visit.drag("h8", "h7");
  await visit.sees(".feedback", "Kh7 is the only legal move.");
});

scenario("the single best move is named so", playing("7k/8/8/5K2/8/8/8/R7 w"), async (visit) => {
  await visit.type("Kg6");
  await visit.sees(".feedback", "Kg6 is the best move.");
  await visit.paste(playing("8/8/8/8/8/1k6/1R6/4K3 b"));
  await visit.drag("b3", "b2");
  await visit.sees(".feedback", "Kxb2 is the only move that keeps the result.");
});

scenario(
  "changing sides keeps who played what",
  playing("8/8/8/4k3/8/8/8/R3K3 w"),
  async (visit) => {
    await visit.drag("a1", "b1");
    await visit.sees(".feedback", "Rb1 loses");
    await visit.press("Change sides");
    await visit.sees(".question", "Your move");
    await visit.sees(".feedback", "Rb1 loses");
    const pgn = await visit.download();
    assert.match(pgn, /\[White "Player and Endbase"\]\n\[Black "Endbase"\]/);
    assert.match(pgn, /1\. Rb1 \$6 \{Endbase: loses/);
  },
);

const SHUFFLE = "f1e2_a8a7_e2f1_a7a8_f1e2_a8a7";

scenario(
  "a third repetition is a mistake",
  playing("k7/2K5/8/8/8/8/8/4NB2 w", SHUFFLE),
  async (visit) => {
    await visit.drag("e2", "f1");
    await visit.verdict("Draw by threefold repetition");
    await visit.sees(".feedback.loss", "Bf1 turns a win into a draw");
    await visit.press("Take back");
    await visit.press("Analyse");
    await visit.sees(".group.draw .played", "Bf1");
  },
);

scenario(
  "no mate is announced that the clock forbids",
  at("8/8/8/8/8/2k5/7P/K2Q4 w - - 98 80"),
  async (visit, page) => {
    await visit.verdict("White mates in 7");
    assert.equal(await page.locator(".group.win .moves button").count(), 2);
    await visit.sees(".best li:first-child", /h[34]/);
  },
);

scenario(
  "the hint and the defence take a free rook",
  playing("7k/8/8/3b4/8/8/R7/6K1 b"),
  async (visit) => {
    assert.equal(await hinted(visit), "d5a2");
    await visit.press("Change sides");
    assert.equal(await visit.moves(), "Bxa2");
  },
);

scenario(
  "the hint is not criticised",
  playing("8/8/8/4k3/8/8/4P3/R3K3 w - - 90 1"),
  async (visit) => {
    const uci = await hinted(visit);
    await visit.drag(uci.slice(0, 2), uci.slice(2, 4));
    await visit.sees(".feedback.win", /best|only/);
  },
);
