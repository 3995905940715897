// The flame graph. Only the boxes that are wide enough, and within the scrolled view, are elements.

import { nameTest } from "./app.js";
import { changeFinder, describeChange } from "./changes.js";
import { bindKeys, fill, make, offerChoices, onResize } from "./dom.js";
import { part, position, showTooltip } from "./dom.js";
import { counted, dotted, duration, percent } from "./format.js";
import { paint, swatch, toneOfCode } from "./tones.js";
import { growTree } from "./tree.js";

/** @import { App, State } from "./app.js" */
/** @import { Tone } from "./tones.js" */
/** @import { Branch } from "./tree.js" */

/**
 * `left` and `width` are parts of the graph's width. With `crumbs`, the box stands for that many
 * children of the branch, each too narrow to draw.
 * @typedef {{branch: Branch, left: number, width: number, crumbs?: number}} Box
 */

const ROW_HEIGHT = 20;
const NARROWEST_BOX = 3; // pixels
const NARROWEST_LABEL = 22;
const SPARE_ROWS = 12;
const HOT_WIDTH = 0.15;

/**
 * The boxes of each row, from the left.
 * @param {Branch} widest
 * @param {number} pixels
 */
function layOut(widest, pixels) {
  /** @type {Box[][]} */
  const rows = [];
  for (let branch = /** @type {Branch | null} */ (widest); branch; branch = branch.parent)
    rows[branch.depth] = [{ branch, left: 0, width: 1 }];
  for (let depth = widest.depth; depth < rows.length; depth++) {
    /** @type {Box[]} */
    const row = [];
    for (const { branch, left, crumbs } of rows[depth]) {
      if (crumbs) continue;
      const wide = branch.children.filter(
        ({ total }) => (total / widest.total) * pixels >= NARROWEST_BOX,
      );
      let at = left;
      for (const child of wide) {
        row.push({ branch: child, left: at, width: child.total / widest.total });
        at += child.total / widest.total;
      }
      const narrow = branch.children.slice(wide.length);
      const width = narrow.reduce((sum, { total }) => sum + total, 0) / widest.total;
      if (width * pixels >= 1) row.push({ branch, left: at, width, crumbs: narrow.length });
    }
    if (row.length) rows.push(row);
  }
  return rows;
}

export class FlameGraph {
  #frame = part("flame");
  /** @type {Box[][]} */
  #rows = [];
  /** @type {WeakMap<EventTarget, Box>} */
  #boxOfElement = new WeakMap();
  /** @type {Uint8Array | null} by function */
  #isMatch = null;
  #root;
  #widest;
  #cursor;
  #findChange;
  #coloursChanges;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.#widest = this.#cursor = this.#root = growTree(app.state.slice, app.state.inverted);
    this.#findChange = changeFinder(app.diff);
    this.#coloursChanges = app.diff?.by === "function";
    if (this.#coloursChanges)
      offerChoices(part("colouring"), ["Changes", "Kinds"], 0, (choice) => {
        this.#coloursChanges = choice === 0;
        this.#draw();
      });
    app.watch(["slice", "inverted"], (state) => {
      this.#root = growTree(state.slice, state.inverted);
    });
    app.watch(["slice", "search"], (state) => this.#search(state));
    app.watch(["slice", "inverted", "zoom"], () => this.#arrange());
    app.watch(["search"], () => this.#draw());
    onResize(this.#frame, () => this.#arrange());
    this.#frame.addEventListener("scroll", () => this.#draw());
    this.#bindPointer();
    this.#bindKeys();
  }

  /** @param {State} state */
  #search({ profile, slice, search }) {
    const test = nameTest(search);
    this.#isMatch = search
      ? Uint8Array.from(profile.functions.name, (name) => Number(test(profile.strings[name])))
      : null;
    part("matches").textContent = this.#isMatch
      ? `on the stack in ${percent(slice.weightThrough(this.#isMatch), slice.total)}`
      : "";
  }

  #arrange() {
    this.#widest = this.#cursor = this.#root.descend(this.app.state.zoom);
    this.#rows = layOut(this.#widest, this.#frame.clientWidth);
    part("boxes").style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    part("unzoom").hidden = this.#widest === this.#root;
    this.#reveal(this.#widest.depth);
    // Under a long trunk of callers, the hot code would start out of sight.
    if (this.#widest === this.#root && !this.app.state.inverted) {
      const rows = this.#rows.filter((row) => row.some(({ width }) => width >= HOT_WIDTH)).length;
      this.#frame.scrollTop = (rows + 3) * ROW_HEIGHT - this.#frame.clientHeight;
    }
    this.#draw();
  }

  /** @param {number} depth */
  #reveal(depth) {
    const top = depth * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.#frame;
    if (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight)
      this.#frame.scrollTop = top - clientHeight / 3;
  }

  /** @param {Branch} branch */
  #identify(branch) {
    const { profile } = this.app.state;
    if (!branch.parent) return { name: "all samples", module: "", tier: "", kind: "plain" };
    return profile.identity(profile.functions, branch.func);
  }

  /** @param {Branch} branch */
  #toneOf(branch) {
    const identity = this.#identify(branch);
    if (this.#coloursChanges) {
      const name = this.#findChange(identity)?.verdict ?? "noise";
      const measured = this.app.diff?.total ? "total" : "self";
      return { name, label: `${measured} ${name === "noise" ? "within the noise" : name}` };
    }
    const tier = branch.tiers()[0]?.[0] ?? "";
    return toneOfCode({ kind: identity.kind, tier }, this.app.state.profile.tiers);
  }

  /**
   * @param {Box} box
   * @param {Map<string, Tone>} tones receives the box's own
   * @param {number} pixels
   */
  #makeBox(box, tones, pixels) {
    const { branch } = box;
    const element = position(make("div", "box name"), box.left, box.width);
    element.style.top = `${(branch.depth + (box.crumbs ? 1 : 0)) * ROW_HEIGHT}px`;
    this.#boxOfElement.set(element, box);
    if (box.crumbs) {
      element.classList.add("crumbs");
      return element;
    }
    const { name } = this.#identify(branch);
    const tone = this.#toneOf(branch);
    if (branch.parent) tones.set(tone.label, tone);
    if (box.width * pixels >= NARROWEST_LABEL) element.textContent = name;
    element.classList.toggle("outer", branch.depth < this.#widest.depth);
    if (this.#isMatch) element.classList.add(this.#isMatch[branch.func] ? "matched" : "unmatched");
    element.setAttribute("role", "treeitem");
    element.setAttribute("aria-level", String(branch.depth + 1));
    element.setAttribute("aria-label", `${name}, ${percent(branch.total, this.#root.total)}`);
    if (branch === this.#cursor) {
      element.id = `box-${branch.depth}-${box.left}`;
      element.setAttribute("aria-selected", "true");
      this.#frame.setAttribute("aria-activedescendant", element.id);
    }
    return paint(element, tone);
  }

  #draw() {
    const { scrollTop, clientWidth, clientHeight } = this.#frame;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    /** @type {Map<string, Tone>} */
    const tones = new Map();
    const boxes = this.#rows.slice(first, end).flat();
    const elements = boxes.map((box) => this.#makeBox(box, tones, clientWidth));
    fill(part("boxes"), elements);

    const { kinds } = this.app.state.profile;
    const legend = [...tones.values()]
      .sort(
        (a, b) =>
          kinds.indexOf(a.name) - kinds.indexOf(b.name) || (a.level ?? -1) - (b.level ?? -1),
      )
      .map((tone) => make("li", "name", swatch(tone), tone.label));
    fill(part("flame-legend"), legend);
  }

  /** @param {Box} box */
  #describe({ branch, crumbs, width }) {
    const { profile, counter, inverted } = this.app.state;
    const interval = profile.interval(counter);
    /** @param {number} weight */
    const amount = (weight) =>
      dotted(
        percent(weight, this.#root.total),
        counted(weight, "sample"),
        interval && duration(1000 * interval * weight),
      );
    if (crumbs) {
      const weight = Math.round(width * this.#widest.total);
      return [
        counted(crumbs, "narrow box", "narrow boxes"),
        amount(weight),
        "Zoom in to see more.",
      ];
    }
    const identity = this.#identify(branch);
    const self = branch.children.reduce((rest, child) => rest - child.total, branch.total);
    const change = this.#findChange(identity);
    return [
      identity.name,
      branch.parent ? dotted(identity.kind, identity.module) : "",
      `Total: ${amount(branch.total)}`,
      self && !inverted ? `Self: ${amount(self)}` : "",
      dotted(
        ...branch.tiers().map(([tier, weight]) => `${tier}: ${percent(weight, branch.total)}`),
      ),
      change && this.app.diff ? `In all its callers: ${describeChange(this.app.diff, change)}` : "",
    ].filter(Boolean);
  }

  /** @param {Branch} branch */
  #zoomTo(branch) {
    const column = this.app.state.profile.places.function;
    const subject = branch.parent && {
      title: this.#identify(branch).name,
      column,
      key: branch.func,
    };
    this.app.update({ zoom: branch.path, subject });
    showTooltip([]);
  }

  #bindPointer() {
    /** @param {Event} event */
    const boxOf = ({ target }) => (target ? this.#boxOfElement.get(target) : undefined);
    this.#frame.addEventListener("pointermove", (event) => {
      const box = boxOf(event);
      showTooltip(box ? this.#describe(box) : [], event.clientX, event.clientY);
    });
    this.#frame.addEventListener("click", (event) => {
      const box = boxOf(event);
      if (box) this.#zoomTo(box.branch);
    });
    for (const type of ["pointerleave", "blur"])
      this.#frame.addEventListener(type, () => showTooltip([]));
    part("unzoom").addEventListener("click", () => {
      this.#zoomTo(this.#root);
      this.#frame.focus();
    });
  }

  /** @param {Box | undefined} box */
  #moveTo(box) {
    if (!box) return;
    this.#cursor = box.branch;
    this.#reveal(box.branch.depth);
    this.#draw();
    const { left, top, width } = part("boxes").getBoundingClientRect();
    const y = top + (box.branch.depth + 0.4) * ROW_HEIGHT;
    showTooltip(this.#describe(box), left + box.left * width, y);
  }

  #bindKeys() {
    /** @param {number} offset from the cursor's row */
    const rowAt = (offset) =>
      (this.#rows[this.#cursor.depth + offset] ?? []).filter((box) => !box.crumbs);
    /** @param {number} step */
    const neighbour = (step) =>
      rowAt(0)[rowAt(0).findIndex((box) => box.branch === this.#cursor) + step];
    bindKeys(this.#frame, {
      ArrowLeft: () => this.#moveTo(neighbour(-1)),
      ArrowRight: () => this.#moveTo(neighbour(1)),
      ArrowUp: () => this.#moveTo(rowAt(-1).find((box) => box.branch === this.#cursor.parent)),
      ArrowDown: () => this.#moveTo(rowAt(1).find((box) => box.branch.parent === this.#cursor)),
      Enter: () => this.#zoomTo(this.#cursor),
      Escape: () => this.#zoomTo(this.#root),
    });
  }
}
