// Numbers and times, as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const small = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export function short(n) {
  if (n > 0 && n < 0.1) return "<0.1";
  return (n < 10 ? small : n < 10_000 ? whole : compact).format(n);
}

/** @param {number} n events a second */
export const rate = (n) => `${short(n)}/s`;

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} share from 0 to 1. Only what is full reads as 100%. */
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.floor(share * 100)}%`);

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${small.format(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 120) return `${s} s`;
  if (s < 7200) return `${Math.floor(s / 60)} min`;
  return s < 172_800 ? `${Math.floor(s / 3600)} h` : `${Math.floor(s / 86_400)} days`;
}

/**
 * Both times are the agent's, since the browser's clock may differ.
 * @param {string} then
 * @param {string} now
 */
export const age = (then, now) => duration((Date.parse(now) - Date.parse(then)) / 1000);

/** @param {number} seconds the cost of one event */
export const cost = (seconds) => (seconds < 0.001 ? `${short(seconds * 1e6)} µs` : `${short(seconds * 1e3)} ms`);

/** @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return today ? timeOfDay.format(date) : `${day.format(date)} ${timeOfDay.format(date)}`;
}

/** @param {string} path as "a1.sources.r1.interceptors.i1", which gives "r1 › i1" */
export const label = (path) => path.replace(/^.*?\.(sources|channels|sinks|sinkgroups)\./, "").replace(/\.(interceptors\.|(?=(selector|processor)$))/, " › ");
