import assert from "node:assert/strict";
import { test } from "node:test";
import { Timeline } from "../../core/admin/page/static/timeline.js";
import { judge } from "../../core/admin/page/static/verdict.js";

const [r1, i1, c1, k1, k2] = ["sources.r1", "sources.r1.interceptors.i1", "channels.c1", "sinks.k1", "sinks.k2"].map((path) => `a1.${path}`);
const down = [{ activity: "delivery", reason: "connection refused" }];
const passing = (n) => ({ in: n, out: n });
const flowing = (n) => ({ [r1]: passing(n), [i1]: passing(n), [c1]: passing(n), [k1]: passing(n) });
const storing = (bytes) => ({ agent: { problems: [{ activity: "keeping room for dead letters" }], deadLetters: { bytes, maxBytes: 100 } } });
const holding = (events, fill) => ({ backlog: { events, fill } });

/** Judges a minute of an agent, whose differences from an idle one are given for each second. */
function judged(at) {
  const timeline = new Timeline([]);
  let agent;
  for (let second = 0; second <= 60; second++) {
    const now = at(second);
    const components = [[r1, "source", i1], [i1, "interceptor", c1], [c1, "channel", k1, k2], [k1, "sink"], [k2, "sink"]].map(
      ([path, kind, ...feeds]) => ({ path, kind, feeds, in: 0, out: 0, filtered: 0, deadLettered: 0, problems: [], ...now[path] }));
    agent = { time: new Date(second * 1000).toISOString(), problems: [], components, ...now.agent };
    timeline.add(agent);
  }
  const { headline, reasons } = judge(agent, timeline);
  return [headline, ...reasons.map(({ path, what }) => `${path.split(".").at(-1) || "agent"} ${what}`)];
}

for (const [name, at, ...want] of [
  ["nothing ever came", () => ({}), "No data is arriving"],
  ["a steady flow", flowing, "Data is flowing"],
  ["a trickle", (s) => flowing(Math.floor((s + 10) / 25)), "Data is flowing"],
  ["a flow that ended", (s) => flowing(Math.min(s, 10)), "No data is arriving"],
  ["totals that a reload reset", (s) => flowing(s < 50 ? 1000 : 0), "No data is arriving"],
  ["a sink that has just failed", (s) => ({ ...flowing(s), [k1]: { out: Math.min(s, 58), problems: down } }),
    "Data is not flowing", "k1 fails at delivery"],
  ["a sink that another stands in for", (s) => ({ ...flowing(s), [k2]: { problems: down } }),
    "Data is flowing, with warnings", "k2 fails at delivery"],
  ["the cause before its effect", () => ({ [c1]: holding(100, 1), [k1]: { problems: down } }),
    "Data is not flowing", "k1 fails at delivery", "c1 is full"],
  ["a slow sink", (s) => ({ ...flowing(s), [c1]: { ...passing(s), ...holding(100, 1) } }),
    "Data is flowing, with warnings", "c1 is full"],
  ["a sink that hangs without an error", (s) => ({ [r1]: passing(s), [c1]: { in: s, ...holding(s, 0.1) } }),
    "Data is not flowing", "c1 is not draining"],
  ["first events after a long quiet", (s) => (s < 58 ? {} : { [r1]: passing(5), [c1]: { in: 5, ...holding(5, 0.1) } }),
    "Data is coming in"],
  ["a channel that another agent empties", (s) => ({ [r1]: passing(s), [c1]: { in: s, feeds: [], ...holding(s, 0) } }),
    "Data is flowing"],
  ["a filter that takes everything", (s) => ({ [r1]: passing(s), [i1]: { in: s, filtered: s } }),
    "Data comes in, but none gets through", "i1 filters events out"],
  ["a transform that fails on everything", (s) => ({ [r1]: passing(s), [i1]: { in: s, deadLettered: s } }),
    "Data comes in, but none gets through", "i1 is making dead letters"],
  ["a refused reload", (s) => ({ ...flowing(s), agent: { problems: [{ activity: "reloading" }] } }),
    "Data is flowing, with warnings", "agent fails at reloading"],
  ["a half-full store", (s) => ({ ...flowing(s), ...storing(50) }), "Data is flowing, with warnings", "agent fails at keeping room for dead letters"],
  ["a full store", () => storing(100), "Data is not flowing", "agent fails at keeping room for dead letters"],
  ["a standby", (s) => ({ ...flowing(s), [k2]: { pause: { state: "standby" } } }), "Data is flowing"],
  ["a source that waits for its hand-over", () => ({ [r1]: { pause: { state: "hand-over" } }, [k1]: { problems: down } }),
    "Data is not flowing", "k1 fails at delivery", "r1 is waiting to start"],
  ["a stop", (s) => ({ ...flowing(s), agent: { stopping: true } }), "The agent is stopping"],
]) {
  test(name, () => assert.deepEqual(judged(at), want));
}
