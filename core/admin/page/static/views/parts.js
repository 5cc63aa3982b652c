// Small pieces that several views draw.

/** @import { Child, Attributes } from "../dom.js" */
/** @import { Tone } from "../verdict.js" */
import { h, svg } from "../dom.js";

const shapes = {
  good: "M4 8.4l2.7 2.7L12 5.4",
  idle: "M6 5v6M10 5v6",
  warn: "M8 4v5M8 11.9v.1",
  bad: "M5 5l6 6M11 5l-6 6",
  dark: "M13.6 9.6A5.8 5.8 0 1 1 6.4 2.4a5.3 5.3 0 0 0 7.2 7.2z",
  light: "M8 5.2a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
};

/** @param {keyof shapes} name */
export const icon = (name) => svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: shapes[name] }));

export const toneNames = { good: "Flowing", idle: "Idle", warn: "Warning", bad: "Failing" };

/**
 * A state as a shape too, since colour alone does not reach everyone.
 * @param {Tone} tone
 */
export const badge = (tone) => h("span.badge", { "data-tone": tone, role: "img", "aria-label": toneNames[tone] }, icon(tone));

/** @param {number} fill from 0 to 1 */
export const gauge = (fill) =>
  h("progress.gauge", { value: fill, "data-tone": fill >= 1 ? "bad" : fill >= 0.8 ? "warn" : undefined, "aria-label": "Fill" });

/**
 * @param {string} title
 * @param {Child} text
 */
export const empty = (title, text) => h("div.empty", {}, h("strong", {}, title), h("p", {}, text));

/** @param {string} text what went wrong, if anything */
export const complaint = (text) => h("p.notice", { role: "alert", "data-tone": "bad" }, text);

/**
 * @param {string} name
 * @param {string[]} headings a leading ">" aligns a column to the right
 * @param {Child[][]} rows
 * @param {Attributes} [attributes]
 */
export function grid(name, headings, rows, attributes) {
  const classes = headings.map((heading) => (heading.startsWith(">") ? ".number" : ""));
  return h("div.panel.scrolls", { tabindex: 0, role: "group", "aria-label": name, ...attributes },
    h("table", {},
      h("thead", {}, h("tr", {}, headings.map((heading, i) => h(`th${classes[i]}`, { scope: "col" }, heading.replace(">", ""))))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h(`td${classes[i]}`, {}, cell)))))));
}

/** @param {string} text a figure that is zero, or absent */
export const faint = (text) => h("span.faint", {}, text);
