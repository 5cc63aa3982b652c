// The boxes of the flow. wires.js places them and draws the links.

/** @import { Component, Scene } from "../types.js" */
import { all, h, svg } from "../dom.js";
import { age, count, label, percent, rate, short } from "../format.js";
import { columns, feeds } from "../layout.js";
import { link } from "../route.js";
import { reasonsOf, toneOf } from "../verdict.js";
import { badge, gauge } from "./parts.js";

const titles = ["Sources", "Channels", "Sinks"];

/** @param {Scene} scene */
export function graph(scene) {
  return h("div.graph.panel", { id: "graph", onkeydown: moveFocus },
    svg("svg.wires", { "data-keep": true, "aria-hidden": "true" }),
    columns(scene.agent.components).map((cards, i) => h("div.column", {},
      h("h2", {}, titles[i], h("span.faint", {}, ` ${cards.length}`)),
      h("ul.cards", {}, cards.map((card) => h("li.card", {}, card.map((component) => node(component, scene)), heldBack(card, scene)))))));
}

/**
 * A source that waits for room would otherwise look merely idle.
 * @param {Component[]} card
 * @param {Scene} scene
 */
function heldBack(card, { agent, timeline }) {
  const [source] = card;
  const full = agent.components.filter((c) => (c.backlog?.fill ?? 0) >= 1 && feeds(card, [c]));
  const waits = full.length > 0 && source.in > source.out && timeline.rate([source.path], "out") === 0;
  return waits && h("p.waits", {}, `Waits for room in ${full.map((c) => c.name).join(", ")}`);
}

/**
 * @param {Component} component
 * @param {Scene} scene
 */
function node(component, { agent, timeline, route }) {
  const { path, kind, backlog } = component;
  const tone = toneOf(component, timeline);
  const chosen = path === route.path;
  const filtered = timeline.rate([path], "filtered");
  const channels = component.feeds.filter((fed) => !fed.includes(".sources."));
  return h(`a.node.${kind}`, { href: link("flow", chosen ? "" : path), "data-path": path, "data-tone": tone, "aria-current": chosen && "true", title: path },
    badge(tone),
    h("span.title", {}, h("b", {}, component.name), " ", h("span.type", {}, shortType(component.type), component.group && ` · ${component.group}`)),
    h("span.rate", {},
      filtered > 0 && h("span.faint", { title: "Filtered out a second" }, `−${short(filtered)} `),
      rate(timeline.rate([path], kind === "channel" && component.feeds.length === 0 ? "in" : "out"))),
    backlog && backlog.events >= 0 && h("span.fill", {}, gauge(backlog.fill),
      h("span", {}, `${count(backlog.events)} held`, backlog.oldest && Date.parse(agent.time) - Date.parse(backlog.oldest) > 5000 && ` for ${age(backlog.oldest, agent.time)}`),
      h("span", {}, percent(backlog.fill))),
    reasonsOf(component, timeline).slice(0, 1).map((reason) => h("span.trouble", {}, reason.what.replace(/^is /, ""))),
    component.pause?.state === "standby" && h("span.standby", {}, "Standby"),
    channels.length > 0 && h("span.feeds", {}, `to ${channels.map(label).join(", ")}`));
}

/** @param {string} type an alias, or the name of a Java class with its package */
const shortType = (type) => type.replace(/^.*\./, "").replace(/\$Builder$/, "");

/**
 * Up and down go through a column, and left and right to the nearest box of the next.
 * @param {KeyboardEvent} event
 */
function moveFocus(event) {
  const from = /** @type {HTMLElement} */ (event.target);
  if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
  const stacks = all(".column").map((column) => all(".node", column)).filter((stack) => stack.length > 0);
  const column = stacks.findIndex((stack) => stack.includes(from));
  if (column < 0) return;
  const step = ["ArrowUp", "ArrowLeft"].includes(event.key) ? -1 : 1;
  const distance = (/** @type {HTMLElement} */ to) => Math.abs(to.getBoundingClientRect().top - from.getBoundingClientRect().top);
  const next = ["ArrowUp", "ArrowDown"].includes(event.key)
    ? stacks[column][stacks[column].indexOf(from) + step]
    : stacks[column + step]?.sort((a, b) => distance(a) - distance(b))[0];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
