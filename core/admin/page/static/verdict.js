// Answers "is data flowing, and if not, why?".

/** @import { Agent, Component } from "./types.js" */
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
  const sinks = pathsOf(agent, "sink");
  /** @type {Reason[]} */
  const reasons = [
    // Back-pressure runs upstream, so the cause is the furthest downstream.
    ...["sink", "channel", "selector", "interceptor", "source"]
      .flatMap((kind) => agent.components.filter((c) => c.kind === kind))
      .flatMap((component) => reasonsOf(component, timeline)),
    ...agent.problems.map((p) => /** @type {Reason} */ ({ tone: "warn", path: "", what: `fails at ${p.activity}`, why: p.reason })),
  ].sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
  /** @type {(tone: Tone, headline: string, detail: string) => Verdict} */
  const verdict = (tone, headline, detail) => ({ tone, headline, detail, reasons });

  if (agent.stopping) return verdict("warn", "The agent is stopping", "It takes no more in, and delivers what it can.");

  const troubled = new Set(reasons.map((reason) => reason.path)).size;
  const attention = `${plural(troubled, "part")} ${troubled === 1 ? "needs" : "need"} attention.`;
  const failing = reasons.some((reason) => reason.tone === "bad");
  // What failing parts delivered a moment ago is no sign of a flow.
  const working = agent.components.filter((c) => c.problems.length === 0);
  const delivering = timeline.rate(working.filter((c) => c.kind === "sink").map((c) => c.path), "out", patienceSeconds) > 0;
  // A channel without sinks, such as Kafka's, is where this agent's work ends.
  const handingOn = timeline.rate(working.filter(isEnd).map((c) => c.path), "in", patienceSeconds) > 0;

  if (delivering || handingOn) {
    if (troubled === 0) return verdict("good", "Data is flowing", `All ${agent.components.length} components are healthy.`);
    return verdict("warn", failing ? "Data is flowing only in part" : "Data is flowing, with warnings", attention);
  }
  if (failing) return verdict("bad", "Data is not flowing", attention);

  if (timeline.rate(sources, "in", patienceSeconds) > 0) {
    if (timeline.rate(pathsOf(agent, "channel"), "in", patienceSeconds) > 0) {
      return verdict(troubled ? "warn" : "good", "Data is coming in", troubled ? attention : "It is on its way to the sinks.");
    }
    reasons.push(...agent.components.flatMap((component) => filtering(component, timeline)));
    return verdict("warn", "Data comes in, but none gets through", "No event has reached a channel lately.");
  }

  const quiet = agent.components.some((c) => c.in > 0)
    ? `Nothing has moved for ${duration(timeline.stillFor([...sources, ...sinks], "out"))} or more.`
    : "Nothing has come in since the agent started.";
  return verdict(troubled ? "warn" : "idle", "No data is arriving", `${quiet} ${troubled ? attention : "Every component is healthy."}`);
}

/** @param {Component} component */
const isEnd = (component) => component.kind === "channel" && component.feeds.length === 0 && (component.backlog?.fill ?? 0) < 1;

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
    const cause = draining ? `Events come faster than they leave by ${takers}.` : takers ? `Nothing leaves by ${takers}.` : "It has no sink.";
    reasons.push({ tone: draining ? "warn" : "bad", path, what: "is full", why: `${cause} Sources that require it must wait.` });
  } else if (backlog && takers && timeline.stuckFor(path) >= patienceSeconds) {
    const why = `It holds ${plural(backlog.events, "event")}, and none has left by ${takers} for ${duration(timeline.stuckFor(path))} or more.`;
    reasons.push({ tone: "bad", path, what: "is not draining", why });
  }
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
