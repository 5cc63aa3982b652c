// The requests that the page makes. Addresses are relative, so a proxy may give it a prefix.

/** @import { Agent, Letters, Moment, Replayed, Sample, Section, Selection } from "./types.js" */
import { token } from "./token.js";

const patienceMs = 5000;

/** An answer other than success, with the agent's words. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} text
   */
  constructor(status, text) {
    super(text.trim() || `HTTP status ${status}`);
    this.status = status;
  }
}

/** @param {unknown} error what a request threw */
export const explain = (error) => (error instanceof Refusal ? error.message : "The agent did not answer.");

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { ...options, headers, cache: "no-store" });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/** @param {string} path */
const get = async (path) => (await request(path, { signal: AbortSignal.timeout(patienceMs) })).json();

/**
 * @param {string} path
 * @param {Selection} selection
 */
const post = (path, selection) => request(path, { method: "POST", body: JSON.stringify(selection) });

// Go writes an empty list or map as null, which the functions below keep from the views.

export async function status() {
  /** @type {Agent} */
  const agent = await get("status");
  agent.problems ??= [];
  agent.components ??= [];
  agent.swaps ??= [];
  for (const component of agent.components) {
    component.feeds ??= [];
    component.problems ??= [];
    component.counters ??= {};
  }
  return agent;
}

/** @returns {Promise<Moment[]>} */
export const history = async () => (await get("history")) ?? [];

/** @returns {Promise<Section[]>} */
export const config = async () => (await get("config")) ?? [];

/**
 * It has no time limit, since the agent reads its whole store.
 * @param {string} place
 * @param {number} after
 */
export async function letters(place, after) {
  const query = new URLSearchParams({ ...(place && { place }), ...(after > 0 && { after: String(after) }) });
  /** @type {Letters} */
  const page = await (await request(`dead-letters?${query}`)).json();
  page.places ??= {};
  page.letters ??= [];
  return page;
}

/**
 * @param {Selection} selection
 * @returns {Promise<Replayed>}
 */
export const replay = async (selection) => (await post("dead-letters/replay", selection)).json();

/** @param {Selection} selection */
export const purge = (selection) => post("dead-letters/purge", selection);

/**
 * Follows a component until the signal or the agent ends the stream.
 * @param {Record<"component" | "rate", string>} query
 * @param {string[]} sides
 * @param {AbortSignal} signal
 * @returns {Promise<AsyncIterable<Sample>>} once the agent has agreed
 */
export async function tap(query, sides, signal) {
  const parameters = new URLSearchParams([...Object.entries(query), ...sides.map((side) => ["side", side])]);
  return jsonLines(await request(`tap?${parameters}`, { signal }));
}

/** @param {Response} response */
async function* jsonLines(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}
