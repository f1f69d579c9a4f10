// A real `endbase web` on loopback, and Chromium to drive its page.
//
// $ENDBASE is the program, and $ENDBASE_TABLES a folder with all tables of 3 and 4 pieces.
// $CHROMIUM names the browser, if `chromium` is not on the PATH.
// $ENDBASE_PAGE is a folder to take the page's files from, which saves a build after each edit.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

export const BROWNE = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };

export async function startServer(folder = process.env.ENDBASE_TABLES) {
  const args = ["web", "--listen", "127.0.0.1:0", "--dir", folder, "--log-level", "error"];
  const child = spawn(process.env.ENDBASE, args, { stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await once(child.stdout, "data");
  const stop = () => child.exitCode === null && child.kill() && once(child, "exit");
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
    await this.settled();
  }

  async type(text) {
    await this.page.locator("#text").fill(text);
    await this.page.keyboard.press("Enter");
  }

  fen() {
    return this.page.locator("#text").inputValue();
  }

  async download() {
    const arriving = this.page.waitForEvent("download");
    await this.page.getByRole("link", { name: "Download PGN" }).click();
    return (await (await (await arriving).createReadStream()).toArray()).join("");
  }
}

export const at = (fen, more = "") => `?fen=${fen.replaceAll(" ", "_")}${more}`;
