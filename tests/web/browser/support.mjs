// A real `endbase web` on loopback, and Chromium to drive its page.
//
// $ENDBASE is the program, and $ENDBASE_TABLES a folder with all tables of 3 and 4 pieces.
// $CHROMIUM names the browser, if `chromium` is not on the PATH.
// $ENDBASE_PAGE is a folder to take the page's files from, which saves a build after each edit.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

export const BROWNE = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };
export const NARROW = { ...PHONE, viewport: { width: 320, height: 568 } };
export const LANDSCAPE = { ...PHONE, viewport: { width: 720, height: 390 } };

/** A game in which 49.Rh4 turns a win into a draw. */
export const ROOK_GAME =
  "?fen=8/R7/8/8/5k1p/8/3K4/8_w_-_-_0_46&moves=a7h7_f4g4_d2e3_h4h3_h7h6_g4g3_h6h4_g3g2";

/** Runs the program with a home of its own, so that it leaves nothing in the user's. */
export function launch(...args) {
  const home = mkdtempSync(join(tmpdir(), "endbase-"));
  const folders = ["STATE_HOME", "CACHE_HOME", "DATA_HOME", "RUNTIME_DIR"];
  const own = Object.fromEntries(folders.map((it) => [`XDG_${it}`, home]));
  const env = { ...process.env, ...own, ENDBASE_SOLVED: "off" };
  const options = { cwd: home, env, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn(resolve(process.env.ENDBASE), [...args, "--log-level", "error"], options);
  const ended = once(child, "exit").then(() => rmSync(home, { recursive: true }));
  const stop = () => {
    child.kill();
    return ended;
  };
  return { child, home, stop };
}

export async function startServer(source = process.env.ENDBASE_TABLES, flag = "--dir", ...more) {
  const args = ["--listen", "127.0.0.1:0", "--timeout", "60000", flag, resolve(source)];
  const { child, stop } = launch("web", ...args, ...more);
  const [line] = await once(child.stdout, "data");
  return { url: String(line).trim().split(" ")[1], stop };
}

export function startBrowser() {
  const onPath = () => execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath(), args });
}

/** One browser and one server for a file's tests. */
export function suite(start = startServer) {
  const shared = {
    scenario(name, query, steps, device) {
      test(name, async (t) => {
        const visit = await Visit.open(shared.browser, shared.server.url + query, device);
        t.after(() => visit.close());
        await steps(visit, visit.page);
      });
    },
  };
  before(async () => {
    [shared.browser, shared.server] = await Promise.all([startBrowser(), start()]);
  });
  after(() => Promise.all([shared.browser.close(), shared.server.stop()]));
  return shared;
}

/** Answers for the page's files from `folder`, under the server's own policy. */
async function serveFrom(folder, context, url) {
  const policy = (await fetch(new URL("/", url))).headers.get("content-security-policy");
  const fileOf = ({ pathname }) =>
    pathname === "/" ? "index.html" : pathname.match(/^\/page\/(.+)/)?.[1];
  await context.route(
    (address) => !!fileOf(address),
    (route) => {
      const path = join(folder, fileOf(new URL(route.request().url())));
      return route.fulfill({ path, headers: { "content-security-policy": policy } });
    },
  );
}

/** The page as a user handles it. Closing it fails if a script did, or if it left the server. */
export class Visit {
  faults = [];

  static async open(browser, url, device = DESKTOP) {
    const visit = new Visit();
    visit.context = await browser.newContext({ reducedMotion: "reduce", ...device });
    if (process.env.ENDBASE_PAGE) await serveFrom(process.env.ENDBASE_PAGE, visit.context, url);
    visit.page = await visit.context.newPage();
    visit.page.setDefaultTimeout(60_000);
    visit.page.on("pageerror", (error) => visit.faults.push(error.stack));
    visit.page.on("console", (note) => {
      const isFault = note.type() === "error" && !note.text().startsWith("Failed to load");
      if (isFault) visit.faults.push(note.text());
    });
    visit.page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) visit.faults.push(request.url());
    });
    await visit.page.goto(url);
    await visit.settled();
    return visit;
  }

  async close() {
    await this.context.close();
    assert.deepEqual(this.faults, []);
  }

  settled() {
    return this.page.locator('body[aria-busy="false"]').waitFor();
  }

  /** Waits until the page is at rest with `text` in an element that `selector` matches. */
  async sees(selector, text) {
    const wanted = this.page.locator(`body[aria-busy="false"] ${selector}`, { hasText: text });
    await wanted
      .first()
      .waitFor()
      .catch(async (error) => {
        const there = await this.page.locator(selector).allInnerTexts();
        assert.fail(`no ${text} in ${selector}, which has ${JSON.stringify(there)}: ${error}`);
      });
  }

  verdict(text) {
    return this.sees("#verdict h1", text);
  }

  async press(name) {
    await this.page.getByRole("button", { name, exact: true }).click();
    await this.settled();
  }

  square(name) {
    return this.page.locator(`[data-square="${name}"]`);
  }

  /** `from` is a square or a locator. With no `to`, the piece is dropped off the board. */
  async drag(from, to) {
    await this.carry(from, to);
    await this.settled();
  }

  /** The same, with no wait for the answer. */
  async carry(from, to) {
    const centre = async (locator) => {
      const { x, y, width, height } = await locator.boundingBox();
      return [x + width / 2, y + height / 2];
    };
    await this.page.mouse.move(
      ...(await centre(typeof from === "string" ? this.square(from) : from)),
    );
    await this.page.mouse.down();
    await this.page.mouse.move(...(to ? await centre(this.square(to)) : [3, 3]), { steps: 3 });
    await this.page.mouse.up();
  }

  async type(text) {
    await this.page.locator("#text").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async paste(text) {
    await this.page.evaluate((pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, text);
    await this.settled();
  }

  async keys(...names) {
    for (const name of names) await this.page.keyboard.press(name);
    await this.settled();
  }

  /** The moves in the list, variations included, with spaces between them. */
  async moves() {
    await this.settled();
    return (await this.page.locator(".notation.game .move").allTextContents()).join(" ");
  }

  /** Holds every answer back, until the function that this gives is called. */
  async withhold() {
    let release;
    const promise = new Promise((done) => {
      release = done;
    });
    await this.page.route("**/explorer/**", (route) => promise.then(() => route.continue()));
    return () => {
      release();
      return this.settled();
    };
  }

  fen() {
    return this.page.locator("#text").inputValue();
  }

  async download(name = "Download PGN") {
    const arriving = this.page.waitForEvent("download");
    await this.page.getByText(name, { exact: true }).click();
    return (await (await (await arriving).createReadStream()).toArray()).join("");
  }
}

export const at = (fen, more = "") => `?fen=${fen.replaceAll(" ", "_")}${more}`;
