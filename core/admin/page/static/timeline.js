/** @import { Agent, Events, Moment, Reading } from "./types.js" */

/** @typedef {{time: number, readings: Record<string, Reading>}} Step times are in seconds */
/** @typedef {{time: number, value: number}} Point */

const keptSeconds = 300;
// Events move in batches, so a rate over a single second would flicker.
const rateSeconds = 5;

/** The last minutes of an agent's totals, and the rates that follow from them. */
export class Timeline {
  /** @type {Step[]} */
  #steps;

  /** @param {Moment[]} history */
  constructor(history) {
    this.#steps = history.map((moment) => ({ time: Date.parse(moment.time) / 1000, readings: moment.components ?? {} }));
  }

  /** @param {Agent} agent */
  add(agent) {
    const time = Date.parse(agent.time) / 1000;
    const readings = Object.fromEntries(agent.components.map((c) => [c.path, { ...c, backlog: c.backlog?.events }]));
    this.#steps = this.#steps.filter((step) => step.time < time && step.time >= time - keptSeconds);
    this.#steps.push({ time, readings });
  }

  /** The seconds that it covers. */
  get span() {
    return this.#steps[this.#last].time - this.#steps[0].time;
  }

  get #last() {
    return this.#steps.length - 1;
  }

  /**
   * Events a second now, summed over components.
   * @param {string[]} paths
   * @param {keyof Events} total
   * @param {number} [seconds] how far to look back
   */
  rate(paths, total, seconds = rateSeconds) {
    return this.#rateAt(this.#last, paths, total, seconds);
  }

  /**
   * @param {string[]} paths
   * @param {keyof Events} total
   * @returns {Point[]}
   */
  rates(paths, total) {
    return this.#steps.map(({ time }, i) => ({ time, value: this.#rateAt(i, paths, total, rateSeconds) })).slice(1);
  }

  /**
   * @param {string[]} paths
   * @returns {Point[]}
   */
  backlogs(paths) {
    return this.#steps.map(({ time, readings }) => ({ time, value: sum(paths, (path) => Math.max(0, readings[path]?.backlog ?? 0)) }));
  }

  /**
   * The seconds for which a total has stood still, as far as the timeline goes.
   * @param {string[]} paths
   * @param {keyof Events} total
   */
  stillFor(paths, total) {
    const now = this.#steps[this.#last].readings;
    return this.#heldFor((then) => paths.every((path) => then[path]?.[total] === now[path]?.[total]));
  }

  /**
   * The seconds for which a channel has held events and given up none.
   * @param {string} path
   */
  stuckFor(path) {
    const out = this.#steps[this.#last].readings[path]?.out;
    return this.#heldFor((then) => (then[path]?.backlog ?? 0) > 0 && then[path].out === out);
  }

  /** @param {(readings: Step["readings"]) => boolean} holds */
  #heldFor(holds) {
    const first = this.#steps.findLastIndex((step) => !holds(step.readings)) + 1;
    return first > this.#last ? 0 : this.#steps[this.#last].time - this.#steps[first].time;
  }

  /**
   * @param {number} end
   * @param {string[]} paths
   * @param {keyof Events} total
   * @param {number} seconds
   */
  #rateAt(end, paths, total, seconds) {
    const to = this.#steps[end];
    let start = end;
    while (start > 0 && to.time - this.#steps[start].time < seconds) start--;
    const from = this.#steps[start];
    if (to.time <= from.time) return 0;
    // A reload can make a component anew, and its totals then fall.
    const growth = sum(paths, (path) => Math.max(0, (to.readings[path]?.[total] ?? 0) - (from.readings[path]?.[total] ?? 0)));
    return growth / (to.time - from.time);
  }
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} value
 */
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/**
 * @param {Agent} agent
 * @param {string} kind
 */
export const pathsOf = (agent, kind) => agent.components.filter((c) => c.kind === kind).map((c) => c.path);
