// Saves each page at each size and in both themes: `node screenshots.mjs FOLDER [NAME...]`.

import { join } from "node:path";
import {
  at,
  DESKTOP,
  LANDSCAPE,
  NARROW,
  PHONE,
  ROOK_GAME,
  startBrowser,
  startServer,
  Visit,
} from "./support.mjs";

const SIZES = { desktop: DESKTOP, phone: PHONE, narrow: NARROW, landscape: LANDSCAPE };
const SET = "6k1-8-3P4-8-8-8-8-3K4_w_win.8-8-2P5-5k2-8-8-4K3-8_b_draw";
const PAGES = {
  review: `${ROOK_GAME}&ply=7`,
  analyse: at("8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69", "&moves=d6c6"),
  map: at("8/8/8/1k6/2p5/8/8/4R2K w", "&mode=map&square=h1"),
  setup: at("8/8/3k4/8/2B5/4N3/3K4/8 w", "&mode=setup"),
  play: at("K3r3/8/5k2/Q7/8/8/8/8 w", "&moves=.a8b7_~e8e7_.b7b8_~e7e8&mode=play&player=w"),
  missing: at("1K1k4/1P2n3/8/8/8/8/r7/2R5 w"),
  endings: "?endings",
  ending: "?ending=KRvKN",
  train: "?train",
  set: `?train&set=${SET}`,
  exercise: at("6k1/8/3P4/8/8/8/8/3K4 w - - 0 1", `&moves=.d1d2&mode=train&exercise=1.${SET}`),
};

const [folder, ...names] = process.argv.slice(2);
const [browser, server] = await Promise.all([startBrowser(), startServer()]);
try {
  for (const name of names.length > 0 ? names : Object.keys(PAGES)) {
    for (const [size, device] of Object.entries(SIZES)) {
      const visit = await Visit.open(browser, server.url + PAGES[name], device);
      for (const colorScheme of ["light", "dark"]) {
        await visit.page.emulateMedia({ colorScheme });
        const path = join(folder, `${name}-${size}-${colorScheme}.png`);
        await visit.page.screenshot({ path, fullPage: name.startsWith("ending") });
      }
      await visit.close();
    }
  }
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
