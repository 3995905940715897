// The sortable table of hot spots.

import { nameTest } from "./app.js";
import { button, control, fill, make, part } from "./dom.js";
import { grouped, percent } from "./format.js";
import { fillTable, meterCell, nameCell, numberCell, selectable } from "./grid.js";
import { GROUPINGS, countRows } from "./rows.js";
import { toneOfCode } from "./tones.js";

/** @import { App } from "./app.js" */
/** @import { Row } from "./rows.js" */

/** @typedef {"self" | "helpers" | "total" | "name" | "tier" | "module"} RowKey */
/** @typedef {{title: string, key: RowKey, help?: string}} Column */

/** @type {Column[]} */
const COLUMNS = [
  { title: "Self", key: "self", help: "In the row's own code" },
  {
    title: "+Helpers",
    key: "helpers",
    help: "In stubs and native code that its guest code called",
  },
  { title: "Total", key: "total", help: "With the row anywhere on the stack" },
  { title: "Samples", key: "self", help: "In the row's own code" },
  { title: "Name", key: "name" },
  { title: "Tier", key: "tier" },
  { title: "Module", key: "module" },
];

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

export class HotSpots {
  /** @type {Row[]} */
  #rows = [];
  #grouping = control("grouping", HTMLSelectElement);
  #sortedBy = COLUMNS[0];
  #descending = true;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    const options = GROUPINGS.map((name) => new Option(name));
    fill(this.#grouping, options);
    this.#grouping.addEventListener("change", () => {
      this.#count();
      this.#draw();
    });
    app.watch(["slice"], () => this.#count());
    app.watch(["slice", "search"], () => this.#draw());
    app.watch(["subject"], () => this.#markSubject());
  }

  #count() {
    this.#rows = countRows(this.app.state.slice, this.#grouping.value);
  }

  /**
   * @param {Row} first
   * @param {Row} second
   */
  #compare(first, second) {
    const [a, b] = [first[this.#sortedBy.key], second[this.#sortedBy.key]];
    const order = typeof a === "string" ? NATURAL_ORDER.compare(a, String(b)) : a - Number(b);
    return (this.#descending ? -order : order) || second.total - first.total;
  }

  /** @param {Column} column */
  #makeHeading(column) {
    const sort = button("", column.title, () => {
      this.#descending = column === this.#sortedBy ? !this.#descending : Boolean(column.help);
      this.#sortedBy = column;
      this.#draw();
      part("rows").querySelector("th[aria-sort]")?.querySelector("button")?.focus();
    });
    sort.title = column.help ?? "";
    const heading = make("th", column.help ? "number" : "", sort);
    if (column === this.#sortedBy)
      heading.setAttribute("aria-sort", this.#descending ? "descending" : "ascending");
    return heading;
  }

  /** @param {Row} row */
  #choose({ name, index }) {
    const grouping = this.#grouping.value;
    if (grouping === "thread") return this.app.update({ threads: new Set([index]) });
    const column = this.app.state.profile.tables[`${grouping} of place`].row;
    this.app.update({ subject: { title: name, column, key: index } });
  }

  /**
   * @param {Row} row
   * @param {Column[]} columns
   * @param {{whole: number, longest: number}} scale
   */
  #makeRow(row, columns, scale) {
    const { tiers } = this.app.state.profile;
    const tier = this.#grouping.value === "tier" && tiers.includes(row.name) ? row.name : row.tier;
    const tone = toneOfCode({ kind: row.kind, tier }, tiers);
    const cells = columns.map(({ title, key }) => {
      const value = row[key];
      if (key === "name") return nameCell(row.name, "main", tone);
      if (typeof value === "string")
        return Object.assign(nameCell(value.replace(/.*\//, ""), "faint"), { title: value });
      if (title === "Self") return meterCell(value, scale, tone);
      if (title === "Samples") return numberCell(grouped(value), "faint");
      return numberCell(value ? percent(value, scale.whole) : "");
    });
    const element = selectable(make("tr", "", ...cells), () => this.#choose(row));
    element.dataset.index = String(row.index);
    return element;
  }

  #draw() {
    const { slice, search } = this.app.state;
    const test = nameTest(search);
    const rows = this.#rows.filter((row) => test(row.name)).sort((a, b) => this.#compare(a, b));
    const columns = COLUMNS.filter(
      ({ key }) => key === "self" || this.#rows.some((row) => row[key]),
    );
    const longest = rows.reduce((most, row) => Math.max(most, row.self), 0);
    const head = columns.map((column) => this.#makeHeading(column));
    fillTable(part("rows"), head, rows, (row) =>
      this.#makeRow(row, columns, { whole: slice.total, longest }),
    );
    this.#markSubject();
  }

  #markSubject() {
    const { subject, profile } = this.app.state;
    const rowOfPlace = profile.tables[`${this.#grouping.value} of place`]?.row;
    const isOurs = subject?.column === rowOfPlace || this.#grouping.value === "function";
    const index = subject && isOurs ? rowOfPlace?.[subject.column.indexOf(subject.key)] : -1;
    for (const row of part("rows").querySelectorAll("tr"))
      row.setAttribute("aria-current", String(row.dataset.index === String(index ?? -1)));
  }
}
