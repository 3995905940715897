// Numbers as text, in the same forms as on the terminal.

const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/**
 * @param {number} amount
 * @param {number} whole
 */
export function percent(amount, whole) {
  const share = whole ? (100 * amount) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  if (nanoseconds >= 1e9) return `${(nanoseconds / 1e9).toFixed(2)} s`;
  if (nanoseconds > 0 && nanoseconds < 1e5) return `${(nanoseconds / 1e3).toPrecision(3)} µs`;
  return `${(nanoseconds / 1e6).toFixed(nanoseconds < 1e7 ? 2 : 1)} ms`;
}

/**
 * A time since the start of the run.
 * @param {number} microseconds
 * @param {number} precision the microseconds that the last digit must tell apart
 */
export function moment(microseconds, precision = 1000) {
  const digits = Math.max(0, Math.min(6, 6 - Math.floor(Math.log10(precision))));
  return `${(microseconds / 1e6).toFixed(digits)} s`;
}

/** @param {number} bytes */
export function byteSize(bytes) {
  if (bytes < 1e4) return counted(bytes, "byte");
  return bytes < 1e6 ? `${grouped(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * Joins those that are not empty.
 * @param {(string | number | false | undefined)[]} phrases
 */
export function dotted(...phrases) {
  return phrases.filter(Boolean).join(" · ");
}
