// Answers "is data flowing, and if not, why?".

/** @import { Agent, Component, Problem } from "./types.js" */
/** @import { Timeline } from "./timeline.js" */
import { duration, label, plural, short } from "./format.js";
import { pathsOf } from "./timeline.js";

/** @typedef {"good" | "idle" | "warn" | "bad"} Tone */
/** @typedef {{tone: Tone, path: string, what: string, why?: string, view?: string}} Reason the agent's own have no path */
/** @typedef {{tone: Tone, headline: string, detail: string, reasons: Reason[]}} Verdict */

// Long enough for a sink that waits to fill a batch, and for a source that trickles.
const patienceSeconds = 30;

/**
 * @param {Agent} agent
 * @param {Timeline} timeline
 * @returns {Verdict}
 */
export function judge(agent, timeline) {
  const sources = pathsOf(agent, "source");
  /** @type {Reason[]} */
  const reasons = [
    // Back-pressure runs upstream, so the cause is the furthest downstream.
    ...["sink", "channel", "selector", "interceptor", "source"]
      .flatMap((kind) => agent.components.filter((c) => c.kind === kind))
      .flatMap((component) => reasonsOf(component, timeline)),
    ...agent.problems.map((problem) => agentsReason(problem, agent)),
  ].sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
  /** @type {(tone: Tone, headline: string, detail: string) => Verdict} */
  const verdict = (tone, headline, detail) => ({ tone, headline, detail, reasons });

  if (agent.stopping) return verdict("warn", "The agent is stopping", "It takes no more in, and delivers what it can.");

  const troubled = new Set(reasons.map((reason) => reason.path)).size;
  const attention = `${plural(troubled, "part")} ${troubled === 1 ? "needs" : "need"} attention.`;
  const failing = reasons.filter((reason) => reason.tone === "bad").map((reason) => reason.path);
  const open = agent.components.filter((c) => c.kind === "channel" && passesEvents(c, failing, timeline));

  if (open.length > 0) {
    if (troubled === 0) return verdict("good", "Data is flowing", `All ${agent.components.length} components are healthy.`);
    // A failing sink stops nothing while another takes from its channel.
    const covered = failing.every((path) => open.some((channel) => channel.feeds.includes(path)));
    return verdict("warn", covered ? "Data is flowing, with warnings" : "Some data is not flowing", attention);
  }
  if (failing.length > 0) return verdict("bad", "Data is not flowing", attention);

  if (timeline.rate(sources, "in", patienceSeconds) > 0) {
    if (timeline.rate(pathsOf(agent, "channel"), "in", patienceSeconds) > 0) {
      return verdict(troubled ? "warn" : "good", "Data is coming in", troubled ? attention : "It is on its way to the sinks.");
    }
    reasons.push(...agent.components.flatMap((component) => filtering(component, timeline)));
    return verdict("warn", "Data comes in, but none gets through", "No event has reached a channel lately.");
  }

  const quiet = agent.components.some((c) => c.in > 0)
    ? `Nothing has moved for ${duration(timeline.stillFor(agent.components.map((c) => c.path), "out"))} or more.`
    : "Nothing has come in since the agent started.";
  return verdict(troubled ? "warn" : "idle", "No data is arriving", `${quiet} ${troubled ? attention : "Every component is healthy."}`);
}

/**
 * What a failing part passed a moment ago is no sign of a flow. A channel without sinks, such as
 * Kafka's, is where this agent's work ends.
 * @param {Component} channel
 * @param {string[]} failing
 * @param {Timeline} timeline
 */
function passesEvents({ path, feeds }, failing, timeline) {
  if (failing.includes(path)) return false;
  if (feeds.length === 0) return timeline.rate([path], "in", patienceSeconds) > 0;
  return timeline.rate(feeds.filter((sink) => !failing.includes(sink)), "out", patienceSeconds) > 0;
}

/**
 * A refused reload leaves the flow as it was, and so does a store of dead letters that is only half full. The others stop it.
 * @param {Problem} problem
 * @param {Agent} agent
 * @returns {Reason}
 */
function agentsReason({ activity, reason }, { deadLetters }) {
  const flowGoesOn = activity === "reloading" || (activity === "keeping room for dead letters" && deadLetters.bytes < deadLetters.maxBytes);
  return { tone: flowGoesOn ? "warn" : "bad", path: "", what: `fails at ${activity}`, why: reason };
}

/**
 * What is wrong with a component, the worst first.
 * @param {Component} component
 * @param {Timeline} timeline
 */
export function reasonsOf(component, timeline) {
  const { path, backlog, feeds } = component;
  /** @type {Reason[]} */
  const reasons = component.problems.map((p) => ({ tone: "bad", path, what: `fails at ${p.activity}`, why: p.reason }));
  const takers = feeds.map(label).join(", ");

  if (backlog && backlog.fill >= 1) {
    const draining = timeline.rate([path], "out") > 0;
    const cause = draining ? `Events come faster than ${takers} can deliver.` : takers ? `Nothing is getting out through ${takers}.` : "It has no sink.";
    reasons.push({ tone: draining ? "warn" : "bad", path, what: "is full", why: `${cause} Sources that require it must wait.` });
  } else if (backlog && takers && timeline.stuckFor(path) >= patienceSeconds) {
    const why = `It holds ${plural(backlog.events, "event")}, and none has got out through ${takers} for ${duration(timeline.stuckFor(path))} or more.`;
    reasons.push({ tone: "bad", path, what: "is not draining", why });
  }
  if (component.pause?.state === "hand-over") reasons.push({ tone: "warn", path, what: "is waiting to start", why: `It ${component.pause.reason}.` });
  if (timeline.rate([path], "deadLettered", patienceSeconds) > 0) {
    const why = `${plural(component.deadLettered, "event")} since the start. Each is kept with its reason.`;
    reasons.push({ tone: "warn", path, what: "is making dead letters", why, view: "letters" });
  }
  return reasons;
}

/**
 * @param {Component} component
 * @param {Timeline} timeline
 * @returns {Reason[]}
 */
function filtering({ path }, timeline) {
  const rate = timeline.rate([path], "filtered", patienceSeconds);
  return rate > 0 ? [{ tone: "warn", path, what: "filters events out", why: `${short(rate)} a second.`, view: "live" }] : [];
}

/**
 * @param {Component} component
 * @param {Timeline} timeline
 * @returns {Tone}
 */
export function toneOf(component, timeline) {
  const moving = timeline.rate([component.path], "in") + timeline.rate([component.path], "out") > 0;
  return reasonsOf(component, timeline)[0]?.tone ?? (moving ? "good" : "idle");
}
