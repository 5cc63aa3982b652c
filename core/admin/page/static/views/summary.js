// The verdict, its reasons and the agent's main figures, above every view.

/** @import { Agent, Scene } from "../types.js" */
/** @import { Reason, Verdict } from "../verdict.js" */
import { h, redraw } from "../dom.js";
import { clock, label, plural, short } from "../format.js";
import { link } from "../route.js";
import { pathsOf, sum } from "../timeline.js";
import { badge } from "./parts.js";

const firstReasons = 4;
let showsAll = false;

/**
 * The verdict on an agent that has stopped answering.
 * @param {Agent} agent as it last was
 * @param {string} failure
 * @returns {Verdict}
 */
export function silence(agent, failure) {
  const detail = `${failure} Below is how it stood at ${clock(agent.time)}. The page keeps trying.`;
  return { tone: "bad", headline: "No contact with the agent", detail, reasons: [] };
}

/**
 * @param {Scene} scene
 * @param {Verdict} verdict
 */
export function summary({ agent, timeline }, { tone, headline, detail, reasons }) {
  const held = agent.components.flatMap((c) => (c.backlog ? [c.backlog.events] : []));
  const known = held.filter((events) => events >= 0);
  const toggle = () => { showsAll = !showsAll; redraw(); };
  return h("section.summary.panel", { "data-tone": tone, "aria-label": "Verdict" },
    h("div.verdict", {}, badge(tone), h("div", {}, h("h1", { id: "verdict", "aria-live": "polite" }, headline), h("p", {}, detail, keptLetters(agent)))),
    h("dl.figures", {},
      figure("in", "Coming in", short(timeline.rate(pathsOf(agent, "source"), "in")), "/s"),
      figure("out", "Delivered", short(timeline.rate(pathsOf(agent, "sink"), "out")), "/s"),
      figure("held", "In channels", known.length > 0 ? short(sum(known, (events) => events)) : "–", known.length > 0 && known.length < held.length ? "+" : ""),
      figure("lost", "Dead-lettered", short(sum(agent.components, (c) => c.deadLettered)), "")),
    h("ul.reasons", { id: "reasons" },
      reasons.slice(0, showsAll ? undefined : firstReasons).map((reason) => reasonLine(reason, agent)),
      reasons.length > firstReasons && h("li", { id: "more-reasons" },
        h("button.quiet", { onclick: toggle }, showsAll ? "Show fewer" : `Show ${reasons.length - firstReasons} more`))));
}

/**
 * The figures begin anew at each start, and the letters stay.
 * @param {Agent} agent
 */
function keptLetters({ deadLetters: { letters } }) {
  const kept = letters < 0 ? "dead letters" : plural(letters, "dead letter");
  return letters !== 0 && h("span", { id: "kept-letters" }, " The agent keeps ", h("a", { href: link("letters") }, kept), ".");
}

/** @type {(ink: string, name: string, value: string, unit: string) => Element} */
const figure = (ink, name, value, unit) =>
  h("div", {}, h("dt.key", { "data-ink": ink }, name), h("dd", { id: `figure-${ink}` }, value, h("small", {}, unit)));

/**
 * @param {Reason} reason
 * @param {Agent} agent
 */
function reasonLine({ tone, path, what, why, view = "flow" }, agent) {
  const kind = agent.components.find((c) => c.path === path)?.kind;
  return h("li", {}, badge(tone),
    h("span.what", {}, path ? [h("span.kind", {}, `${kind} `), h("a", { href: link(view, path) }, label(path))] : "The agent", ` ${what}`),
    h("span.why", {}, why));
}
