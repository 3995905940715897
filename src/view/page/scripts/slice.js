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
    /** By the node at which the samples end. */
    this.byStack = new Float64Array(profile.nodes.place.length);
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
    this.byShape.forEach((sum, i) => {
      this.byStack[this.stackOfShape[i]] += sum;
      this.byActivity[shapes.activity[i]] += sum;
      this.total += sum;
    });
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
      if (isBelowMatch[node]) sum += this.byStack[node];
    }
    return sum;
  }

  /**
   * By place, the samples on its instruction and those in what that called. Under recursion only
   * the innermost call in a block counts, as in `jitprof annotate`.
   */
  heat() {
    const { nodes, places, shapes } = this.profile;
    const self = new Float64Array(places.block.length);
    const calls = new Float64Array(places.block.length);
    const seenIn = new Int32Array(places.block.reduce((a, b) => Math.max(a, b), 0) + 1).fill(-1);
    this.byShape.forEach((weight, shape) => {
      const stack = shapes.stack[shape];
      for (let node = stack; weight && node >= 0; node = nodes.parent[node]) {
        const place = nodes.place[node];
        const block = places.block[place];
        if (block < 0 || seenIn[block] === shape) continue;
        seenIn[block] = shape;
        (node === stack ? self : calls)[place] += weight;
      }
    });
    return { self, calls };
  }
}
