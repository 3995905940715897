// The timeline, where a period and some threads are selected.

import { bindKeys, button, control, fill, make, onResize } from "./dom.js";
import { part, position, showTooltip } from "./dom.js";
import { moment } from "./format.js";
import { frameLanes, markLanes, threadLanes } from "./lanes.js";
import { Slice } from "./slice.js";

/** @import { App, State } from "./app.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Period } from "./types.js" */

const THREADS_AT_FIRST = 5;
const THREADS_PER_CLICK = 50;
const LEAST_DRAG = 4; // pixels
const TICK_SPACING = 90; // pixels
const KEY_STEPS = 20; // across the view

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * Labels at round times.
 * @param {Period} view
 * @param {number} width in pixels
 */
function* axisTicks({ from, until }, width) {
  const least = Math.max(1, ((until - from) * TICK_SPACING) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  for (let time = Math.ceil(from / step) * step; time < until - least / 2; time += step) {
    const tick = make("span", "", moment(time, step));
    tick.style.left = `${(100 * (time - from)) / (until - from)}%`;
    yield tick;
  }
}

export class Timeline {
  /** @type {Lane[]} */
  #lanes = [];
  /** @type {number[]} the busiest first */
  #threads = [];
  #threadsShown = THREADS_AT_FIRST;
  #columns = 1;
  #plot = part("plot");
  #from = control("from", HTMLInputElement);
  #until = control("until", HTMLInputElement);

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    app.watch(["profile", "counter"], (state) => this.#rankThreads(state));
    app.watch(["profile", "counter", "view"], () => this.#drawLanes());
    app.watch(["threads"], () => this.#markThreads());
    app.watch(["profile", "period", "view"], (state) => this.#drawPeriod(state.period));
    onResize(this.#plot, () => this.#drawLanes());
    this.#bindPointer();
    this.#bindControls();
  }

  get #view() {
    return this.app.state.view ?? this.app.state.profile.whole;
  }

  /** @param {State} state */
  #rankThreads(state) {
    const { byThread } =
      state.period || state.threads
        ? new Slice({ ...state, period: null, threads: null })
        : state.slice;
    this.#threads = [...byThread.keys()]
      .filter((thread) => byThread[thread] > 0)
      .sort((a, b) => byThread[b] - byThread[a]);
  }

  #drawLanes() {
    const { profile, counter } = this.app.state;
    this.#columns = Math.max(1, this.#plot.clientWidth);
    const scale = { view: this.#view, columns: this.#columns };
    const groups = this.#threads.slice(0, this.#threadsShown).map((thread) => [thread]);
    const others = this.#threads.slice(this.#threadsShown);
    if (others.length) groups.push(others);
    part("more-threads").hidden = others.length < 2;
    part("more-threads").textContent = `Show more of the ${this.#threads.length} threads`;

    this.#lanes = [
      ...frameLanes(profile, scale),
      ...markLanes(profile, scale),
      ...threadLanes(profile, counter, groups, scale),
    ];
    for (const { picture, classes } of this.#lanes)
      picture.setAttribute("class", `lane ${classes}`);
    const pictures = this.#lanes.map((lane) => lane.picture);
    const labels = this.#lanes.map((lane) => this.#makeLabel(lane));
    fill(part("lanes"), pictures);
    fill(part("lane-names"), labels);
    fill(part("axis"), axisTicks(this.#view, this.#columns));
    this.#markThreads();
  }

  /** @param {Lane} lane */
  #makeLabel({ name, classes, threads }) {
    if (!threads) return make("div", `lane name faint ${classes}`, name);
    const label = button("lane name", name, () => {
      const chosen = new Set(this.app.state.threads);
      const wasChosen = chosen.has(threads[0]);
      for (const thread of threads) chosen[wasChosen ? "delete" : "add"](thread);
      this.app.update({ threads: chosen.size ? chosen : null });
    });
    label.title = name;
    return label;
  }

  #markThreads() {
    const chosen = this.app.state.threads;
    this.#lanes.forEach(({ threads, picture }, i) => {
      if (!threads) return;
      const isChosen = threads.some((thread) => chosen?.has(thread));
      part("lane-names").children[i].setAttribute("aria-pressed", String(isChosen));
      picture.classList.toggle("excluded", chosen !== null && !isChosen);
    });
  }

  /** @param {Period | null} period */
  #drawPeriod(period) {
    const view = this.#view;
    const { from, until } = period ?? this.app.state.profile.whole;
    /** @param {number} time */
    const place = (time) => clamp((time - view.from) / (view.until - view.from), -0.01, 1.01);
    position(part("range"), place(from), place(until) - place(from)).hidden = !period;
    this.#from.value = String(from / 1e6);
    this.#until.value = String(until / 1e6);
    control("zoom-in", HTMLButtonElement).disabled = !period || period === view;
    control("zoom-out", HTMLButtonElement).disabled = !this.app.state.view;
  }

  /**
   * Null if the times leave nothing of the run.
   * @param {number} first
   * @param {number} second
   */
  #periodBetween(first, second) {
    const last = this.app.state.profile.whole.until;
    const from = clamp(Math.round(Math.min(first, second)), 0, last);
    const until = clamp(Math.round(Math.max(first, second)), 0, last);
    return from < until ? { from, until } : null;
  }

  /** @param {MouseEvent} event */
  #locate(event) {
    const { left, width } = this.#plot.getBoundingClientRect();
    const share = clamp((event.clientX - left) / width, 0, 1);
    const lane = this.#lanes.find(({ picture }) => {
      const { top, bottom } = picture.getBoundingClientRect();
      return event.clientY >= top && event.clientY <= bottom;
    });
    return {
      x: event.clientX,
      lane,
      column: Math.min(this.#columns - 1, Math.floor(share * this.#columns)),
      time: this.#view.from + share * (this.#view.until - this.#view.from),
    };
  }

  #bindPointer() {
    const plot = this.#plot;
    /** @type {{x: number, time: number} | null} */
    let anchor = null;
    plot.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      anchor = this.#locate(event);
      plot.setPointerCapture(event.pointerId);
      showTooltip([]);
    });
    plot.addEventListener("pointermove", (event) => {
      const { lane, column, time } = this.#locate(event);
      if (anchor) this.#drawPeriod(this.#periodBetween(anchor.time, time));
      else showTooltip(lane?.describe(column) ?? [], event.clientX, event.clientY);
    });
    plot.addEventListener("pointerup", (event) => {
      if (!anchor) return;
      const { x, lane, column, time } = this.#locate(event);
      const isDrag = Math.abs(x - anchor.x) >= LEAST_DRAG;
      const period = isDrag ? this.#periodBetween(anchor.time, time) : lane?.pick?.(column);
      this.app.update({ period: period ?? null });
    });
    plot.addEventListener("lostpointercapture", () => {
      anchor = null;
      this.#drawPeriod(this.app.state.period);
    });
    plot.addEventListener("pointerleave", () => showTooltip([]));
  }

  /**
   * @param {number} direction
   * @param {boolean} endOnly
   */
  #nudge(direction, endOnly) {
    const view = this.#view;
    const step = Math.ceil((view.until - view.from) / KEY_STEPS);
    let { from, until } = this.app.state.period ?? { from: view.from, until: view.from + step };
    if (this.app.state.period && endOnly) {
      until = Math.max(from + 1, until + direction * step);
    } else if (this.app.state.period) {
      const shift = clamp(direction * step, -from, this.app.state.profile.whole.until - until);
      [from, until] = [from + shift, until + shift];
    }
    this.app.update({ period: this.#periodBetween(from, until) });
  }

  #bindControls() {
    const zoomIn = () => this.app.update({ view: this.app.state.period ?? this.app.state.view });
    const zoomOut = () => this.app.update({ view: null });
    part("zoom-in").addEventListener("click", zoomIn);
    part("zoom-out").addEventListener("click", zoomOut);
    part("more-threads").addEventListener("click", () => {
      this.#threadsShown += THREADS_PER_CLICK;
      this.#drawLanes();
    });
    for (const input of [this.#from, this.#until])
      input.addEventListener("change", () => {
        const until = this.#until.value ? 1e6 * Number(this.#until.value) : Infinity;
        this.app.update({ period: this.#periodBetween(1e6 * Number(this.#from.value), until) });
        this.#drawPeriod(this.app.state.period);
      });
    bindKeys(this.#plot, {
      ArrowLeft: (event) => this.#nudge(-1, event.shiftKey),
      ArrowRight: (event) => this.#nudge(1, event.shiftKey),
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
      Escape: () => this.app.update({ period: null, view: null }),
    });
  }
}
