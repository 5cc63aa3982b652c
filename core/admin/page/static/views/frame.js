/** @import { Agent, View } from "../types.js" */
import { h, redraw } from "../dom.js";
import { age } from "../format.js";
import { poll } from "../monitor.js";
import { link } from "../route.js";
import { otherTheme, switchTheme } from "../theme.js";
import { forgetToken } from "../token.js";
import { icon } from "./parts.js";

/** @param {Agent} [agent] */
export function masthead(agent) {
  const theme = `Switch to the ${otherTheme()} theme`;
  return h("header.masthead", {},
    h("span.brand", {}, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Millrace"),
    h("span.agent-name", {}, agent?.name),
    h("span.about", {}, agent && `${agent.version} · up ${age(agent.started, agent.time)}`),
    h("button.quiet", { id: "theme", title: theme, "aria-label": theme, onclick: () => { switchTheme(); redraw(); } }, icon(otherTheme())),
    agent && h("button.quiet", { id: "sign-out", onclick: () => { forgetToken(); poll(); } }, "Sign out"));
}

/**
 * @param {Map<string, View>} views
 * @param {View} open
 * @param {string} path the chosen component, which the live view takes over from the graph and back
 */
export function tabs(views, open, path) {
  return h("nav.tabs", { "aria-label": "Views" }, [...views].map(([name, view]) =>
    h("a", { id: `tab-${name}`, href: link(name, ["flow", "live"].includes(name) ? path : ""), "aria-current": view === open && "page" }, view.title)));
}
