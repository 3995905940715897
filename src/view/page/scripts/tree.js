// The tree of calls between functions. A branch finds its children only when they are asked for, so
// the cost follows what is drawn.

/** @import { Slice } from "./slice.js" */

/**
 * Calls `visit` for each node that follows `node` in the tree's direction. -1 is the root.
 * @callback Follow
 * @param {number} node
 * @param {number} weight of the samples that reached `node`
 * @param {(node: number, weight: number) => void} visit
 * @returns {void}
 */

export class Branch {
  /** @type {Branch[] | undefined} */
  #children;

  /**
   * @param {{slice: Slice, follow: Follow}} tree
   * @param {Branch | null} parent
   * @param {number} func -1 for the root
   */
  constructor(tree, parent, func) {
    this.tree = tree;
    this.parent = parent;
    this.func = func;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = 0;
    /** @type {number[]} the nodes of the profile that merge into it */
    this.nodes = [];
    /** @type {number[]} the weight that each of them brings */
    this.weights = [];
  }

  /**
   * @param {number} node
   * @param {number} weight
   */
  add(node, weight) {
    this.nodes.push(node);
    this.weights.push(weight);
    this.total += weight;
  }

  /** The heaviest first. */
  get children() {
    if (this.#children) return this.#children;
    const { functionOfNode } = this.tree.slice.profile;
    /** @type {Map<number, Branch>} */
    const byFunction = new Map();
    /** @type {Parameters<Follow>[2]} */
    const visit = (node, weight) => {
      const func = functionOfNode[node];
      let child = byFunction.get(func);
      if (!child) byFunction.set(func, (child = new Branch(this.tree, this, func)));
      child.add(node, weight);
    };
    this.nodes.forEach((node, i) => this.tree.follow(node, this.weights[i], visit));
    this.#children = [...byFunction.values()].sort((a, b) => b.total - a.total || a.func - b.func);
    return this.#children;
  }

  /** The functions from the root to here. */
  get path() {
    const path = [];
    for (let at = /** @type {Branch} */ (this); at.parent; at = at.parent) path.push(at.func);
    return path.reverse();
  }

  /**
   * The branch at the end of a path, or as far along it as there are samples.
   * @param {number[]} path
   */
  descend(path) {
    let branch = /** @type {Branch} */ (this);
    for (const func of path) {
      const child = branch.children.find((other) => other.func === func);
      if (!child) break;
      branch = child;
    }
    return branch;
  }

  /** Each tier's name and weight, the heaviest first. A frame in no block has no tier. */
  tiers() {
    const { nodes, places, strings } = this.tree.slice.profile;
    /** @type {Map<string, number>} */
    const weights = new Map();
    this.nodes.forEach((node, i) => {
      const tier = node < 0 ? "" : strings[places.tier[nodes.place[node]]];
      if (tier) weights.set(tier, (weights.get(tier) ?? 0) + this.weights[i]);
    });
    return [...weights].sort((a, b) => b[1] - a[1]);
  }
}

/**
 * @param {Slice} slice
 * @returns {Follow}
 */
function towardsCallees({ profile, stacks: { total } }) {
  return (node, _, visit) =>
    profile.tree.visitChildren(node, (child) => total[child] && visit(child, total[child]));
}

/**
 * @param {Slice} slice
 * @returns {Follow}
 */
function towardsCallers(slice) {
  const parents = slice.profile.nodes.parent;
  return (node, weight, visit) => {
    if (node < 0) slice.stacks.self.forEach((own, stack) => own && visit(stack, own));
    else if (parents[node] >= 0) visit(parents[node], weight);
  };
}

/**
 * @param {Slice} slice
 * @param {boolean} inverted start at the code that ran, and go to its callers
 */
export function growTree(slice, inverted) {
  const follow = inverted ? towardsCallers(slice) : towardsCallees(slice);
  const root = new Branch({ slice, follow }, null, -1);
  root.add(-1, slice.total);
  return root;
}
