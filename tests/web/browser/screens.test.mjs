import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import {
  at,
  BROWNE,
  DESKTOP,
  LANDSCAPE,
  NARROW,
  PHONE,
  ROOK_GAME,
  suite,
  Visit,
} from "./support.mjs";

const shared = suite();
const REVIEW = `${ROOK_GAME}&ply=7`;
const PLAY = at("8/8/8/4k3/8/8/8/R3K3 w", "&moves=.a1b1_~e5d4&mode=play&player=w");
const BOARDS = [REVIEW, "?mode=setup", `${REVIEW}&mode=map`, PLAY, at("8/8/8/8/8/8/8/8 w")];
const PAGES = [...BOARDS, "?endings", "?ending=KRvK", "?games"];

/** Goes to a page as its own links do, which is quicker than loading it. */
async function show(visit, query) {
  await visit.page.evaluate(
    async (url) => (await import("./page/address.js")).navigate(url),
    query,
  );
  await visit.settled();
}

/** What scrolls sideways, and which parts lie over one another. */
function misfits() {
  const all = (selector) =>
    [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
  const scrolls = (it) =>
    it === document.documentElement || getComputedStyle(it).overflowX === "auto";
  const wide = all("*").filter((it) => scrolls(it) && it.scrollWidth > it.clientWidth + 1);
  const spilling = all("button:not(.square)").filter((it) => it.scrollWidth > it.clientWidth + 1);
  const parts = all(
    ".masthead :is(a, button), .board, .toolbar button, .entry, .tabs button, .verdict, .panel, .options",
  );
  const overlaps = (one, other) => {
    const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
    const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    return across > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  };
  const covered = parts.filter((one, at) =>
    parts.slice(0, at).some((other) => overlaps(one, other)),
  );
  return [...wide, ...spilling, ...covered].map((it) => it.outerHTML.slice(0, 90));
}

for (const [name, device, fontSize] of [
  ["320 pixels", NARROW, ""],
  ["a phone on its side", LANDSCAPE, ""],
  ["a phone with text of twice the size", PHONE, "200%"],
]) {
  const steps = async (visit, page) => {
    await page.evaluate(
      (size) => document.documentElement.style.setProperty("font-size", size),
      fontSize,
    );
    for (const query of PAGES) {
      await show(visit, query);
      assert.deepEqual(await page.evaluate(misfits), [], query);
      assert.equal(await page.evaluate(() => innerWidth), device.viewport.width, query);
    }
  };
  shared.scenario(`each page fits ${name}`, "?games", steps, device);
}

shared.scenario(
  "a phone shows the board with what the mode needs",
  "?games",
  async (visit, page) => {
    for (const [query, ...needs] of [
      [at(BROWNE), ".moves button"],
      [REVIEW, ".strip", ".feedback", ".moves button"],
      [at("8/8/8/8/8/8/8/8 w", "&mode=setup"), ".tray"],
      ["?mode=map", ".picker", ".legend"],
      [PLAY, ".feedback", ".actions"],
    ]) {
      await show(visit, query);
      for (const selector of ["#text", "#board", "#verdict h1", ...needs]) {
        const { y, height } = await page.locator(selector).first().boundingBox();
        assert.ok(y >= 0 && y + height <= 720, `${selector} ends at ${y + height} in ${query}`);
      }
    }
  },
  PHONE,
);

for (const [size, device, colorScheme] of [
  ["desktop", DESKTOP, "light"],
  ["phone", PHONE, "dark"],
]) {
  test(`each page fits a ${size} and is accessible in ${colorScheme}`, async (t) => {
    const visit = await Visit.open(shared.browser, shared.server.url, { ...device, colorScheme });
    t.after(() => visit.close());
    await visit.page.evaluate(axe.source);
    for (const query of PAGES) {
      await show(visit, query);
      assert.deepEqual(await visit.page.evaluate(misfits), [], query);
      const { violations } = await visit.page.evaluate("axe.run()");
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
  });
}
