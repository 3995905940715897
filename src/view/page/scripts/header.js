// The title, the theme, and the bar of filters.

import { freshChoices } from "./app.js";
import { bindKeys, control, fill, offerChoices, part, showTooltip } from "./dom.js";
import { counted, dotted, duration, grouped, moment, percent } from "./format.js";

/** @import { App, State } from "./app.js" */

export function setUpTheme() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  /** @param {boolean} isDark */
  const apply = (isDark) => {
    classList.toggle("dark", isDark);
    part("theme").textContent = isDark ? "Light" : "Dark";
  };
  apply(preference.matches);
  preference.addEventListener("change", () => apply(preference.matches));
  part("theme").addEventListener("click", () => apply(!classList.contains("dark")));
}

/** @param {State} state */
function drawTitle({ profile, counter }) {
  const { runs, events } = profile.report;
  const title = runs[0].command || runs[0].file;
  document.title = `${title} · jitprof`;
  part("title").textContent = part("title").title = title;
  const event = events[counter];
  const interval = profile.interval(counter);
  part("subtitle").textContent = dotted(
    runs.length > 1 && `${runs.length} runs, each from time 0`,
    duration(runs.reduce((sum, run) => sum + run.duration_ns, 0)),
    interval
      ? `${event.name} at ${grouped(1e6 / interval)} Hz`
      : event?.period
        ? `one sample in ${grouped(event.period)} ${event.name}`
        : event?.name,
    runs[0].engine,
  );
  const select = control("counter", HTMLSelectElement);
  fill(
    select,
    events.map(({ name }) => new Option(name)),
  );
  select.selectedIndex = counter;
  select.hidden = events.length < 2;
}

/** @param {State} state */
function drawSelection({ profile, counter, period, threads, slice }) {
  const isNarrowed = Boolean(period || threads);
  const all = profile.report.events[counter]?.samples ?? 0;
  const precision = period ? (period.until - period.from) / 20 : 0;
  part("selection").textContent = dotted(
    period ? `${moment(period.from, precision)} to ${moment(period.until, precision)}` : "",
    threads ? counted(threads.size, "thread") : "",
    counted(slice.total, "sample") + (isNarrowed ? ` (${percent(slice.total, all)})` : ""),
  );
  part("selection").classList.toggle("narrowed", isNarrowed);
  part("clear").hidden = !isNarrowed;
}

/**
 * @param {App} app
 * @param {string} id of a checkbox
 * @param {"guestOnly" | "inverted"} key
 */
function bindCheckbox(app, id, key) {
  const box = control(id, HTMLInputElement);
  box.addEventListener("change", () => app.update({ [key]: box.checked, zoom: [] }));
  app.watch([key], (state) => (box.checked = state[key]));
  return () => box.click();
}

/** @param {App} app */
function bindSearch(app) {
  const search = control("search", HTMLInputElement);
  search.addEventListener("input", () => app.update({ search: search.value }));
  bindKeys(search, {
    Escape: () => {
      app.update({ search: "" });
      search.blur();
    },
  });
  app.watch(["search"], (state) => (search.value = state.search));
  return () => {
    search.focus();
    search.select();
  };
}

/** @param {App} app */
export function setUpHeader(app) {
  const clearSelection = () => app.update({ period: null, threads: null, view: null });
  const showKeys = () => control("keys", HTMLDialogElement).showModal();
  part("clear").addEventListener("click", clearSelection);
  part("show-keys").addEventListener("click", showKeys);
  addEventListener("scroll", () => showTooltip([]));
  bindKeys(document.body, {
    "/": bindSearch(app),
    g: bindCheckbox(app, "guest-only", "guestOnly"),
    i: bindCheckbox(app, "invert", "inverted"),
    "?": showKeys,
    Escape: () => {
      if (app.state.search) app.update({ search: "" });
      else if (app.state.zoom.length) app.update({ zoom: [] });
      else clearSelection();
    },
  });

  const counter = control("counter", HTMLSelectElement);
  counter.addEventListener("change", () => app.update({ counter: counter.selectedIndex }));
  if (app.diff)
    offerChoices(part("side"), ["Old run", "New run"], 1, (side) =>
      app.update(freshChoices(app.profiles[side], counter.value)),
    );
  app.watch(["profile", "counter"], drawTitle);
  app.watch(["slice"], drawSelection);
}
