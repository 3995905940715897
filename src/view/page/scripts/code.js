// The code panel: which blocks the subject has, and which of them is listed.

import { control, fill, part } from "./dom.js";
import { byteSize, counted, dotted, percent } from "./format.js";
import { wideRow } from "./grid.js";
import { drawListing } from "./listing.js";

/** @import { App, Subject } from "./app.js" */
/** @import { Listing } from "./types.js" */

/** @param {Listing} listing */
function blockLabel(listing) {
  return dotted(
    listing.guest_pc ?? listing.name ?? listing.function,
    listing.tier,
    listing.cold && "cold",
  );
}

export class CodePanel {
  #select = control("block", HTMLSelectElement);
  /** @type {Subject | null} */
  #subject = null;
  #heat = { self: new Float64Array(), calls: new Float64Array() };

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    app.watch(["slice"], ({ slice }) => (this.#heat = slice.heat()));
    app.watch(["slice", "subject"], ({ subject }) => this.#offerBlocks(subject ?? this.#hottest()));
    this.#select.addEventListener("change", () => this.#drawBlock());
  }

  /**
   * The function with the most samples in listed code; guest code if there is any.
   * @returns {Subject | null}
   */
  #hottest() {
    const { places, functions, listings, kinds, strings } = this.app.state.profile;
    const weights = new Float64Array(functions.name.length);
    this.#heat.self.forEach((weight, place) => {
      if (weight && listings.has(places.block[place])) weights[places.function[place]] += weight;
    });
    /** @param {number} func */
    const isGuest = (func) => Number(kinds[functions.kind[func]] === "guest");
    const [key] = [...weights.keys()]
      .filter((func) => weights[func] > 0)
      .sort((a, b) => isGuest(b) - isGuest(a) || weights[b] - weights[a]);
    if (key === undefined) return null;
    return { title: strings[functions.name[key]], column: places.function, key };
  }

  /**
   * Each block that holds samples of the subject, and their weight; the hottest first.
   * @param {Subject} subject
   */
  #blocksOf({ column, key }) {
    const { places } = this.app.state.profile;
    /** @type {Map<number, number>} */
    const weights = new Map();
    column.forEach((value, place) => {
      const weight = value === key ? this.#heat.self[place] + this.#heat.calls[place] : 0;
      const block = places.block[place];
      if (weight) weights.set(block, (weights.get(block) ?? 0) + weight);
    });
    return [...weights].sort((a, b) => b[1] - a[1]);
  }

  /** @param {Subject | null} subject */
  #offerBlocks(subject) {
    const { profile, slice } = this.app.state;
    this.#subject = subject;
    const blocks = subject ? this.#blocksOf(subject) : [];
    const options = blocks.flatMap(([block, weight]) => {
      const listing = profile.listings.get(block);
      if (!listing) return [];
      return [new Option(dotted(percent(weight, slice.total), blockLabel(listing)), String(block))];
    });
    const count = options.length;
    const absent = blocks.length - count;
    if (absent) {
      options.push(new Option(`${counted(absent, "block")} not in this page`));
      options[count].disabled = true;
    }
    part("subject").textContent = part("subject").title = subject?.title ?? "";
    fill(this.#select, options);
    this.#select.hidden = count === 0;
    if (count) return this.#drawBlock();

    const reason =
      absent || profile.listings.size === 0
        ? "This page does not list that code. `jitprof annotate` shows any block."
        : "No sample fell on its own instructions.";
    part("block-facts").textContent = "";
    fill(part("listing"), [wideRow("empty", reason)]);
  }

  #drawBlock() {
    const { profile, slice } = this.app.state;
    const block = Number(this.#select.value);
    const listing = profile.listings.get(block);
    if (!listing) return;
    const { self, calls } = this.#heat;
    const blocks = profile.places.block;
    const places = [];
    for (let at = blocks.indexOf(block); at >= 0; at = blocks.indexOf(block, at + 1))
      places.push(at);
    const hits = places.map((place) => ({
      offset: profile.places.offset[place],
      self: self[place],
      calls: calls[place],
      isWanted: this.#subject?.column[place] === this.#subject?.key,
    }));
    const own = hits.reduce((sum, hit) => sum + hit.self, 0);
    const called = hits.reduce((sum, hit) => sum + hit.calls, 0);
    const instructions = listing.steps.filter((step) => step.guest_pc).length;
    part("block-facts").textContent = dotted(
      `Block in ${listing.function}: ${counted(own, "sample")} (${percent(own, slice.total)})`,
      called && `${percent(called, slice.total)} in calls`,
      byteSize(listing.size) + (instructions ? ` for ${counted(instructions, "instruction")}` : ""),
      listing.copies > 1 && `${listing.copies} copies`,
    );
    drawListing(listing, hits);
  }
}
