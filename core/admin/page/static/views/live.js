// Samples of the events on both sides of a component. The tap is open only while they are shown.

/** @import { Component, Sample, Scene, View } from "../types.js" */
import * as api from "../api.js";
import { all, h, redraw } from "../dom.js";
import { clock, count, label, rate } from "../format.js";
import { link } from "../route.js";
import { eventText } from "./event.js";
import { complaint, empty } from "./parts.js";

/** @typedef {Sample["side"]} Side */

const samplesASecond = 5;
const samplesKept = 40;
const drawEveryMs = 250;

/** @type {Record<Component["kind"], [Side, string][]>} */
const sides = {
  source: [["out", "Taken in"]],
  interceptor: [["in", "Before"], ["out", "After"]],
  selector: [["in", "Before"], ["out", "After"]],
  channel: [["in", "Put"], ["out", "Taken"]],
  sink: [["in", "Offered"], ["out", "Delivered"]],
};

/** @type {Record<Side, Sample[]>} newest first */
let samples = { in: [], out: [] };
/** @type {AbortController | undefined} */
let tap;
let watched = "";
let connected = false;
let paused = false;
let failure = "";
let retryAt = 0;
let drawing = 0;

/** @param {Scene} scene */
function chosen({ agent: { components }, route }) {
  return components.find((c) => c.path === route.path) ?? components.find((c) => c.kind === "interceptor") ?? components.at(0);
}

function close() {
  tap?.abort();
  tap = undefined;
  connected = false;
}

/** @param {Component} component */
async function follow({ path, kind }) {
  const { signal } = (tap = new AbortController());
  try {
    const stream = await api.tap({ component: path, rate: String(samplesASecond) }, sides[kind].map(([side]) => side), signal);
    connected = !signal.aborted;
    failure = "";
    redraw();
    for await (const sample of stream) {
      if (signal.aborted) break;
      samples[sample.side] = [sample, ...samples[sample.side].slice(0, samplesKept - 1)];
      drawing ||= setTimeout(() => { drawing = 0; redraw(); }, drawEveryMs);
    }
  } catch (error) {
    // The verdict already tells of an agent that has gone.
    if (error instanceof api.Refusal) failure = error.message;
  }
  if (signal.aborted) return;
  close();
  retryAt = performance.now() + 2000;
}

/** @type {View} */
export const live = {
  title: "Live events",
  render(scene) {
    const component = chosen(scene);
    if (!component) return empty("Nothing to watch", "The agent has no components.");
    if (component.path !== watched) {
      close();
      [watched, samples, paused, failure, retryAt] = [component.path, { in: [], out: [] }, false, "", 0];
    }
    const pick = (/** @type {Event} */ event) => (location.hash = link("live", /** @type {HTMLSelectElement} */ (event.target).value));
    const state = paused ? "Paused" : connected ? "Live" : "Connecting";
    return [
      h("div.toolbar", {},
        h("label", {}, "Watch", h("select", { id: "watched", onchange: pick },
          scene.agent.components.map((c) => h("option", { value: c.path }, `${label(c.path)} (${c.type} ${c.kind})`)))),
        h("button", { id: "pause", onclick: () => { paused = !paused; close(); redraw(); } }, paused ? "Resume" : "Pause"),
        h("span.state", { id: "tap-state", role: "status", "data-tone": connected ? "good" : "idle" }, state),
        h("span.aside", {}, `Newest first, up to ${samplesASecond} a second from each side`)),
      complaint(failure),
      h("div.sides", {}, sides[component.kind].map(([side, title]) => sideList(side, title, scene))),
    ];
  },
  shown(scene) {
    const component = chosen(scene);
    if (!component) return;
    const picker = /** @type {HTMLSelectElement} */ (all("#watched")[0]);
    if (picker.value !== watched && !picker.matches(":focus")) picker.value = watched;
    if (!tap && !paused && scene.online && performance.now() >= retryAt) follow(component);
  },
  leave: close,
};

/**
 * @param {Side} side
 * @param {string} title
 * @param {Scene} scene
 */
function sideList(side, title, { timeline }) {
  const before = new Set(samples.in.flatMap((sample) => Object.keys(sample.headers ?? {})));
  const isNew = (/** @type {string} */ header) => samples.in.length > 0 && !before.has(header);
  return h("section.panel.side", { id: `side-${side}` },
    h("header", {}, h("h2.key", { "data-ink": side }, title), h("span.faint", {}, rate(timeline.rate([watched], side)))),
    samples[side].length === 0
      ? empty("No events yet", "They show here as they pass.")
      : h("ol.samples", { tabindex: 0, "aria-label": title }, samples[side].map((sample) => h("li", {},
        h("div.stamp", {}, h("time", {}, clock(sample.time)), !!sample.skipped && h("span", { title: "Events that passed unseen before this one" }, `+${count(sample.skipped)} unseen`)),
        eventText(sample, isNew)))));
}
