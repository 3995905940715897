// The samples that the filters leave, added up. Every panel but the timeline shows one slice.

/** @import { Profile } from "./profile.js" */
/** @import { Period } from "./types.js" */

/**
 * @typedef {object} Filters
 * @property {Profile} profile
 * @property {number} counter
 * @property {Period | null} period
 * @property {Set<number> | null} threads
 * @property {boolean} guestOnly
 */

export class Slice {
  /** @param {Filters} filters */
  constructor({ profile, counter, period, threads, guestOnly }) {
    const { samples, shapes } = profile;
    this.profile = profile;
    this.guestOnly = guestOnly;
    this.stackOfShape = guestOnly ? shapes.guestStack : shapes.stack;
    this.byShape = new Float64Array(shapes.stack.length);
    this.byThread = new Float64Array(profile.threads.tid.length);
    this.byActivity = new Float64Array(profile.activities.length);
    this.total = 0;

    const { from, until } = period ?? profile.whole;
    const isChosen = profile.threads.tid.map((_, thread) => Number(threads?.has(thread) ?? true));
    const { time, shape, thread, weight } = samples;
    for (let i = 0; i < time.length; i++) {
      if (time[i] < from || time[i] >= until) continue;
      if (!isChosen[thread[i]] || shapes.counter[shape[i]] !== counter) continue;
      this.byShape[shape[i]] += weight[i];
      this.byThread[thread[i]] += weight[i];
    }
    for (let i = 0; i < this.byShape.length; i++) {
      this.byActivity[shapes.activity[i]] += this.byShape[i];
      this.total += this.byShape[i];
    }
    this.stacks = this.#addUp(this.stackOfShape);
  }

  /**
   * By node, the samples that end there, and those that end there or further in.
   * @param {Float64Array} stackOfShape
   */
  #addUp(stackOfShape) {
    const { parent } = this.profile.nodes;
    const self = new Float64Array(parent.length);
    for (let i = 0; i < stackOfShape.length; i++) self[stackOfShape[i]] += this.byShape[i];
    const total = self.slice();
    // Parents precede their children.
    for (let node = parent.length - 1; node >= 0; node--)
      if (parent[node] >= 0) total[parent[node]] += total[node];
    return { self, total };
  }

  /**
   * The weight of the samples that have one of the functions on their stack.
   * @param {Uint8Array} isMatch by function
   */
  weightThrough(isMatch) {
    const { nodes, functionOfNode } = this.profile;
    const isBelowMatch = new Uint8Array(functionOfNode.length);
    let sum = 0;
    for (let node = 0; node < isBelowMatch.length; node++) {
      const parent = nodes.parent[node];
      isBelowMatch[node] = isMatch[functionOfNode[node]] || (parent < 0 ? 0 : isBelowMatch[parent]);
      if (isBelowMatch[node]) sum += this.stacks.self[node];
    }
    return sum;
  }

  /**
   * By place, the samples on its instruction and those in what that called. Under recursion only
   * the innermost call in a block counts, as in `jitprof annotate`.
   */
  heat() {
    const { nodes, places, shapes } = this.profile;
    const stacks = this.guestOnly ? this.#addUp(shapes.stack) : this.stacks;
    const repeats = this.profile.tree.repeats(places.block);
    const self = new Float64Array(places.block.length);
    const calls = new Float64Array(places.block.length);
    for (let node = 0; node < repeats.length; node++) {
      const place = nodes.place[node];
      if (!stacks.total[node] || places.block[place] < 0) continue;
      self[place] += stacks.self[node];
      calls[place] += stacks.total[node] - stacks.self[node];
      if (repeats[node] >= 0) calls[nodes.place[repeats[node]]] -= stacks.total[node];
    }
    return { self, calls };
  }
}
