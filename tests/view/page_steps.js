// The steps of page_test.c: `node page_steps.js NAME` takes them on page.html. Whatever the steps,
// the page must make no request, open no dialog and log no error.

/* global document, getComputedStyle */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { launch, open } from "./browser.js";

const browser = await launch();
const { page, troubles } = await open(browser, "page.html");

const text = (selector) => page.textContent(selector);
const texts = (selector) =>
  page.evaluate(
    (all) => [...document.querySelectorAll(all)].map((each) => each.textContent),
    selector,
  );
const boxSelector = (name) => `.box[aria-label^="${name},"]`;
const box = (name) => page.locator(boxSelector(name));
const boxes = () =>
  page.evaluate(() =>
    [...document.querySelectorAll(".box[aria-label]")].map((each) => each.ariaLabel),
  );
const names = () => texts("#rows td.main");
const jitprof = (...words) =>
  JSON.parse(execFileSync("jitprof", [...words, "--format", "json"], { stdio: "pipe" }));

// Each row of a table, by the headings of its columns.
function rowsOf(selector) {
  return page.$eval(selector, (table) => {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    return [...table.tBodies[0].rows]
      .filter((row) => row.cells.length === titles.length)
      .map((row) => Object.fromEntries(titles.map((key, i) => [key, row.cells[i].textContent])));
  });
}

// In one step, since a scroll or a resize may replace the boxes at any moment.
function measure(name) {
  return page.evaluate((selector) => {
    const element = document.querySelector(selector);
    const width = element.offsetWidth / element.parentElement.offsetWidth;
    return { width, colour: getComputedStyle(element).backgroundColor };
  }, boxSelector(name));
}

async function assertWidth(name, share) {
  const { width } = await measure(name);
  assert.ok(Math.abs(width - share) < 0.005, `${name} is ${width} wide`);
}

async function drag(from, until) {
  const { x, y, width, height } = await page.locator("#plot").boundingBox();
  await page.mouse.move(x + from * width, y + height - 10);
  await page.mouse.down();
  await page.mouse.move(x + until * width, y + height - 10, { steps: 3 });
  await page.mouse.up();
}

async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function tabTo(selector) {
  for (let left = 60; !(await page.locator(`${selector}:focus`).count()); left--) {
    assert.ok(left, `Tab never reaches ${selector}`);
    await press("Tab");
  }
}

async function assertTableIsReport(grouping, ...filters) {
  await page.selectOption("#grouping", grouping);
  while (await page.locator("#rows .more").count()) await page.click("#rows .more");
  const { samples, rows } = jitprof("report", "--by", grouping, ...filters);
  const share = (count) => (count ? `${((100 * count) / samples).toFixed(1)}%` : "");
  const expected = rows.map((row) => [row.name, row.self, share(row.helpers), share(row.total)]);
  const shown = (await rowsOf("#rows")).map((row) =>
    [row.Name, row.Samples.replace(",", ""), row["+Helpers"] ?? "", row.Total].map((cell) =>
      cell.replace("<0.1%", "0.0%"),
    ),
  );
  assert.ok(expected.length > 0);
  assert.deepEqual(shown.map(String).sort(), expected.map(String).sort());
}

const STEPS = {
  async flame() {
    await assertWidth("physics", 0.6);
    await assertWidth("read_word", 0.1);
    const colour = async (name) => (await measure(name)).colour;
    const colours = await Promise.all(["main", "physics", "render", "read_word"].map(colour));
    assert.equal(new Set(colours).size, 4);
    assert.deepEqual(await texts("#flame-legend li"), [
      "guest, no tier",
      "tier 1",
      "tier 2",
      "stub",
    ]);
    await box("physics").hover();
    assert.match(await text("#tooltip"), /Total: 60.0% · 600 samples · 600.0 ms.*Self: 50.0%/);

    await box("physics").click();
    await assertWidth("physics", 1);
    await assertWidth("read_word", 1 / 6);
    assert.equal(await box("render").count(), 0);
    await page.click("#unzoom");
    await assertWidth("render", 0.3);

    await page.fill("#search", "RE");
    assert.deepEqual((await texts(".box.matched")).sort(), ["read_word", "render"]);
    assert.equal(await text("#matches"), "on the stack in 40.0%");
    assert.deepEqual(await names(), ["render", "read_word"]);
    await page.fill("#search", "");

    await page.check("#invert");
    assert.deepEqual((await boxes()).slice(1, 3), ["physics, 50.0%", "render, 30.0%"]);
    assert.deepEqual((await boxes()).slice(-2), ["physics, 10.0%", "main, 10.0%"]);
    await page.check("#guest-only");
    await assertWidth("physics", 0.6);
    assert.equal(await box("read_word").count(), 0);
  },

  async timeline() {
    assert.deepEqual(await texts("#lane-names > *"), [
      "Frames",
      "Code cache",
      "emu (100)",
      "audio (101)",
    ]);
    await drag(0.99999, 0.6);
    assert.match(await text("#selection"), /^0\.7\d s to 1\.2\d s · 400 samples \(40\.0%\)$/);
    assert.deepEqual(await names(), ["render", "mix", "main"]);
    assert.deepEqual(await texts("#activity-legend li"), ["guest code100.0%"]);
    assert.equal(await text("#subject"), "render");
    await assertWidth("render", 0.75);

    await page.click("#zoom-in");
    assert.equal((await texts("#axis span"))[0], "0.75 s");
    await page.click("text=audio (101)");
    assert.deepEqual(await names(), ["mix"]);
    await page.click("#clear");
    assert.equal(await text("#selection"), "1,000 samples");

    const { width } = await page.locator("#plot").boundingBox();
    const end = Number(await page.inputValue("#until"));
    await page.hover("svg.marks", { position: { x: (width * 0.75) / end, y: 8 } });
    assert.match(await text("#tooltip"), /1 flush: cache full/);
    await page.click("svg.lane >> nth=0", { position: { x: width / 4, y: 20 } });
    assert.deepEqual(await names(), ["physics", "read_word", "main"]);
    await page.click("#slowest tbody tr >> nth=1");
    assert.deepEqual(await names(), ["render", "mix", "main"]);

    await page.click("#clear");
    await page.selectOption("#counter", "misses");
    await assertWidth("physics", 0.8);
    assert.equal(await text("#selection"), "50 samples");
    assert.match(await text("#facts"), /Samples of cpu-\w+ named/);
  },

  async table() {
    const physics = { Self: "50.0%", "+Helpers": "10.0%", Total: "60.0%", Samples: "500" };
    assert.deepEqual((await rowsOf("#rows"))[0], { ...physics, Name: "physics", Module: "game" });
    await page.click("#rows th >> text=Total");
    assert.deepEqual((await names()).slice(0, 3), ["main", "physics", "render"]);
    await page.click("#rows th >> text=Name");
    assert.deepEqual(await names(), ["main", "mix", "physics", "read_word", "render"]);
    await page.click("#rows th >> text=Name");
    assert.equal((await names())[0], "render");

    await page.click("#rows >> text=mix");
    assert.match(await text("#block-facts"), /^Block in mix: 100 samples/);
    await page.click("#rows >> text=physics");
    assert.deepEqual(await texts("#rows [aria-current=true] .main"), ["physics"]);
    assert.deepEqual(await rowsOf("#listing"), [
      { Share: "83.3%", Self: "500", Calls: "", Host: "+00 add esi, 4" },
      { Share: "16.7%", Self: "", Calls: "100", Host: "+03 call rax <read_word>" },
      { Share: "", Self: "", Calls: "", Host: "+05 ret" },
    ]);
  },

  async keyboard() {
    await tabTo("#plot");
    await press("ArrowRight", "ArrowRight", "Shift+ArrowRight");
    assert.match(await text("#selection"), /^0\.06\d s to 0\.18\d s/);
    assert.deepEqual(await names(), ["physics", "main"]);
    await press("Escape");

    await tabTo("#flame");
    await press("ArrowDown", "ArrowDown", "ArrowRight", "Enter");
    await assertWidth("render", 1);
    assert.equal(await text("#subject"), "render");
    await press("Escape", "g");
    await assertWidth("render", 0.3);
    assert.ok(await page.isChecked("#guest-only"));

    await tabTo("#rows tr");
    await press("ArrowDown", "ArrowDown", "Enter");
    assert.equal(await text("#subject"), "mix");
    await press("/", "i", "c");
    assert.deepEqual(await names(), ["physics"]);
    assert.ok(!(await page.isChecked("#invert")));
    await press("Escape", "?");
    assert.ok(await page.isVisible("#keys"));
    await press("Escape");
    assert.ok(!(await page.isVisible("#keys")));
  },

  async looks() {
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await paper();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.waitForSelector("html.dark");
    assert.notEqual(await paper(), light);
    await page.click("#theme");
    assert.equal(await paper(), light);

    await page.setViewportSize({ width: 360, height: 700 });
    await page.waitForSelector("#axis span:first-child:nth-last-child(-n + 3)");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    await assertWidth("physics", 0.6);
  },

  async agreement() {
    const { blocks } = jitprof("annotate", "profile.jitprof", await text("#subject"));
    const counts = blocks.map(({ steps }) =>
      String(steps.flatMap(({ host }) => host.map(({ self }) => self[0])).filter(Boolean)),
    );
    const shown = (await rowsOf("#listing")).map((row) => Number(row.Self.replace(",", "")));
    assert.ok(counts.includes(String(shown.filter(Boolean))), `${shown} is in no block`);

    const groupings = await texts("#grouping option");
    assert.equal(groupings.length, 8);
    for (const grouping of groupings) await assertTableIsReport(grouping);
    const [from, until] = [
      "0.0625",
      String(Math.floor((await page.inputValue("#until")) * 16) / 16),
    ];
    await page.fill("#from", from);
    await page.fill("#until", until);
    await page.check("#guest-only");
    for (const grouping of groupings)
      await assertTableIsReport(grouping, "--guest", "--from", from, "--to", until);
  },

  async hostile() {
    const rows = jitprof("report").rows;
    assert.deepEqual(
      await names(),
      rows.map(({ name }) => name),
    );
    for (let i = 0; i < rows.length; i++) {
      await page.click(`#rows td.main >> nth=${i}`);
      assert.equal(await text("#subject"), rows[i].name);
      await page.hover(`.box[aria-level="2"] >> nth=${i}`);
      assert.equal(await text("#tooltip :first-child"), rows[i].name);
    }
    const markup = "</script><img src=x onerror=alert(1)>";
    for (const where of ["#lane-names", "#notes", "#slowest", "#changes-table", "#block"])
      assert.ok((await text(where)).includes(markup), where);
    await page.fill("#search", markup);
    assert.equal((await names()).length, 1);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.locator("script").count(), 1);
  },

  async diff() {
    const changes = await rowsOf("#changes-table");
    const { Old, New, Change, Verdict } = changes.find((row) => row.Name === "render");
    assert.deepEqual([Old, New, Change, Verdict], ["300.0 ms", "600.0 ms", "+300.0 ms", "+100%"]);
    assert.equal(changes.find((row) => row.Name === "physics").Verdict, "noise");
    assert.deepEqual(await texts(".box.tone-grew"), ["render"]);
    await assertWidth("render", 6 / 13);
    await page.click("text=Old run");
    await assertWidth("render", 0.3);
    await page.click("text=Kinds");
    assert.deepEqual(await texts(".box.tone-stub"), ["read_word"]);
  },

  async extremes() {
    await assertWidth("bottom", 1);
    assert.ok((await boxes()).length < 100);
    await page.click("#rows >> text=recurse");
    assert.equal((await rowsOf("#rows"))[1].Total, "100.0%");
    assert.match(await text("#block-facts"), /0 samples \(0.0%\) · 100.0% in calls/);
    assert.equal((await texts("#lane-names > *")).at(-1), "2995 others");
    await page.click("text=2995 others");
    assert.equal(await text("#selection"), "2,995 threads · 2,995 samples (99.8%)");
    await page.click("#more-threads");
    assert.equal(await page.locator("svg.lane").count(), 56);
  },

  async empty() {
    assert.match(await text("#notes"), /There are no samples/);
    await page.check("#invert");
    await drag(0.2, 0.8);
    assert.match(await text("#selection"), /0 samples/);
    const damaged = await open(browser, "cut.html");
    assert.match(await damaged.page.textContent("#status"), /the file is damaged/);
  },
};

try {
  assert.equal(await text("#status"), "");
  await STEPS[process.argv[2]]();
  assert.deepEqual(troubles, []);
} finally {
  await browser.close();
}
