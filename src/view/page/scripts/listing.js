// One block: each guest instruction beside the host instructions that it became.

import { button, fill, make, part } from "./dom.js";
import { counted, grouped } from "./format.js";
import { headings, meterCell, numberCell, wideRow } from "./grid.js";
import { toneOf } from "./tones.js";

/** @import { HostInstruction, Instruction, Listing, Step } from "./types.js" */

/** @typedef {{offset: number, self: number, calls: number, isWanted: boolean}} Hit */

/**
 * @typedef {object} Line
 * @property {Step | null} step on its first line only
 * @property {HostInstruction | null} host
 * @property {string} origin its function and source line, where they change
 * @property {number} self
 * @property {number} calls
 * @property {number} share the weight of the whole step, or of host code that is in none
 */

const LINES_NEVER_FOLDED = 200;
const LINES_OF_CONTEXT = 8;

/**
 * @param {Instruction} instruction
 * @param {string} func
 */
function originOf({ file, line, source }, func) {
  const place = line ? `${file?.replace(/.*\//, "")}:${line}` : "";
  return [func, place, source].filter(Boolean).join("  ");
}

/**
 * @param {Listing} listing
 * @returns {Line[][]} those of each step
 */
function linesOf(listing) {
  let above = "";
  return listing.steps.map((step) =>
    (step.host.length ? step.host : [null]).map((host, i) => {
      const origin = originOf(step.guest_pc || !host ? step : host, step.function ?? "");
      const isNew = origin !== "" && origin !== above;
      above = origin || above;
      const first = i === 0 && step.guest_pc ? step : null;
      return { step: first, host, origin: isNew ? origin : "", self: 0, calls: 0, share: 0 };
    }),
  );
}

/**
 * A hit belongs to the last instruction that starts at or before it. Returns the hottest of
 * those that are wanted.
 * @param {Line[][]} steps
 * @param {Hit[]} hits
 */
function addHits(steps, hits) {
  /** @param {Line} line */
  const offsetOf = (line) => line.host?.offset ?? 0;
  const lines = steps.flat().filter((line) => line.host);
  lines.sort((a, b) => offsetOf(a) - offsetOf(b));
  let [at, heaviest] = [0, 0];
  let focus = null;
  for (const hit of lines.length ? hits.sort((a, b) => a.offset - b.offset) : []) {
    while (at + 1 < lines.length && offsetOf(lines[at + 1]) <= hit.offset) at++;
    lines[at].self += hit.self;
    lines[at].calls += hit.calls;
    const weight = hit.isWanted ? lines[at].self + lines[at].calls : 0;
    if (weight > heaviest) [heaviest, focus] = [weight, lines[at].host];
  }
  for (const step of steps)
    for (const line of step) (step[0].step ? step[0] : line).share += line.self + line.calls;
  return focus;
}

/**
 * @param {string} address
 * @param {Instruction} instruction
 */
function instructionCell(address, { text, bytes, callee }) {
  const target = make("span", "faint", callee ? ` <${callee}>` : "");
  return make("td", "", make("span", "faint", `${address} `), text ?? bytes ?? "", target);
}

/**
 * @param {Line[]} lines
 * @param {HostInstruction | null} focus the one to scroll to
 * @returns {{head: HTMLElement[], makeRows: (line: Line) => HTMLElement[]}}
 */
function designRows(lines, focus) {
  const scale = {
    whole: lines.reduce((sum, line) => sum + line.share, 0),
    longest: lines.reduce((most, line) => Math.max(most, line.share), 0),
  };
  const hasGuest = lines.some((line) => line.step);
  const hasCalls = lines.some((line) => line.calls);
  const titles = ["#Share", hasGuest && "Guest", "#Self", hasCalls && "#Calls", "Host"];
  /** @param {Line} line */
  const makeRows = ({ step, host, origin, self, calls, share }) => {
    const row = make("tr", step ? "step" : "", meterCell(share, scale, toneOf("compiling")));
    if (hasGuest)
      row.append(step ? instructionCell(step.guest_pc?.slice(2) ?? "", step) : make("td"));
    row.append(numberCell(self ? grouped(self) : ""));
    if (hasCalls) row.append(numberCell(calls ? grouped(calls) : ""));
    const offset = `+${host?.offset.toString(16).padStart(2, "0")}`;
    const code = host ? instructionCell(offset, host) : make("td");
    if (self + calls) {
      code.className = "hot";
      code.style.setProperty("--heat", `${5 + (25 * (self + calls)) / scale.longest}%`);
    }
    row.append(code);
    if (host === focus) row.classList.add("hottest");
    if (!origin) return [row];
    const heading = wideRow("name", origin);
    heading.className = "origin";
    return [heading, row];
  };
  return { head: headings(...titles.filter((title) => title !== false)), makeRows };
}

/**
 * In a long block, each run of lines that is far from any sample becomes a button.
 * @param {Line[]} lines
 * @param {(line: Line) => HTMLElement[]} makeRows
 */
function* foldedRows(lines, makeRows) {
  const isShown = new Uint8Array(lines.length).fill(Number(lines.length <= LINES_NEVER_FOLDED));
  lines.forEach((line, i) => {
    if (line.self + line.calls + line.share)
      isShown.fill(1, Math.max(0, i - LINES_OF_CONTEXT), i + LINES_OF_CONTEXT + 1);
  });
  for (let start = 0, end; start < lines.length; start = end) {
    end = isShown.indexOf(1 - isShown[start], start);
    end = end < 0 ? lines.length : end;
    const run = lines.slice(start, end);
    if (isShown[start] || run.length < LINES_OF_CONTEXT) {
      yield* run.flatMap(makeRows);
      continue;
    }
    const unfold = button("more", `Show ${counted(run.length, "line")} without samples`, () => {
      for (const each of run.flatMap(makeRows)) row.before(each);
      row.remove();
      part("listing-scroller").focus();
    });
    const row = wideRow("", unfold);
    yield row;
  }
}

/**
 * Draws it, and scrolls to the hottest instruction that is wanted.
 * @param {Listing} listing
 * @param {Hit[]} hits
 */
export function drawListing(listing, hits) {
  const steps = linesOf(listing);
  const focus = addHits(steps, hits);
  const lines = steps.flat();
  const { head, makeRows } = designRows(lines, focus);
  const body = make("tbody");
  fill(body, foldedRows(lines, makeRows));
  fill(part("listing"), [make("thead", "", make("tr", "", ...head)), body]);

  const scroller = part("listing-scroller");
  const hottest = body.querySelector(".hottest");
  if (hottest instanceof HTMLElement)
    scroller.scrollTop = hottest.offsetTop - scroller.clientHeight / 2;
}
