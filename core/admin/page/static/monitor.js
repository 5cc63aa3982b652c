// Asks the agent for its status every second, for as long as the page is looked at.

/** @import { Agent } from "./types.js" */
import * as api from "./api.js";
import { redraw } from "./dom.js";
import { Timeline } from "./timeline.js";
import { forgetToken, token } from "./token.js";

const intervalMs = 1000;
const longestGapMs = 10_000;

export const monitor = {
  /** @type {{agent: Agent, timeline: Timeline} | undefined} */
  latest: undefined,
  /** Why the last request failed, or nothing. */
  failure: "",
  tokenRefused: false,
};

let timer = 0;
let round = 0;

/** Asks at once, and goes on asking. Answers to earlier calls are then ignored. */
export async function poll() {
  clearTimeout(timer);
  const mine = ++round;
  if (!token()) {
    monitor.latest = undefined;
    monitor.failure = "";
    redraw();
    return;
  }
  try {
    const agent = await api.status();
    const timeline = continued(agent) ?? new Timeline(await api.history());
    if (mine !== round) return;
    timeline.add(agent);
    Object.assign(monitor, { latest: { agent, timeline }, failure: "", tokenRefused: false });
  } catch (error) {
    if (mine !== round) return;
    monitor.failure = api.explain(error);
    monitor.tokenRefused = error instanceof api.Refusal && error.status === 401;
    if (monitor.tokenRefused) forgetToken();
  }
  redraw();
  if (!document.hidden) timer = setTimeout(poll, token() ? intervalMs : 0);
}

/**
 * Returns the timeline, unless the agent has restarted or the page has missed a stretch.
 * @param {Agent} agent
 */
function continued(agent) {
  const before = monitor.latest;
  if (before?.agent.started !== agent.started) return undefined;
  return Date.parse(agent.time) - Date.parse(before.agent.time) < longestGapMs ? before.timeline : undefined;
}
