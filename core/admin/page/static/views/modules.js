// The code that each interceptor runs, and how that has changed.

/** @import { Module, Scene, Swap, View } from "../types.js" */
import { h } from "../dom.js";
import { age, clock, cost, count, label } from "../format.js";
import { link } from "../route.js";
import { empty, faint, grid } from "./parts.js";

/** @param {Module} module */
export const version = (module) => h("code.chip", { title: module.version }, module.version.slice(0, 12));

/** @type {View} */
export const modules = {
  title: "Modules",
  render: (scene) => [h("h2", {}, "Loaded"), loaded(scene), h("h2", {}, "Swaps"), swaps(scene)],
};

/** @param {string} path */
const named = (path) => h("a.named", { href: link("flow", path) }, label(path));

/** @param {Scene} scene */
function loaded({ agent }) {
  const rows = agent.components.flatMap(({ path, transform, in: events }) => (transform ? [[
    named(path),
    transform.name,
    version(transform),
    transform.sandboxed ? "In the sandbox" : "Natively",
    count(events),
    events > 0 ? cost(transform.seconds / events) : faint("–"),
    transform.traps > 0 ? h("b.alarm", {}, count(transform.traps)) : faint("0"),
  ]] : []));
  if (rows.length === 0) return h("div.panel", {}, empty("No modules", "No source of this agent has interceptors."));
  return grid("Loaded modules", ["Interceptor", "Module", "Version", "Runs", ">Events", ">Time per event", ">Traps"], rows);
}

/** @param {Scene} scene */
function swaps({ agent }) {
  if (agent.swaps.length === 0) {
    return h("div.panel", {}, empty("No swaps yet", "Change an interceptor's module, script or settings, and the agent swaps it while events flow."));
  }
  const rows = agent.swaps.toReversed().map((swap) => [named(swap.path), change(swap), [faint(`${age(swap.time, agent.time)} ago · `), clock(swap.time)]]);
  return grid("Swaps", ["Interceptor", "Change", ">When"], rows, { id: "swaps" });
}

/** @param {Swap} swap */
function change({ from, to }) {
  const described = (/** @type {Module} */ module) => [`${module.name} `, version(module)];
  if (!from) return [described(to), faint(" added")];
  if (from.name === to.name && from.version === to.version) return [described(to), faint(" with new settings or files")];
  return [described(from), faint(" → "), described(to)];
}
