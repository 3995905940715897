// Unpacks the data that view/html.c put in the page.

import { Profile } from "./profile.js";

/** @import { Diff, PackedProfile, Table } from "./types.js" */

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Values may pass 32 bits, so this multiplies where C would shift.
 * @param {{bytes: Uint8Array, at: number}} cursor
 * @param {number} rows
 * @param {string[]} names
 * @returns {Table}
 */
function readTable(cursor, rows, names) {
  const columns = names.map(() => new Float64Array(rows));
  const above = new Float64Array(names.length);
  const bytes = cursor.bytes;
  let at = cursor.at;
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns.length; column++) {
      const isNegative = bytes[at] & 1;
      let step = (bytes[at] & 127) >> 1;
      for (let scale = 64; bytes[at++] & 128; scale *= 128) step += (bytes[at] & 127) * scale;
      columns[column][row] = above[column] += isNegative ? -step - 1 : step;
    }
  }
  cursor.at = at;
  return Object.fromEntries(names.map((name, i) => [name, columns[i]]));
}

/** @param {string} base64 */
export async function unpack(base64) {
  const bytes = await inflate(base64);
  const cursor = { bytes, at: bytes.indexOf(10) + 1 };
  /** @type {{profiles: PackedProfile[], diff?: Diff}} */
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, cursor.at)));
  const profiles = head.profiles.map((packed) => {
    const tables = packed.tables.map(([name, rows, names]) => [
      name,
      readTable(cursor, rows, names),
    ]);
    return new Profile(packed, Object.fromEntries(tables));
  });
  return { profiles, diff: head.diff };
}
