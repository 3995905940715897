// Colours by meaning; styles/colours.css has their values.

import { make } from "./dom.js";

/**
 * @typedef {object} Tone
 * @property {string} name a kind, an activity or a verdict
 * @property {string} label for a legend
 * @property {number} [level] of a tier: from 0 for the lowest to 1 for the highest
 */

/**
 * @param {string} name
 * @returns {Tone}
 */
export function toneOf(name) {
  return { name, label: name };
}

/**
 * @param {{kind: string, tier: string}} code
 * @param {string[]} tiers all of them, in order
 * @returns {Tone}
 */
export function toneOfCode({ kind, tier }, tiers) {
  if (kind !== "guest" || tiers.length === 0) return toneOf(kind);
  if (!tier) return { name: kind, label: "guest, no tier" };
  const level = tiers.length > 1 ? tiers.indexOf(tier) / (tiers.length - 1) : 1;
  return { name: kind, label: tier, level };
}

/**
 * @template {HTMLElement | SVGElement} Type
 * @param {Type} element
 * @param {Tone} tone
 */
export function paint(element, { name, level }) {
  element.classList.add("tone", `tone-${name}`);
  if (level !== undefined) {
    element.style.setProperty("--hue", String(118 + 60 * level));
    element.style.setProperty("--shade", String(0.3 + 1.3 * level));
    element.style.setProperty("--chroma", "1.1");
  }
  return element;
}

/** @param {Tone} tone */
export function swatch(tone) {
  return paint(make("span", "swatch"), tone);
}
