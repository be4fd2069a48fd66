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
  assert.ok(
    (await page.textContent("#job-choice option:checked")).endsWith(`${hostile} (1 rank, 1 finding)`),
  );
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

await visit(
  "a window with no room for the matrix still shows the page",
  "wide",
  async (page) => {
    await page.getByRole("application", { name: "Communication matrix" }).press("ArrowRight");
    assert.match(await readout(page, "matrix"), /^ranks? 0/);
  },
  { viewport: { width: 150, height: 900 } },
);

await visit("the filter finds all that a card shows", "halo", async (page) => {
  for (const words of ["&everyone", "error: group-leak history"]) {
    await page.getByLabel("Filter findings").fill(words);
    assert.deepEqual(await page.locator(".badge").allTextContents(), ["error: group-leak"]);
  }
});

await visit("the walkthrough's steps hold", "halo", async (page) => {
  await page.locator(".finding", { hasText: "error: request-leak" }).getByRole("button").click();
  await page.keyboard.press("n");
  assert.match(await readout(page, "timeline"), /^MPI_Waitall/);
  await timeline(page).press("ArrowDown");
  await page.keyboard.press("0");
  for (let i = 0; i < 20 && !(await readout(page, "timeline")).startsWith("MPI_Waitall"); ++i) {
    await page.keyboard.press("n");
  }
  const messages = [];
  for (let i = 0; i < 2; ++i) {
    await page.keyboard.press("m");
    messages.push((await readout(page, "timeline")).split(" · ")[1]);
  }
  assert.deepEqual(messages.sort(), ["rank 0 to rank 1", "rank 2 to rank 1"]);
});

await visit(
  "the keyboard steps through messages, and zooming keeps the selection",
  "foreign",
  async (page) => {
    for (const [key, bytes] of [
      ["m", 1],
      ["m", 2],
      ["b", 1],
    ]) {
      await timeline(page).press(key);
      assert.match(await readout(page, "timeline"), new RegExp(`^Message of ${bytes} B`));
    }
    await timeline(page).press("p");
    assert.match(await readout(page, "timeline"), /^MPI_Send .* from 0.000100 s/);
    for (let i = 0; i < 5; ++i) await timeline(page).press("+");
    const { from, span } = await inView(page);
    assert.ok(span < 20e-6 && from < 105e-6 && from + span > 105e-6);
  },
);

await visit(
  "a tap reads a message",
  "foreign",
  async (page) => {
    const { from, span } = await inView(page);
    const { width } = await timeline(page).boundingBox();
    // Half-way along the first message, between the two rows.
    await timeline(page).tap({ position: { x: 53 + ((255e-6 - from) / span) * (width - 53), y: 84 } });
    assert.match(await readout(page, "timeline"), /Message of \d B, tag 7/);
  },
  { hasTouch: true },
);

await visit("a view is a link, and Back returns to the one before", "suite", async (page) => {
  const state = async () => [
    await page.getByLabel("Job").inputValue(),
    await page.getByLabel("Filter findings").inputValue(),
    await inView(page),
  ];
  await page.getByLabel("Filter findings").fill("group-leak");
  const before = await state();
  await page.getByRole("button", { name: "Show in timeline" }).click();
  await page.keyboard.press("n");
  const [after, selected] = [await state(), await readout(page, "timeline")];
  assert.notEqual(after[0], before[0]);
  await page.waitForURL(/call=/);
  const other = await browser.newPage();
  await other.goto(page.url());
  assert.deepEqual([await inView(other), await readout(other, "timeline")], [after[2], selected]);
  assert.ok((await timeline(other).boundingBox()).y < 700);
  await other.close();
  await page.goBack();
  assert.deepEqual(await state(), before);
  await page.goForward();
  assert.deepEqual(await state(), after);
});

await visit("a suite's jobs can be told apart", "suite", async (page) => {
  assert.match(await page.textContent("h1"), /^1 job hung in a deadlock\. 1 job was aborted\. Failed/);
  const [hung, halo, aborted] = await page.locator("#job-choice option").allTextContents();
  assert.equal(hung, "1. hangs ring (3 ranks, 1 finding, hung in a deadlock)");
  assert.match(halo, /^2\. halo \(4 ranks, \d findings\)$/);
  assert.equal(aborted, "3. adoption abort (1 rank, was aborted)");
});

await visit("a hang shows in the headline, the profile and the timeline", "hung", async (page) => {
  assert.match(await page.textContent("h1"), /^The job hung in a deadlock/);
  assert.match(await page.textContent("#summary .stuck"), /never returned:rank 0: MPI_Recv at .*hangs\.c/);
  const { width } = await timeline(page).boundingBox();
  await timeline(page).click({ position: { x: width - 20, y: 45 } });
  assert.match(await readout(page, "timeline"), /^MPI_Recv never returned · .* · rank 0: killed/);
});

await visit("an inconclusive report says what happened", "aborted", async (page) => {
  assert.match(await page.textContent("h1.inconclusive"), /^The job was aborted\. Inconclusive/);
});

await visit("thousands of findings come a few at a time, under their line", "many", async (page) => {
  assert.match(await page.textContent("h1"), /2048 errors/);
  assert.deepEqual(
    [await page.locator(".finding").count(), await page.locator(".follows").count()],
    [25, 24],
  );
  await page.locator("#findings .more").click();
  assert.equal(await page.locator(".finding").count(), 100);
});

await visit("the causes come first, and lead to the timeline", "chain", async (page) => {
  assert.equal(await page.locator("section").first().getByRole("heading").textContent(), "Why it is slow");
  const cause = page.locator(".cause").first();
  assert.match(
    await cause.textContent(),
    /^Rank 0 spends 60.0 ms more .* about 40.0 ms, not 100 msFix: give/,
  );
  await cause.getByRole("button").click();
  assert.equal(await readout(page, "timeline"), "rank 0, 70 ms from 0.000 s");
  assert.match(await page.textContent(".figures"), /Serialisation71.4%.*Transfer98.0%/);
});

await visit("the critical path is drawn, and the keyboard follows it", "chain", async (page) => {
  const { from, span } = await inView(page);
  /** The rows in which the path's colour lies at that time. */
  const rowsAt = (time) =>
    timeline(page).evaluate(
      (canvas, share) => {
        const pen = new OffscreenCanvas(1, canvas.height).getContext("2d");
        pen.drawImage(canvas, -Math.round(53 + share * (canvas.width - 53)), 0);
        const { data } = pen.getImageData(0, 0, 1, canvas.height);
        const rows = [...Array(canvas.height).keys()]
          .filter((y) => String(data.slice(4 * y, 4 * y + 3)) === "196,0,60")
          .map((y) => Math.floor((y - 24) / 45));
        return [...new Set(rows)];
      },
      (time - from) / span,
    );
  assert.deepEqual([await rowsAt(0.03), await rowsAt(0.073), await rowsAt(0.09)], [[0], [1], [2]]);
  for (const leg of ["rank 0, 70 ms", "rank 1, 5 ms", "rank 2, 25 ms"]) {
    await timeline(page).press("c");
    assert.ok((await readout(page, "timeline")).startsWith(`Critical path · ${leg}`));
  }
  await page.getByRole("checkbox", { name: "Critical path" }).uncheck();
  assert.deepEqual(await rowsAt(0.03), []);
});

await visit("a finding shows its other side, and leads to both", "sides", async (page) => {
  await page.getByLabel("Filter findings").fill("the other side");
  const card = page.locator(".finding", { hasText: "type-mismatch" });
  const [own, other] = await card.locator("mark").allTextContents();
  assert.ok(own.includes("MPI_Recv") && other.includes("MPI_Send"));
  await card.locator(".side", { hasText: "rank 2 sent" }).getByRole("button").click();
  assert.match(await readout(page, "timeline"), /^MPI_Send · .*two_sides.c:8 in main · rank 2,/);
  await page.goBack();
  await card.getByRole("button", { name: "Show in timeline" }).click();
  assert.match(await readout(page, "timeline"), /^type-mismatch: MPI_Recv at .* on rank 0/);
});

await visit("a deadlock leads to the calls that it waits for", "hung", async (page) => {
  await page.locator(".side").last().getByRole("button").click();
  assert.match(await readout(page, "timeline"), /^MPI_Recv never returned/);
});

for (const name of ["halo", "suite", "sides"]) {
  await visit(
    `${name} fits a phone`,
    name,
    async (page) => {
      const beyond = await page.evaluate(() =>
        [...document.querySelectorAll("body *")]
          .filter((each) => !each.closest(".scroll") && each.getBoundingClientRect().right > innerWidth)
          .map((each) => each.tagName),
      );
      assert.deepEqual(beyond, []);
    },
    { viewport: { width: 360, height: 740 } },
  );
}

await browser.close();
