// The history and the totals of the chosen component, or of the whole agent.

/** @import { Component, Scene } from "../types.js" */
/** @import { Series } from "./chart.js" */
import { h } from "../dom.js";
import { age, bytes, cost, count, label, percent } from "../format.js";
import { link } from "../route.js";
import { pathsOf } from "../timeline.js";
import { reasonsOf, toneOf } from "../verdict.js";
import { chart } from "./chart.js";
import { version } from "./modules.js";
import { badge } from "./parts.js";

/** @param {Scene} scene */
export function inspector(scene) {
  const chosen = scene.agent.components.find((component) => component.path === scene.route.path);
  return h("aside.inspector.panel", { id: "inspector", "aria-label": "Details" }, chosen ? details(chosen, scene) : overview(scene));
}

/** @param {Scene} scene */
function overview({ agent, timeline }) {
  const everything = agent.components.map((component) => component.path);
  return [
    h("header", {}, h("h2", {}, "Whole agent"), h("p.faint", {}, "Choose a component for its own figures.")),
    chart("Events a second", [
      { name: "in", ink: "in", points: timeline.rates(pathsOf(agent, "source"), "in") },
      { name: "out", ink: "out", points: timeline.rates(pathsOf(agent, "sink"), "out") },
    ]),
    chart("In channels", [{ name: "events", ink: "held", points: timeline.backlogs(pathsOf(agent, "channel")) }]),
    agent.components.some((component) => component.deadLettered > 0) &&
      chart("Dead letters a second", [{ name: "", ink: "lost", points: timeline.rates(everything, "deadLettered") }]),
  ];
}

/**
 * @param {Component} component
 * @param {Scene} scene
 */
function details(component, { agent, timeline }) {
  const { path, backlog } = component;
  /** @type {Series[]} */
  const rates = [
    { name: "in", ink: "in", points: timeline.rates([path], "in") },
    { name: "out", ink: "out", points: timeline.rates([path], "out") },
  ];
  return [
    h("header", {},
      h("h2", {}, badge(toneOf(component, timeline)), label(path)),
      h("a.close", { href: link("flow"), "aria-label": "Close the details" }, "×"),
      h("p.faint", {}, `${component.type} ${component.kind}`, component.group && ` in group ${component.group}`)),
    h("div", {}, reasonsOf(component, timeline).map(({ tone, what, why }) => h("p.notice", { "data-tone": tone }, h("b", {}, `It ${what}. `), why)),
      component.pause?.state === "standby" && h("p.notice", { "data-tone": "idle" }, `It ${component.pause.reason}.`)),
    h("div.actions", { id: "actions" },
      h("a.button.primary", { href: link("live", path) }, "Watch events"),
      h("a.button", { href: link("config", path) }, "Settings"),
      component.deadLettered > 0 && h("a.button", { href: link("letters", path) }, "Dead letters")),
    chart("Events a second", rates),
    backlog && backlog.events >= 0 && chart("Held", [{ name: "events", ink: "held", points: timeline.backlogs([path]) }]),
    h("dl.facts", {}, facts(component, agent.time).map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value)))),
  ];
}

/**
 * @param {Component} component
 * @param {string} now
 * @returns {[string, import("../dom.js").Child][]} with nothing for a fact that does not apply
 */
function facts(component, now) {
  const { backlog, transform } = component;
  const ifAny = (/** @type {number} */ n) => n > 0 && count(n);
  return [
    ["In", count(component.in)],
    ["Added", ifAny(component.added)],
    ["Out", count(component.out)],
    ["Filtered", ifAny(component.filtered)],
    ["Dead-lettered", ifAny(component.deadLettered)],
    ["Batches", ifAny(component.batches)],
    ["Fill", backlog && backlog.events >= 0 && percent(backlog.fill)],
    ["Capacity", ifAny(backlog?.capacity ?? 0)],
    ["Size", backlog && backlog.bytes >= 0 && bytes(backlog.bytes)],
    ["Oldest event", backlog?.oldest && age(backlog.oldest, now)],
    ["Module", transform && version(transform)],
    ["Time per event", transform && component.in > 0 && cost(transform.seconds / component.in)],
    ["Traps", transform && count(transform.traps)],
    ...Object.entries(component.counters).map(([name, n]) => /** @type {[string, string]} */ ([name, count(n)])),
  ];
}
