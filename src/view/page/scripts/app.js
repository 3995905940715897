// What the reader has chosen. Panels change it with `update`, and redraw through `watch`.

import { Slice } from "./slice.js";

/** @import { Profile } from "./profile.js" */
/** @import { Filters } from "./slice.js" */
/** @import { Diff, Period } from "./types.js" */

/**
 * What the code panel shows: the places that have `key` in `column`.
 * @typedef {{title: string, column: Float64Array, key: number}} Subject
 */

/**
 * @typedef {object} Choices
 * @property {Period | null} view the part of the timeline that is shown
 * @property {string} search
 * @property {boolean} inverted
 * @property {number[]} zoom the path to the flame graph's widest box
 * @property {Subject | null} subject null: the hottest code
 */

/** @typedef {Filters & Choices & {slice: Slice}} State */

/** @type {(keyof State)[]} */
const FILTER_KEYS = ["profile", "counter", "period", "threads", "guestOnly"];

/**
 * The choices that mean nothing in another profile.
 * @param {Profile} profile
 * @param {string | undefined} event
 */
export function freshChoices(profile, event) {
  const counter = profile.report.events.findIndex(({ name }) => name === event);
  const unset = { period: null, threads: null, view: null, subject: null };
  return { profile, counter: Math.max(counter, 0), zoom: [], ...unset };
}

export class App {
  /** @type {{keys: (keyof State)[], draw: (state: State) => void}[]} */
  #watchers = [];

  /**
   * @param {Profile[]} profiles one, or the old and the new
   * @param {Diff | undefined} diff
   */
  constructor(profiles, diff) {
    this.profiles = profiles;
    this.diff = diff;
    const choices = {
      ...freshChoices(profiles[profiles.length - 1], diff?.counter),
      guestOnly: false,
      search: "",
      inverted: false,
    };
    /** @type {State} */
    this.state = { ...choices, slice: new Slice(choices) };
  }

  /**
   * Draws now, and whenever one of the keys changes.
   * @param {(keyof State)[]} keys
   * @param {(state: State) => void} draw
   */
  watch(keys, draw) {
    this.#watchers.push({ keys, draw });
    draw(this.state);
  }

  /** @param {Partial<State>} changes */
  update(changes) {
    const before = this.state;
    const state = (this.state = { ...before, ...changes });
    /** @param {keyof State} key */
    const differs = (key) => before[key] !== state[key];
    if (FILTER_KEYS.some(differs)) state.slice = new Slice(state);
    for (const { keys, draw } of this.#watchers) if (keys.some(differs)) draw(state);
  }
}

/**
 * A test for names that hold the text, in either letter case.
 * @param {string} search
 * @returns {(name: string) => boolean}
 */
export function nameTest(search) {
  const wanted = search.toLowerCase();
  return (name) => name.toLowerCase().includes(wanted);
}
