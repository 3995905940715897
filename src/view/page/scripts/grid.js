// What the tables share: their cells, and rows that the keyboard can reach.

import { bindKeys, button, fill, make } from "./dom.js";
import { percent } from "./format.js";
import { paint, swatch } from "./tones.js";

/** @import { Tone } from "./tones.js" */

const ROWS_AT_ONCE = 200;

/** @param {string} text */
export function numberCell(text, classes = "") {
  return make("td", `number ${classes}`, text);
}

/**
 * A percentage on a bar.
 * @param {number} amount
 * @param {{whole: number, longest: number}} scale `longest` fills the cell
 * @param {Tone} tone
 */
export function meterCell(amount, { whole, longest }, tone) {
  const cell = paint(numberCell(amount ? percent(amount, whole) : "", "meter"), tone);
  cell.style.setProperty("--share", `${longest ? (100 * amount) / longest : 0}%`);
  return cell;
}

/**
 * Text that may be cut short; pointing at it shows all of it.
 * @param {string} text
 * @param {string} classes
 * @param {Tone} [tone]
 */
export function nameCell(text, classes, tone) {
  const cell = make("td", `name ${classes}`, ...(tone ? [swatch(tone)] : []), text);
  cell.title = text;
  return cell;
}

/**
 * A row of one cell across the whole table.
 * @param {string} classes
 * @param {Node | string} content
 */
export function wideRow(classes, content) {
  const cell = make("td", classes, content);
  cell.colSpan = 9;
  return make("tr", "", cell);
}

/**
 * A title that starts with # is that of a column of numbers.
 * @param {string[]} titles
 */
export function headings(...titles) {
  return titles.map((title) =>
    make("th", title[0] === "#" ? "number" : "", title.replace("#", "")),
  );
}

/**
 * @param {HTMLTableRowElement} row
 * @param {() => void} action for a click, or Enter
 */
export function selectable(row, action) {
  /** @param {Element | null} other */
  const moveTo = (other) => {
    const target = other?.querySelector("button") ?? other;
    if (target instanceof HTMLElement) target.focus();
  };
  row.tabIndex = -1;
  row.addEventListener("click", action);
  bindKeys(row, {
    Enter: action,
    ArrowUp: () => moveTo(row.previousElementSibling),
    ArrowDown: () => moveTo(row.nextElementSibling),
  });
  return row;
}

/**
 * Fills a table with the first of the items, and a button for more.
 * @template Item
 * @param {HTMLElement} table
 * @param {HTMLElement[]} head
 * @param {Item[]} items
 * @param {(item: Item) => HTMLTableRowElement} makeRow
 */
export function fillTable(table, head, items, makeRow) {
  const body = make("tbody");
  /** @param {number} from */
  const append = (from) => {
    const rows = items.slice(from, from + ROWS_AT_ONCE).map(makeRow);
    body.append(...rows);
    const next = from + rows.length;
    if (next === items.length) return rows[0];
    const more = button("more", `Show more of the other ${items.length - next}`, () => {
      more.closest("tr")?.remove();
      append(next).focus();
    });
    body.append(wideRow("", more));
    return rows[0];
  };
  const first = append(0);
  if (first?.hasAttribute("tabindex")) first.tabIndex = 0;
  if (!first) body.append(wideRow("empty", "Nothing here matches."));
  fill(table, [make("thead", "", make("tr", "", ...head)), body]);
}
