// Usage: node report.test.mjs CHROMIUM FOLDER HOSTILE-NAME
// Uses the pages that tests/scenarios/test_html_report.py has written, as a person would.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, folder, hostile] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
});

/** Fails on any console message, error, dialog or request but that for the file itself. */
function visit(title, name, use, options = {}) {
  return test(title, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    const url = pathToFileURL(`${folder}/${name}.html`).href;
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url() === url || faults.push(request.url()));
    await page.goto(url);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
    await page.close();
  });
}

const pixels = (canvas) => canvas.evaluate((element) => element.toDataURL());
const timeline = (page) => page.getByRole("application", { name: "Timeline" });
const readout = (page, section) => page.locator(`#${section} .readout`).textContent();
async function inView(page) {
  const [from, to] = (await page.textContent("#in-view")).match(/[\d.]+/g).map(Number);
  return { from, span: to - from };
}
const assertNear = (value, wanted) => assert.ok(Math.abs(value / wanted - 1) < 0.05, `${value} vs ${wanted}`);

await visit("findings can be filtered", "halo", async (page) => {
  const errors = () => page.locator(".finding.error .badge").allTextContents();
  assert.match(await page.textContent("main > :first-child"), /Failed: 2 errors/);
  assert.deepEqual((await errors()).sort(), ["error: group-leak", "error: request-leak"]);
  await page.getByLabel("Filter findings").fill("RESIDUAL halo.c");
  assert.deepEqual(await errors(), ["error: group-leak"]);
  assert.match(await page.textContent(".finding mark"), /MPI_Comm_group/);
  await page.getByLabel("Rule").selectOption("request-leak");
  assert.deepEqual(await errors(), []);
  await page.getByLabel("Filter findings").fill("");
  assert.deepEqual(await errors(), ["error: request-leak"]);
});

await visit("tables sort by value", "halo", async (page) => {
  const table = page.getByRole("table", { name: "Functions" });
  const column = (number) => table.locator(`td:nth-child(${number})`).allTextContents();
  await table.getByRole("button", { name: "Calls" }).click();
  const calls = (await column(2)).map(Number);
  assert.deepEqual(calls.slice(0, 4), [96, 96, 48, 12]);
  await page.keyboard.press("Enter");
  assert.deepEqual((await column(2)).map(Number), calls.reverse());
  assert.equal(await table.locator("th[aria-sort=ascending]").textContent(), "Calls");
  await page.getByLabel("Filter functions").fill("wait");
  assert.deepEqual(await column(2), ["48"]);
});

await visit("the timeline zooms and pans", "halo", async (page) => {
  await timeline(page).scrollIntoViewIfNeeded();
  const [whole, before] = [await inView(page), await pixels(timeline(page))];
  await page.getByRole("button", { name: "Zoom in" }).click();
  assertNear((await inView(page)).span, whole.span / 2);
  assert.notEqual(await pixels(timeline(page)), before);
  await timeline(page).press("+");
  const zoomed = await inView(page);
  assertNear(zoomed.span, whole.span / 4);

  const { x, y } = await timeline(page).boundingBox();
  await page.mouse.move(x + 300, y + 60);
  await page.mouse.down();
  await page.mouse.move(x + 600, y + 60);
  await page.mouse.up();
  assert.ok((await inView(page)).from < zoomed.from);
  await timeline(page).dblclick();
  assertNear((await inView(page)).span, whole.span / 16);
  await timeline(page).press("0");
  assert.deepEqual(await inView(page), whole);
  await timeline(page).dispatchEvent("wheel", { deltaY: -100, ctrlKey: true });
  assertNear((await inView(page)).span, whole.span / 2);
});

await visit("a leak leads to the call that made it", "halo", async (page) => {
  const whole = await inView(page);
  const card = page.locator(".finding", { hasText: "error: group-leak" });
  await card.getByRole("button", { name: "Show in timeline" }).click();
  assert.match(await readout(page, "timeline"), /^group-leak: MPI_Comm_group at examples\/halo.c:\d+/);
  assert.ok((await inView(page)).span < whole.span);
  const { x, y, width } = await timeline(page).boundingBox();
  assert.ok(y > 0 && y < 900);
  await page.mouse.move(x + width / 2 + 20, y + 52);
  assert.match(
    await page.textContent("#tooltip"),
    /^MPI_Comm_group\nexamples\/halo.c:\d+ in residual\nrank 0/,
  );
  await page.keyboard.press("n");
  assert.match(await readout(page, "timeline"), /^MPI_Comm_create/);
});

await visit("the keyboard reads the pictures", "halo", async (page) => {
  const matrix = page.getByRole("application", { name: "Communication matrix" });
  await matrix.press("ArrowRight");
  await matrix.press("ArrowRight");
  assert.equal(await readout(page, "matrix"), "rank 0 to rank 1 · 24 KiB in 12 messages");
  await page.getByRole("application", { name: "group handles" }).press("End");
  assert.match(await readout(page, "handles"), /^12 live/);
});

await visit(
  "the theme follows the system, and the button",
  "halo",
  async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await pixels(timeline(page));
    assert.equal(await background(), "rgb(16, 20, 25)");
    await page.getByRole("button", { name: "Dark" }).click();
    assert.equal(await background(), "rgb(245, 246, 248)");
    assert.notEqual(await pixels(timeline(page)), dark);
  },
  { colorScheme: "dark" },
);

await visit("names stay text, and a leak leads to its own job", "two", async (page) => {
  const card = page.locator(".finding", { hasText: "comm-leak" });
  await page.getByLabel("Filter findings").fill("comm-leak");
  await card.locator("details").evaluate((details) => (details.open = true));
  assert.match(await card.textContent(), /<img src=x onerror=alert\(1\)>\.c:4.*<\/script><b>\\xff/s);
  assert.ok((await page.textContent("#verdict")).includes(hostile));
  await card.getByRole("button").click();
  assert.equal(await page.locator("#job-choice option:checked").textContent(), hostile);
  assert.equal(await page.locator("img, .finding b").count(), 0);
});

await visit("another tool's archive has a timeline and no verdict", "foreign", async (page) => {
  assert.match(await page.textContent("h1"), /^Not checked/);
  assert.ok((await page.getByRole("table", { name: "Regions" }).textContent()).includes(hostile));
  await timeline(page).press("l");
  assert.equal(await readout(page, "timeline"), "MPI_Wait · rank 1, 250 µs from 0.00005 s");
});

await visit("a wide job says that it is aggregated", "wide", async (page) => {
  assert.match(await page.textContent("#timeline"), /Aggregated: .* mean of up to 5 ranks/);
  for (let i = 0; i < 7; ++i) await timeline(page).press("PageDown");
  assert.equal(await readout(page, "timeline"), "ranks 515–519");
});

await visit(
  "the verdict needs no script",
  "halo",
  async (page) => assert.match(await page.textContent("h1"), /^Failed: 2 errors/),
  { javaScriptEnabled: false },
);

await browser.close();
