/** @import { Point } from "../timeline.js" */
import { h, svg } from "../dom.js";
import { duration, short } from "../format.js";

/** @typedef {{name: string, ink: "in" | "out" | "held" | "lost", points: Point[]}} Series */

const width = 300;
const height = 60;

/** @param {Series[]} series */
function extent(series) {
  const points = series.flatMap((one) => one.points);
  const end = Math.max(0, ...points.map((point) => point.time));
  const seconds = Math.max(30, end - Math.min(end, ...points.map((point) => point.time)));
  return { end, seconds, peak: Math.max(0, ...points.map((point) => point.value)) };
}

/**
 * Lines on one scale from zero, with the present at the right.
 * @param {Series[]} series
 */
export function sparkline(series) {
  const { end, seconds, peak } = extent(series);
  const x = (/** @type {Point} */ point) => (width * (1 - (end - point.time) / seconds)).toFixed(1);
  const y = (/** @type {Point} */ point) => (height * (1 - (0.9 * point.value) / (peak || 1))).toFixed(1);
  return svg("svg.sparkline", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    series.filter(({ points }) => points.length > 1).map(({ ink, points }) => {
      const line = `M${points.map((point) => `${x(point)} ${y(point)}`).join("L")}`;
      return svg("g", { "data-ink": ink }, svg("path.area", { d: `${line}V${height}H${x(points[0])}Z` }), svg("path.line", { d: line }));
    }));
}

/**
 * @param {string} title
 * @param {Series[]} series
 */
export function chart(title, series) {
  const { seconds, peak } = extent(series);
  return h("figure.chart", {},
    h("figcaption", {}, h("h3", {}, title),
      series.map(({ name, ink, points }) => h("span.key", { "data-ink": ink }, `${name} `, h("b", {}, short(points.at(-1)?.value ?? 0))))),
    sparkline(series),
    h("div.axis", {}, h("span", {}, `${duration(Math.round(seconds / 10) * 10)} ago`), h("span", {}, `peak ${short(peak)}`), h("span", {}, "now")));
}
