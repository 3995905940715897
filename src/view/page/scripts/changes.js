// The comparison of two runs, as `jitprof diff` made it.

import { nameTest } from "./app.js";
import { make, part, position } from "./dom.js";
import { dotted, duration, grouped } from "./format.js";
import { fillTable, headings, nameCell, numberCell, selectable } from "./grid.js";
import { drawNotes } from "./overview.js";
import { paint, toneOf } from "./tones.js";

/** @import { App } from "./app.js" */
/** @import { Change, Diff } from "./types.js" */

/**
 * Without its sign.
 * @param {Diff} diff
 * @param {number} value
 */
function magnitude({ unit }, value) {
  const size = Math.abs(value);
  if (unit === "percent") return `${size.toFixed(1)}%`;
  if (size === 0) return "0";
  if (unit === "nanoseconds") return duration(size);
  return size < 100 ? size.toPrecision(3) : grouped(size);
}

/**
 * @param {Diff} diff
 * @param {number} value
 */
function signed(diff, value) {
  return (value > 0 ? "+" : value < 0 ? "−" : "") + magnitude(diff, value);
}

/** @param {Change} row */
function verdictOf(row) {
  if (row.verdict === "noise") return "noise";
  if (!row.old || !row.new) return row.new ? "new" : "gone";
  return `${row.change > 0 ? "+" : "−"}${grouped((100 * Math.abs(row.change)) / row.old)}%`;
}

/**
 * @param {Diff} diff
 * @param {Change} row
 */
export function describeChange(diff, row) {
  return `${signed(diff, row.change)} ${diff.total ? "total" : "self"} (${verdictOf(row)})`;
}

/**
 * Finds the row of a function. A name with one row matches even if its module was renamed.
 * @param {Diff | undefined} diff
 * @returns {(identity: {name: string, module: string}) => Change | undefined}
 */
export function changeFinder(diff) {
  /** @type {Map<string, Change[]>} */
  const byName = new Map();
  for (const row of diff?.by === "function" ? diff.rows : [])
    byName.set(row.name, [...(byName.get(row.name) ?? []), row]);
  return ({ name, module }) => {
    const rows = byName.get(name) ?? [];
    return rows.length === 1 ? rows[0] : rows.find((row) => row.module === module);
  };
}

/**
 * A bar from the middle, over a band as wide as the noise.
 * @param {Change} row
 * @param {number} reach the value at either end
 */
function swingCell({ change, margin, verdict }, reach) {
  const [length, noise] = [change / reach / 2, margin / reach / 2];
  const band = position(make("div", "margin"), 0.5 - noise, 2 * noise);
  const bar = position(make("div"), 0.5 + Math.min(0, length), Math.abs(length));
  return make("td", "", make("div", "swing", band, paint(bar, toneOf(verdict))));
}

/**
 * @param {App} app
 * @param {Diff} diff
 */
function drawChanges(app, diff) {
  const all = diff.measure === "share" ? diff.rows : [diff.whole, ...diff.rows];
  const reach = all.reduce((most, row) => Math.max(most, Math.abs(row.change), row.margin), 1e-9);
  const test = nameTest(app.state.search);
  const head = headings("#Old", "#New", "#Change", "Against the noise", "#Verdict", "Name", "");
  const rows = all.filter((row) => test(row.name));
  fillTable(part("changes-table"), head, rows, (row) => {
    const mood = { noise: "faint", grew: "bad", shrank: "good" }[row.verdict];
    const element = make(
      "tr",
      row.verdict === "noise" ? "faint" : "",
      numberCell(magnitude(diff, row.old)),
      numberCell(magnitude(diff, row.new)),
      numberCell(signed(diff, row.change), mood),
      swingCell(row, reach),
      numberCell(verdictOf(row), mood),
      nameCell(row.name, "main"),
      nameCell(dotted(row.tier, row.module), "faint"),
    );
    element.title = `Sampling alone could make a change of ${magnitude(diff, row.margin)}.`;
    return selectable(element, () => {
      app.update({ search: row === diff.whole ? "" : row.name });
      part("flame").focus();
    });
  });
}

/** @param {App} app */
export function setUpChanges(app) {
  const { diff } = app;
  if (!diff) return;
  const changed = diff.rows.filter((row) => row.verdict !== "noise").length;
  const measure = { frame: " per frame", share: ", as a share of the run" }[diff.measure] ?? "";
  part("changes").hidden = false;
  part("changes-summary").textContent = dotted(
    `${diff.old.file} → ${diff.new.file}`,
    `${diff.total ? "total" : "self"} ${diff.counter}${measure}`,
    `${grouped(changed)} of ${grouped(diff.rows.length)} rows changed by more than sampling noise`,
  );
  drawNotes("changes-notes", diff.notes);
  app.watch(["search"], () => drawChanges(app, diff));
}
