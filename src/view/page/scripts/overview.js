// What the emulator was doing, the totals of the run, and what the profile does not know.

import { fill, make, part } from "./dom.js";
import { byteSize, counted, dotted, duration, grouped, percent } from "./format.js";
import { fillTable, headings, nameCell, numberCell, selectable } from "./grid.js";
import { paint, swatch, toneOf } from "./tones.js";

/** @import { App, State } from "./app.js" */
/** @import { Report } from "./types.js" */

/** @param {State} state */
function drawActivities({ profile, slice }) {
  const present = profile.activities
    .map((name, i) => ({ name, weight: slice.byActivity[i] }))
    .filter(({ weight }) => weight > 0);
  const segments = present.map(({ name, weight }) => {
    const segment = paint(make("div"), toneOf(name));
    segment.style.flex = String(weight);
    segment.title = `${name}: ${counted(weight, "sample")}`;
    return segment;
  });
  const entries = present.map(({ name, weight }) =>
    make(
      "li",
      "",
      swatch(toneOf(name)),
      name === "guest" ? "guest code" : name,
      make("b", "", percent(weight, slice.total)),
    ),
  );
  fill(part("activity-bar"), segments);
  fill(part("activity-legend"), entries.length ? entries : [make("li", "", "No samples")]);
}

/**
 * @param {string} title
 * @param {string} value
 * @param {string} detail
 */
function fact(title, value, detail) {
  return make("div", "", make("dt", "", title), make("dd", "", value, make("small", "", detail)));
}

/** @param {Report} report */
function* factsOf({ frames, code, events, samples, unnamed, ambiguous, lost, cut_stacks: cut }) {
  if (frames) {
    const slowest = `p99: ${duration(frames.p99_ns)}`;
    yield fact("Median frame", duration(frames.median_ns), slowest);
  }
  if (code.blocks) {
    const again = code.recompiles && `${grouped(code.recompiles)} recompiled`;
    yield fact("Blocks compiled", grouped(code.blocks), again || byteSize(code.bytes));
  }
  if (code.bytes_per_instruction) {
    const size = `${byteSize(code.bytes)} in all`;
    yield fact("Bytes per instruction", code.bytes_per_instruction.toFixed(1), size);
  }
  const gaps = dotted(
    unnamed && `${grouped(unnamed)} unnamed`,
    ambiguous && `${grouped(ambiguous)} ambiguous`,
    lost && `${grouped(lost)} lost`,
    cut && counted(cut, "cut stack"),
  );
  // These counts stay those of the first event, whichever is selected.
  const title = events.length > 1 ? `Samples of ${events[0].name} named` : "Samples named";
  if (samples)
    yield fact(title, percent(samples - unnamed - ambiguous, samples), gaps || "none lost");
}

/** @param {App} app */
function drawSlowestFrames(app) {
  const frames = app.state.profile.report.frames?.slowest ?? [];
  part("stutter").hidden = frames.length === 0;
  fillTable(part("slowest"), headings("#Frame", "#Took", "Cause"), frames, (frame) => {
    const from = Math.floor(frame.start_ns / 1000);
    const until = Math.max(from + 1, Math.floor((frame.start_ns + frame.duration_ns) / 1000));
    const margin = 3 * (until - from);
    const last = app.state.profile.whole.until;
    const view = { from: Math.max(0, from - margin), until: Math.min(last, until + margin) };
    const row = make(
      "tr",
      "",
      numberCell(String(frame.frame)),
      numberCell(duration(frame.duration_ns)),
      make("td", "prose", frame.in ? `${frame.cause} (${frame.in})` : frame.cause),
    );
    return selectable(row, () => {
      app.update({ period: { from, until }, view });
      part("plot").focus();
    });
  });
}

/** @param {Report} report */
function drawRecompiled({ code }) {
  // Twice is just a promotion to a higher tier.
  const blocks = code.most_recompiled.filter(({ compiles }) => compiles > 2).slice(0, 5);
  part("churn").hidden = blocks.length === 0;
  fillTable(part("recompiled"), headings("#Times", "Block", "Function"), blocks, (block) =>
    make(
      "tr",
      "",
      numberCell(grouped(block.compiles)),
      nameCell(block.name, "main"),
      nameCell(block.function, "faint"),
    ),
  );
}

/**
 * @param {string} id of a list
 * @param {string[]} notes
 */
export function drawNotes(id, notes) {
  const items = notes.map((note) => make("li", "", note));
  fill(part(id), items);
}

/** @param {App} app */
export function setUpOverview(app) {
  app.watch(["slice"], drawActivities);
  app.watch(["profile"], ({ profile: { report } }) => {
    fill(part("facts"), factsOf(report));
    drawNotes("notes", report.notes);
    drawSlowestFrames(app);
    drawRecompiled(report);
  });
}
