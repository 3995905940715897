// The shape of what view/html.c writes. `Report`, `Diff` and `Listing` are the JSON of the commands
// report, diff and annotate; only the fields that the page reads are here.

/**
 * @typedef {object} Report
 * @property {number} samples
 * @property {number} unnamed
 * @property {number} ambiguous
 * @property {number} lost
 * @property {number} cut_stacks
 * @property {Record<string, number>} overview in the order of the activities
 * @property {string[]} notes
 * @property {{file: string, command: string, engine: string, duration_ns: number}[]} runs
 * @property {{name: string, unit: string, period: number, samples: number}[]} events
 * @property {CodeTotals} code
 * @property {FrameTotals} [frames]
 */

/**
 * @typedef {object} CodeTotals
 * @property {number} blocks
 * @property {number} bytes
 * @property {number} recompiles
 * @property {number} [bytes_per_instruction]
 * @property {{name: string, function: string, compiles: number}[]} most_recompiled
 */

/**
 * @typedef {object} FrameTotals
 * @property {number} count
 * @property {number} median_ns
 * @property {number} p99_ns
 * @property {{frame: number, start_ns: number, duration_ns: number, cause: string, in?: string}[]} slowest
 */

/**
 * @typedef {object} Instruction
 * @property {string} [text]
 * @property {string} [bytes]
 * @property {string} [callee]
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [source]
 */

/**
 * @typedef {Instruction & {offset: number}} HostInstruction
 * @typedef {Instruction & {guest_pc?: string, function?: string, host: HostInstruction[]}} Step
 */

/**
 * @typedef {object} Listing
 * @property {string} function
 * @property {string} [name]
 * @property {string} [module]
 * @property {string} [tier]
 * @property {string} [guest_pc]
 * @property {number} size
 * @property {boolean} cold
 * @property {number} copies
 * @property {Step[]} steps
 */

/**
 * @typedef {object} Change
 * @property {string} name
 * @property {string} [module]
 * @property {string} [tier]
 * @property {"noise" | "grew" | "shrank"} verdict
 * @property {number} old
 * @property {number} new
 * @property {number} change
 * @property {number} margin
 */

/**
 * @typedef {object} Diff
 * @property {{file: string}} old
 * @property {{file: string}} new
 * @property {string} counter
 * @property {string} by
 * @property {string} measure
 * @property {string} unit
 * @property {boolean} total
 * @property {string[]} notes
 * @property {Change} whole
 * @property {Change[]} rows
 */

/**
 * @typedef {object} PackedProfile
 * @property {Report} report
 * @property {string[]} strings
 * @property {string[]} kinds
 * @property {[string, number, string[]][]} tables
 * @property {number[]} listed the block of each listing
 * @property {{blocks: Listing[]}} listings
 */

/** @typedef {Record<string, Float64Array>} Table its columns, by name */

/** @typedef {{from: number, until: number}} Period in microseconds; `until` is exclusive */

export {};
