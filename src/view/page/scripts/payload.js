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
 * @param {{bytes: Uint8Array, at: number}} cursor
 * @param {Float64Array} column
 */
function readColumn(cursor, column) {
  const bytes = cursor.bytes;
  let at = cursor.at;
  let value = 0;
  for (let row = 0; row < column.length; row++) {
    let byte = bytes[at++];
    const sign = byte & 1;
    let step = (byte & 127) >> 1;
    // Values may pass 32 bits, so this multiplies where C would shift.
    for (let scale = 64; byte & 128; scale *= 128) step += ((byte = bytes[at++]) & 127) * scale;
    column[row] = value += (1 - 2 * sign) * (step + sign);
  }
  cursor.at = at;
  return column;
}

/**
 * @param {{bytes: Uint8Array, at: number}} cursor
 * @param {number} rows
 * @param {string[]} names
 * @returns {Table}
 */
function readTable(cursor, rows, names) {
  return Object.fromEntries(
    names.map((name) => [name, readColumn(cursor, new Float64Array(rows))]),
  );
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
