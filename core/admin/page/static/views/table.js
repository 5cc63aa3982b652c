// Every component on one line, for comparing them.

/** @import { Component, Scene, View } from "../types.js" */
import { h } from "../dom.js";
import { count, percent, short } from "../format.js";
import { link } from "../route.js";
import { toneOf } from "../verdict.js";
import { sparkline } from "./chart.js";
import { badge, faint, gauge, grid } from "./parts.js";

const headings = ["Component", "Type", "Out, lately", ">In/s", ">Out/s", ">In", ">Out", ">Filtered", ">Dead-lettered", ">Held"];

/** @type {View} */
export const table = {
  title: "Components",
  render: (scene) => grid("Components", headings, scene.agent.components.map((component) => row(component, scene))),
};

/**
 * @param {Component} component
 * @param {Scene} scene
 */
function row(component, { timeline }) {
  const { path, kind, backlog } = component;
  return [
    h(`a.named.${kind}`, { href: link("flow", path), title: path }, badge(toneOf(component, timeline)), component.name),
    [component.type, faint(` ${kind}`)],
    sparkline([{ name: "out", ink: "out", points: timeline.rates([path], "out") }]),
    ...[timeline.rate([path], "in"), timeline.rate([path], "out")].map((n) => (n > 0 ? short(n) : faint("0"))),
    ...[component.in, component.out, component.filtered, component.deadLettered].map((n) => (n > 0 ? count(n) : faint("0"))),
    backlog && backlog.events >= 0 && h("span.held", { title: percent(backlog.fill) }, count(backlog.events), gauge(backlog.fill)),
  ];
}
