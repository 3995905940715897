// The lanes of the timeline. Each adds up its events in columns, and draws one path for each colour.

import { counted, duration, percent } from "./format.js";
import { paint, toneOf } from "./tones.js";

/** @import { Profile } from "./profile.js" */
/** @import { Period } from "./types.js" */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} classes
 * @property {SVGElement} picture
 * @property {(column: number) => string[]} describe
 * @property {(column: number) => Period | null} [pick] what a click selects
 * @property {number[]} [threads] those that it shows
 */

/** @typedef {{view: Period, columns: number}} Scale */

const SVG = "http://www.w3.org/2000/svg"; // a namespace, which nothing fetches
const [MARK_COMPILE, MARK_INVALIDATE, MARK_FLUSH] = [1, 2, 3];
const COLUMNS_NEAR = 2;

/**
 * @param {Scale} scale
 * @param {number} time
 */
function columnOf({ view, columns }, time) {
  return ((time - view.from) * columns) / (view.until - view.from);
}

/**
 * Calls `visit` with each column that a period touches, and the part of the column that it fills.
 * @param {Scale} scale
 * @param {number} from
 * @param {number} until
 * @param {(column: number, share: number) => void} visit
 */
function spread(scale, from, until, visit) {
  const [start, end] = [columnOf(scale, from), columnOf(scale, until)];
  const last = Math.min(scale.columns - 1, end);
  for (let column = Math.max(0, Math.floor(start)); column < last + 1 && column <= end; column++)
    visit(column, Math.min(end, column + 1) - Math.max(start, column));
}

/**
 * Stacks the layers on each other. A height of 1 fills the lane.
 * @param {[tone: string, heights: Float64Array][]} layers
 */
function drawLayers(layers) {
  const columns = layers[0][1].length;
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 0 ${columns} 100`);
  picture.setAttribute("preserveAspectRatio", "none");
  const tops = new Float64Array(columns).fill(100);
  for (const [tone, heights] of layers) {
    let outline = "";
    heights.forEach((height, column) => {
      if (!(height > 0)) return;
      const bottom = tops[column];
      tops[column] = Math.max(0, bottom - 100 * height);
      outline += `M${column} ${bottom.toFixed(1)}V${tops[column].toFixed(1)}h1V${bottom.toFixed(1)}z`;
    });
    const path = paint(document.createElementNS(SVG, "path"), toneOf(tone));
    path.setAttribute("d", outline);
    picture.append(path);
  }
  return picture;
}

/**
 * The items near a column, as a thin line is hard to point at.
 * @param {Float64Array} items by column
 * @param {number} column
 */
function near(items, column) {
  return items.subarray(Math.max(0, column - COLUMNS_NEAR), column + COLUMNS_NEAR + 1);
}

/**
 * Each column is as high as its longest frame.
 * @param {Profile} profile
 * @param {Scale} scale
 * @returns {Lane[]}
 */
export function frameLanes({ frames, report }, scale) {
  if (!report.frames) return [];
  const slow = (2 * report.frames.median_ns) / 1000;
  // Frames come slowest first, so the lowest index is the longest.
  const longest = new Float64Array(scale.columns).fill(Infinity);
  const gaps = new Set();
  for (let i = frames.time.length - 1; i >= 0; i--) {
    const [from, until] = [frames.time[i], frames.time[i] + frames.duration[i]];
    spread(scale, from, until, (column) => (longest[column] = i));
    if (columnOf(scale, until) - columnOf(scale, from) > 8)
      gaps.add(Math.floor(columnOf(scale, from)));
  }
  const lengths = longest.map((i, column) => (gaps.has(column) ? 0 : (frames.duration[i] ?? 0)));
  const tallest = Math.max(slow, ...lengths);
  // A square root keeps the usual frames visible beside one that is a hundred times as long.
  /** @param {boolean} isSlow */
  const heights = (isSlow) =>
    lengths.map((length) => (length > slow === isSlow ? Math.sqrt(length / tallest) : 0));
  /** @param {number} column */
  const frameAt = (column) => Math.min(...near(longest, column));

  /** @type {Lane["describe"]} */
  const describe = (column) => {
    const i = frameAt(column);
    if (i === Infinity) return [];
    const cause = report.frames?.slowest[i]?.cause;
    const title = `Frame ${frames.number[i]} took ${duration(1000 * frames.duration[i])}`;
    return cause ? [title, cause] : [title];
  };
  /** @type {Lane["pick"]} */
  const pick = (column) => {
    const i = frameAt(column);
    const from = frames.time[i];
    return i === Infinity ? null : { from, until: from + Math.max(1, frames.duration[i]) };
  };
  const picture = drawLayers([
    ["plain", heights(false)],
    ["slow", heights(true)],
  ]);
  return [{ name: "Frames", classes: "", picture, describe, pick }];
}

/**
 * @param {Profile} profile
 * @param {Scale} scale
 * @returns {Lane[]}
 */
export function markLanes({ marks, strings }, scale) {
  if (!marks.kind.some((kind) => kind >= MARK_COMPILE)) return [];
  const byKind = () => [0, 1, 2, 3].map(() => new Float64Array(scale.columns));
  const [counts, reasons] = [byKind(), byKind()];
  const compiling = new Float64Array(scale.columns);
  marks.kind.forEach((kind, i) => {
    const column = Math.floor(columnOf(scale, marks.time[i]));
    if (column >= 0 && column < scale.columns) {
      counts[kind][column] += marks.count[i];
      reasons[kind][column] ||= marks.reason[i];
    }
    if (kind === MARK_COMPILE)
      spread(scale, marks.time[i], marks.time[i] + marks.duration[i], (at) => (compiling[at] = 1));
  });

  /** @type {[number, string, string][]} */
  const nouns = [
    [MARK_FLUSH, "flush", "flushes"],
    [MARK_INVALIDATE, "invalidation", "invalidations"],
    [MARK_COMPILE, "block compiled", "blocks compiled"],
  ];
  /** @type {Lane["describe"]} */
  const describe = (column) =>
    nouns.flatMap(([kind, noun, plural]) => {
      const count = near(counts[kind], column).reduce((a, b) => a + b, 0);
      const reason = strings[near(reasons[kind], column).find(Boolean) ?? 0];
      return count ? [counted(count, noun, plural) + (reason && `: ${reason}`)] : [];
    });
  const flushes = counts[MARK_FLUSH];
  const picture = drawLayers([
    ["slow", flushes.map((count, column) => (count || flushes[column - 1] ? 1 : 0))],
    ["compiling", compiling.map((busy) => 0.55 * busy)],
    ["dispatch", counts[MARK_INVALIDATE].map((count) => (count ? 0.25 : 0))],
  ]);
  return [{ name: "Code cache", classes: "marks", picture, describe }];
}

/**
 * By group, activity and bin, the samples there. One of a clock is spread over the time that it
 * stands for.
 * @param {Profile} profile
 * @param {number} counter
 * @param {number[][]} groups
 * @param {Scale} scale
 */
function binSamples(profile, counter, groups, scale) {
  const { time, shape, thread, weight } = profile.samples;
  const { shapes } = profile;
  const bins = groups.map(() => profile.activities.map(() => new Float64Array(scale.columns)));
  const groupOf = new Int32Array(profile.threads.tid.length);
  groups.forEach((threads, group) => threads.forEach((each) => (groupOf[each] = group)));
  const interval = profile.interval(counter);
  const samplesPerBin = (scale.view.until - scale.view.from) / scale.columns / interval;
  for (let i = 0; i < time.length; i++) {
    if (shapes.counter[shape[i]] !== counter) continue;
    const row = bins[groupOf[thread[i]]][shapes.activity[shape[i]]];
    const from = time[i] - weight[i] * interval;
    const bin = Math.floor(columnOf(scale, time[i]));
    if (bin !== Math.floor(columnOf(scale, from)))
      spread(scale, from, time[i], (at, share) => (row[at] += share * samplesPerBin));
    else if (bin >= 0 && bin < row.length) row[bin] += weight[i];
  }
  return { bins, samplesPerBin };
}

/**
 * One lane for each group of threads. With a clock, a full lane is a thread that was always sampled.
 * @param {Profile} profile
 * @param {number} counter
 * @param {number[][]} groups
 * @param {Scale} scale
 * @returns {Lane[]}
 */
export function threadLanes(profile, counter, groups, scale) {
  const coarse = { view: scale.view, columns: Math.ceil(scale.columns / 3) };
  const { bins, samplesPerBin } = binSamples(profile, counter, groups, coarse);
  const sums = bins.map((layers) =>
    layers[0].map((_, bin) => layers.reduce((sum, layer) => sum + layer[bin], 0)),
  );
  const full = profile.interval(counter)
    ? samplesPerBin
    : Math.max(...sums.map((sum) => Math.max(...sum)));
  return groups.map((threads, group) => {
    const sum = sums[group];
    const name = threads.length > 1 ? `${threads.length} others` : profile.threadName(threads[0]);
    const picture = drawLayers(
      bins[group].map((layer, i) => [
        profile.activities[i],
        layer.map((weight, bin) => weight / Math.max(full, sum[bin])),
      ]),
    );
    /** @type {Lane["describe"]} */
    const describe = (column) => {
      const bin = Math.floor((column * coarse.columns) / scale.columns);
      const shares = bins[group].flatMap((layer, i) =>
        layer[bin] > 0 ? [`${profile.activities[i]} ${percent(layer[bin], sum[bin])}`] : [],
      );
      return [name, ...(shares.length ? shares : ["no samples"])];
    };
    return { name, classes: "", picture, describe, threads };
  });
}
