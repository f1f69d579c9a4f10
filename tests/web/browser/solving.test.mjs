// Positions that no table has.

import assert from "node:assert/strict";
import { test } from "node:test";
import { at, startServer, suite, Visit } from "./support.mjs";

const solving = (...flags) => startServer(undefined, undefined, "--solved", "solved", ...flags);
const shared = suite(() => solving("--auto-solve", "60"));

const ROOK = "8/8/8/8/8/8/6k1/4K2R w K - 0 1";
/** It takes minutes. */
const OPPOSED_PAWNS = "8/5k2/8/R2p4/3P4/7K/r7/8 w - - 0 1";

shared.scenario("a small position with castling is solved unasked", at(ROOK), async (visit) => {
  await visit.verdict(/^White mates in/);
  await visit.press("Black to move");
  assert.match(await visit.fen(), / b K /);
  await visit.verdict("Draw");
  await visit.press("Set up");
  await visit.press("White O-O");
  assert.match(await visit.fen(), / b - /);
});

test("the button solves, and a long job shows its progress until it is cancelled", async (t) => {
  const server = await solving("--auto-solve", "0");
  t.after(server.stop);
  const visit = await Visit.open(shared.browser, server.url + at("k7/8/8/8/8/8/8/4K2R w K"));
  t.after(() => visit.close());
  await visit.verdict("No table covers castling");
  await visit.sees("#solving", /takes about 1 second, .* of memory and .* of disk/);
  await visit.press("Solve");
  await visit.verdict(/^White mates in/);
  await visit.drag("e1", "g1");
  assert.match(await visit.moves(), /^O-O/);

  await visit.paste(OPPOSED_PAWNS);
  await visit.press("Solve");
  await visit.sees("#solving", /Solving: \d+%/);
  await visit.page.reload();
  await visit.press("Cancel");
  await visit.sees("#solving", "was cancelled");
  await visit.sees("#solving button", "Solve");
});
