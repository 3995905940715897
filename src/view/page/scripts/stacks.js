// The shape of the tree of stacks. With a million nodes, following links would wait on memory at
// every step, so all of this is done in passes over arrays.

export class StackTree {
  /** @type {Map<Float64Array, Int32Array>} */
  #repeats = new Map();

  /**
   * @param {Float64Array} parents by node; each precedes its children
   * @param {Float64Array} places by node
   */
  constructor(parents, places) {
    const count = parents.length;
    const sizes = new Int32Array(count).fill(1);
    for (let node = count - 1; node >= 0; node--)
      if (parents[node] >= 0) sizes[parents[node]] += sizes[node];

    /** By node: its rank in an order where each is followed by all that are below it. */
    this.ranks = new Int32Array(count);
    /** By rank. */
    this.nodes = new Int32Array(count);
    this.ends = new Int32Array(count);
    this.places = new Int32Array(count);
    const nextRank = new Int32Array(count + 1); // by parent, plus one
    for (let node = 0; node < count; node++) {
      const rank = (this.ranks[node] = nextRank[parents[node] + 1]);
      this.ends[rank] = nextRank[parents[node] + 1] += sizes[node];
      this.nodes[rank] = node;
      this.places[rank] = places[node];
      nextRank[node + 1] = rank + 1;
    }
  }

  /**
   * @param {number} node -1 has the outermost frames as its children
   * @param {(child: number) => void} visit
   */
  visitChildren(node, visit) {
    const first = node < 0 ? 0 : this.ranks[node] + 1;
    const end = node < 0 ? this.nodes.length : this.ends[first - 1];
    for (let rank = first; rank < end; rank = this.ends[rank]) visit(this.nodes[rank]);
  }

  /**
   * For each node, the nearest one further out on its stack that has the same key, or -1. With
   * this, one pass over the nodes counts recursion right.
   * @param {Float64Array} keyOfPlace from -1 up
   */
  repeats(keyOfPlace) {
    const known = this.#repeats.get(keyOfPlace);
    if (known) return known;
    const { nodes, ends, places } = this;
    const repeats = new Int32Array(nodes.length);
    const outerRanks = new Int32Array(nodes.length);
    const latest = new Int32Array(keyOfPlace.reduce((a, b) => Math.max(a, b), 0) + 2).fill(-1);
    for (let rank = 0; rank < nodes.length; rank++) {
      const slot = keyOfPlace[places[rank]] + 1;
      let outer = latest[slot];
      while (outer >= 0 && ends[outer] <= rank) outer = outerRanks[outer];
      outerRanks[rank] = outer;
      repeats[nodes[rank]] = outer < 0 ? -1 : nodes[outer];
      latest[slot] = rank;
    }
    this.#repeats.set(keyOfPlace, repeats);
    return repeats;
  }
}
