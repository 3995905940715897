// Starts the page.

import { App } from "./app.js";
import { setUpChanges } from "./changes.js";
import { CodePanel } from "./code.js";
import { part } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { setUpHeader, setUpTheme } from "./header.js";
import { setUpOverview } from "./overview.js";
import { unpack } from "./payload.js";
import { HotSpots } from "./table.js";
import { Timeline } from "./timeline.js";

async function start() {
  setUpTheme();
  part("status").textContent = "Opening the profile…";
  const { profiles, diff } = await unpack(part("data").textContent);
  part("data").remove();
  const app = new App(profiles, diff);
  part("page").hidden = false;
  part("status").textContent = "";
  for (const setUp of [setUpHeader, setUpChanges, setUpOverview]) setUp(app);
  for (const Panel of [Timeline, FlameGraph, HotSpots, CodePanel]) new Panel(app);
  document.body.dataset.state = "ready";
}

start().catch((error) => {
  part("page").hidden = true;
  part("status").textContent =
    `This profile cannot be opened: the file is damaged, or the browser is older than 2024. (${error})`;
  document.body.dataset.state = "failed";
});
