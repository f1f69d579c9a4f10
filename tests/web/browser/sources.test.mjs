// The page on other tables than Endbase's small ones in a folder. $ENDBASE_REFERENCE/syzygy holds
// real Syzygy files, up to KRPvKR.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { at, launch, ROOK_GAME, startServer, suite, Visit } from "./support.mjs";

const shared = suite();
const { ENDBASE_REFERENCE, ENDBASE_TABLES } = process.env;
const syzygy = join(ENDBASE_REFERENCE ?? "", "syzygy");
const needsSyzygy = { skip: !ENDBASE_REFERENCE && "ENDBASE_REFERENCE is not set" };

async function visiting(t, query, source, flag) {
  const server = await startServer(source, flag);
  t.after(server.stop);
  const visit = await Visit.open(shared.browser, server.url + query);
  t.after(() => visit.close());
  return visit;
}

async function startDaemon(t, folder) {
  const { home, child, stop } = launch("serve", "--dir", resolve(folder), "--socket", "socket");
  t.after(stop);
  const socket = join(home, "socket");
  while (!existsSync(socket) && child.exitCode === null) await setTimeout(20);
  return socket;
}

async function reviewMapAndPlay(visit) {
  await visit.keys("Home", "m");
  await visit.sees(".remarks", "Rh4 turns a win into a draw");
  await visit.keys("ArrowLeft");
  await visit.verdict(/^White (wins|mates in)/);
  await visit.press("Map");
  await visit.sees(".legend", "White wins");
  await visit.press("Play");
  await visit.drag("h6", "h4");
  await visit.sees(".feedback.loss", "turns a win into a draw");
  assert.match(await visit.download(), /49\. Rh4 \$4/);
}

/** Lucena's position, which White wins, until 2.Rd7 gives the rook away. */
async function reviewFivePieces(visit) {
  await visit.paste(at("1K1k4/1P6/8/8/8/8/r7/2R5 w", "&moves=c1d1_d8e7_d1d7_e7d7&ply=0"));
  await visit.verdict("White wins");
  await visit.sees(".best li:last-child", "#");
  await visit.press("Next mistake");
  await visit.sees(".remarks", /Rd7\+ turns a win into a (draw|loss)/);
  await visit.keys("ArrowLeft");
  await visit.press("Play");
  await visit.drag("d1", "d4");
  await visit.sees(".question", "Your move");
  await visit.verdict("White wins");
}

test("through the daemon", async (t) => {
  const socket = await startDaemon(t, ENDBASE_TABLES);
  const visit = await visiting(t, ROOK_GAME, socket, "--socket");
  await reviewMapAndPlay(visit);
  await visit.paste(new URL("?ending=KPvK", visit.page.url()).href);
  await visit.sees("figcaption", "Longest: mate in 28");
  await visit.sees(".diagram", "to move draws");
});

test("on Syzygy files", needsSyzygy, async (t) => {
  const visit = await visiting(t, ROOK_GAME, syzygy);
  await reviewMapAndPlay(visit);
  await visit.paste(new URL("?ending=KPvK", visit.page.url()).href);
  await visit.sees(".card", "hold no counts or depths");
  await visit.sees(".diagram", "to move draws");
});

test("on five pieces", needsSyzygy, async (t) => {
  const visit = await visiting(t, "", syzygy);
  await reviewFivePieces(visit);
  await visit.press("Analyse");
  await visit.sees("#solving", /endbase generate KRPvKR --layers dtm --dir .* \(about /);
});

test("on five pieces through the daemon", needsSyzygy, async (t) => {
  await reviewFivePieces(await visiting(t, "", await startDaemon(t, syzygy), "--socket"));
});
