// Prints the seconds that a page takes to open and to answer, each until its next frame is drawn.

import { launch, open } from "../../tests/view/browser.js";

const ROUNDS = 3;

// These two run in the page.
function secondsUntilDrawn() {
  const { requestAnimationFrame, setTimeout, performance } = globalThis;
  return new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))),
  );
}

function act([id, value, event]) {
  const { document, performance, Event } = globalThis;
  const start = performance.now() / 1000;
  const element = Object.assign(document.getElementById(id), value);
  element.dispatchEvent(new Event(event));
  return start;
}

const ACTIONS = {
  select: ["from", { value: "1" }, "change"],
  search: ["search", { value: "function_1" }, "input"],
  invert: ["invert", { checked: true }, "change"],
};

const browser = await launch();
const best = {};
for (let round = 0; round < ROUNDS; round++) {
  const { page, troubles } = await open(browser, process.argv[2]);
  best.open = Math.min(best.open ?? Infinity, await page.evaluate(secondsUntilDrawn));
  console.log(await page.textContent("#selection"));
  for (const [name, action] of Object.entries(ACTIONS)) {
    const start = await page.evaluate(act, action);
    best[name] = Math.min(best[name] ?? Infinity, (await page.evaluate(secondsUntilDrawn)) - start);
  }
  if (troubles.length) throw new Error(troubles.join("\n"));
  await page.close();
}
await browser.close();
for (const [name, seconds] of Object.entries(best)) console.log(`${name} ${seconds}`);
