// The rows of `jitprof report`, for a slice. Which row a place belongs to comes with the data.

/** @import { Identity } from "./profile.js" */
/** @import { Slice } from "./slice.js" */

/**
 * @typedef {Identity & {index: number, self: number, helpers: number, total: number}} Row
 */

export const GROUPINGS = [
  "function",
  "block",
  "module",
  "tier",
  "kind",
  "thread",
  "line",
  "opcode",
];

/**
 * @param {Slice} slice
 * @returns {Row[]}
 */
function threadRows({ profile, byThread }) {
  return Array.from(byThread, (weight, index) => ({
    name: profile.threadName(index),
    module: "",
    tier: "",
    kind: "native",
    index,
    self: weight,
    helpers: 0,
    total: weight,
  }));
}

/**
 * Each sample counts once for every row on its stack.
 * @param {Slice} slice
 * @param {Float64Array} rowOfPlace
 * @param {Float64Array} total by row
 */
function addTotals({ profile, stacks }, rowOfPlace, total) {
  const repeats = profile.tree.repeats(rowOfPlace);
  for (let node = 0; node < repeats.length; node++) {
    const row = rowOfPlace[profile.nodes.place[node]];
    if (row >= 0 && repeats[node] < 0) total[row] += stacks.total[node];
  }
}

/**
 * @param {Slice} slice
 * @param {string} grouping
 * @returns {Row[]}
 */
function placeRows(slice, grouping) {
  const { profile } = slice;
  const table = profile.tables[`by ${grouping}`];
  const rowOfPlace = profile.tables[`${grouping} of place`].row;
  /** @param {number} node */
  const rowOf = (node) => (node < 0 ? -1 : rowOfPlace[profile.nodes.place[node]]);
  const [self, helpers, total] = [0, 1, 2].map(() => new Float64Array(table.name.length));
  const interpreted = table.name.length - 1;

  // A row of mixed code takes the kind of its heaviest stack.
  const kind = table.kind.slice();
  const heaviest = new Float64Array(kind.length);

  for (let shape = 0; shape < slice.byShape.length; shape++) {
    const weight = slice.byShape[shape];
    if (!weight) continue;
    const stack = slice.stackOfShape[shape];
    const own = rowOf(stack);
    if (own >= 0 && weight > heaviest[own]) {
      heaviest[own] = weight;
      kind[own] = profile.functions.kind[profile.functionOfNode[stack]];
    }
    self[own < 0 ? interpreted : own] += weight;
    if (own < 0) total[interpreted] += weight;
    const charged = slice.guestOnly ? -1 : rowOf(profile.shapes.charged[shape]);
    if (charged >= 0 && charged !== own) helpers[charged] += weight;
  }
  addTotals(slice, rowOfPlace, total);
  return Array.from(total, (_, index) =>
    Object.assign(profile.identity(table, index), {
      index,
      kind: profile.kinds[kind[index]],
      self: self[index],
      helpers: helpers[index],
      total: total[index],
    }),
  );
}

/**
 * The rows that have samples, in no order.
 * @param {Slice} slice
 * @param {string} grouping
 */
export function countRows(slice, grouping) {
  const rows = grouping === "thread" ? threadRows(slice) : placeRows(slice, grouping);
  return rows.filter((row) => row.total > 0);
}
