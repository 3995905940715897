// Opens a page in headless Chromium, which is found on PATH or in $CHROMIUM.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find((path) => existsSync(path)),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

// Waits until the page is ready, or has failed. `troubles` gathers each error, dialog and request
// from the start on. `options` are those of a Playwright page.
export async function open(browser, file, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1200 }, ...options });
  const url = pathToFileURL(file).href;
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(`error: ${error.stack}`));
  page.on("console", (message) => troubles.push(`console: ${message.text()}`));
  page.on("request", (request) => request.url() === url || troubles.push(request.url()));
  page.on("dialog", (dialog) => {
    troubles.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  await page.goto(url);
  await page.waitForSelector("body[data-state]", { state: "attached" });
  return { page, troubles };
}
