// The shapes of the agent's answers. Package core/status says what each field means.

/**
 * @typedef {object} Agent
 * @property {string} name
 * @property {string} version
 * @property {string} started
 * @property {string} time
 * @property {boolean} stopping
 * @property {Problem[]} problems
 * @property {Component[]} components
 * @property {Swap[]} swaps
 * @property {{letters: number, bytes: number, maxBytes: number}} deadLetters
 */

/**
 * @typedef {Events & {
 *   path: string, name: string, type: string, group?: string, feeds: string[],
 *   kind: "source" | "interceptor" | "selector" | "channel" | "sink",
 *   batches: number, counters: Record<string, number>, problems: Problem[], pause?: {state: "standby" | "hand-over", reason: string},
 *   backlog?: Backlog, transform?: Module & {seconds: number, traps: number},
 * }} Component
 */

/** @typedef {{activity: string, reason: string}} Problem */
/** @typedef {{in: number, added: number, out: number, filtered: number, deadLettered: number}} Events */
/** @typedef {{events: number, bytes: number, capacity: number, fill: number, oldest?: string}} Backlog */
/** @typedef {{name: string, version: string, sandboxed: boolean}} Module */
/** @typedef {{time: string, path: string, from?: Module, to: Module}} Swap */
/** @typedef {Events & {backlog?: number}} Reading */
/** @typedef {{time: string, components: Record<string, Reading>}} Moment */
/** @typedef {{path: string, settings: {key: string, value: string, default?: boolean}[] | null}} Section */
/** @typedef {{time: string, headers: Record<string, string> | null, body: string, size: number, clipped?: boolean}} FlowEvent */
/** @typedef {FlowEvent & {side: "in" | "out", skipped?: number}} Sample */
/** @typedef {FlowEvent & {id: number, failed: string, place: string, reason: string, queued?: boolean}} Letter */
/** @typedef {{places: Record<string, number>, letters: Letter[], more: boolean, damage?: string}} Letters */
/** @typedef {{ids: [number]} | {place?: string}} Selection */
/** @typedef {{letters: number, new: number, homeless?: Record<string, number>}} Replayed */

/**
 * What every view is drawn from.
 * @typedef {object} Scene
 * @property {Agent} agent
 * @property {import("./timeline.js").Timeline} timeline
 * @property {import("./route.js").Route} route
 * @property {boolean} online false while the agent does not answer, and the rest is the last that it said
 */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(scene: Scene) => import("./dom.js").Child} render
 * @property {(scene: Scene) => void} [shown] runs after each drawing, to measure or to fetch
 * @property {() => void} [leave]
 */

export {};
