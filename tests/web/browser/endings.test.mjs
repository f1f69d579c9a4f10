import assert from "node:assert/strict";
import { PHONE, suite } from "./support.mjs";

const { scenario } = suite();
const tile = (page, name) => page.locator(`.tiles a[href$="=${name}"]`);

scenario("from the list to an ending and its positions", "?endings", async (visit, page) => {
  await visit.sees(".title", "35 endings installed");
  await visit.sees(".card header", "0 of 110 installed");
  await page.getByRole("searchbox").fill("KRPvKR");
  await tile(page, "KRPvKR").click();
  await visit.sees(".problem code", "endbase generate KRPvKR --dir");
  await page.goBack();
  await page.getByRole("searchbox").fill("");
  await visit.sees(".tiles b", /^Rook against knight$/);
  await tile(page, "KRvKN").click();
  await visit.sees("h1", "Rook against knight");
  await visit.sees(".legend li", /White wins.*48\.\d%/);
  await visit.sees("figcaption", "Longest: mate in 40");
  await visit.sees(".diagram", "White mates in 40");
  await visit.press("Show more");
  await visit.sees('[role="status"]', /^18 positions$/);
  await page.locator(".diagram", { hasText: "Black to move loses" }).first().click();
  await visit.sees("#verdict", "Mutual zugzwang");
  await page.getByRole("link", { name: "Rook against knight" }).click();
  await page.getByRole("button", { name: "Play the hardest" }).click();
  await visit.verdict("White mates in 40");
  await visit.sees(".question", "Your move");
});

scenario("the search takes the names that people use", "?endings", async (_, page) => {
  for (const [sought, first] of Object.entries({
    KNvKR: "KRvKN",
    KRKN: "KRvKN",
    "kq v kr": "KQvKR",
    "queen vs rook": "KQvKR",
    "Rook against queen": "KQvKR",
    "king and pawn": "KPvK",
    "king and pawn vs. king": "KPvK",
    "two bishops": "KBBvK",
    "R+P vs R": "KRPvKR",
    "rook kni": "KRvKN|KRNvK",
  })) {
    await page.getByRole("searchbox").fill(sought);
    const found = await page.locator(".tiles a").first().getAttribute("href");
    assert.match(found, new RegExp(`=(${first})$`), sought);
  }
  await page.getByRole("searchbox").fill("unicorn");
  assert.equal(await page.locator(".tiles a").count(), 0);
});

scenario("Back returns to the same place in the list", "?endings", async (visit, page) => {
  await page.locator("summary").first().click();
  await tile(page, "KRPvKR").scrollIntoViewIfNeeded();
  const place = await tile(page, "KRPvKR").boundingBox();
  await tile(page, "KRPvKR").click();
  await visit.sees(".problem", "not installed");
  await page.goBack();
  await visit.sees("h1", "Endings");
  assert.ok((await page.evaluate(() => scrollY)) > 0);
  assert.deepEqual(await tile(page, "KRPvKR").boundingBox(), place);

  await page.getByRole("searchbox").fill("two rooks");
  await tile(page, "KRRvKR").click();
  await page.goBack();
  await visit.sees("h1", "Endings");
  assert.equal(await page.getByRole("searchbox").inputValue(), "two rooks");
});

scenario("zugzwangs are listed once, and keep the focus", "?ending=KPvK", async (visit, page) => {
  const release = await visit.withhold();
  await page.getByRole("button", { name: "Show more" }).focus();
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Enter");
  await release();
  const links = page.locator(".card", { hasText: "Mutual zugzwangs" }).locator(".diagram");
  const listed = await links.evaluateAll((all) => all.map((link) => link.href));
  // The published count for this ending.
  assert.deepEqual([listed.length, new Set(listed).size], [80, 80]);
  assert.equal(await page.locator(".diagram:focus").count(), 1);
  await links.last().click();
  await visit.sees("#verdict", "Mutual zugzwang");
  await page.goBack();
  await visit.sees("h1", "Pawn against king");
  assert.equal(await links.count(), 80);
});

scenario(
  "the chart has a scale, and counts for fingers and keys",
  "?ending=KRvK",
  async (visit, page) => {
    await visit.sees(".axis", "Moves to mate");
    assert.ok((await page.locator(".scale span").count()) >= 3);
    await page.locator(".bars > div").last().tap();
    await visit.sees(".reading", /^[\d,]+ positions with mate in 16$/);
    await page.getByRole("slider").focus();
    await visit.keys("Home", "ArrowRight");
    await visit.sees(".reading", /^[\d,]+ positions with mate in 2$/);
  },
  PHONE,
);
