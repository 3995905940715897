// One profile, as the tables of view/html_tables.c. A reference to nothing is -1.

import { StackTree } from "./stacks.js";

/** @import { PackedProfile, Table } from "./types.js" */

/** @typedef {{name: string, module: string, tier: string, kind: string}} Identity */

// V8's tiers are words. Others have numbers, by which they sort.
const NAMED_TIERS = ["interpreted", "baseline", "maglev", "turbofan"];

export class Profile {
  /**
   * @param {PackedProfile} packed
   * @param {Record<string, Table>} tables
   */
  constructor(packed, tables) {
    this.report = packed.report;
    this.strings = packed.strings;
    this.kinds = packed.kinds;
    this.activities = Object.keys(packed.report.overview);
    this.listings = new Map(packed.listed.map((block, i) => [block, packed.listings.blocks[i]]));
    this.tables = tables;
    this.samples = tables.samples;
    this.shapes = tables.shapes;
    this.nodes = tables.nodes;
    this.places = tables.places;
    this.functions = tables.functions;
    this.threads = tables.threads;
    this.marks = tables.marks;
    this.frames = tables.frames;

    const longest = this.report.runs.reduce((most, run) => Math.max(most, run.duration_ns), 0);
    this.whole = { from: 0, until: Math.floor(longest / 1000) + 1 };
    this.tiers = this.#sortTiers();
    this.tree = new StackTree(this.nodes.parent, this.nodes.place);
    this.functionOfNode = this.nodes.place.map((place) => this.places.function[place]);
  }

  /** The names of the tiers, the least optimised first. */
  #sortTiers() {
    const names = [...new Set(this.places.tier)].filter(Boolean).map((id) => this.strings[id]);
    return names.sort(
      (a, b) =>
        NAMED_TIERS.indexOf(a) - NAMED_TIERS.indexOf(b) ||
        a.localeCompare(b, "en", { numeric: true }),
    );
  }

  /**
   * @param {Table} table of functions, or of the rows of a grouping
   * @param {number} index
   * @returns {Identity}
   */
  identity(table, index) {
    return {
      name: this.strings[table.name[index]],
      module: this.strings[table.module[index]],
      tier: this.strings[table.tier?.[index] ?? 0],
      kind: this.kinds[table.kind[index]],
    };
  }

  /** @param {number} thread */
  threadName(thread) {
    const name = this.strings[this.threads.name[thread]] || "thread";
    return `${name} (${this.threads.tid[thread]})`;
  }

  /**
   * The microseconds that one sample stands for; 0 unless the counter is a clock.
   * @param {number} counter
   */
  interval(counter) {
    const event = this.report.events[counter];
    return event?.unit === "ns" ? event.period / 1000 : 0;
  }
}
