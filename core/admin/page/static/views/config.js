// The settings in force. The agent has masked the secrets among them.

/** @import { Section, View } from "../types.js" */
import * as api from "../api.js";
import { h, redraw } from "../dom.js";
import { label } from "../format.js";
import { link } from "../route.js";
import { complaint, empty } from "./parts.js";

const refreshMs = 3000;

/** @type {Section[] | undefined} */
let sections;
let failure = "";
let refreshAt = 0;
let search = "";
let showsDefaults = false;

/** @param {Event} event */
const field = (event) => /** @type {HTMLInputElement} */ (event.target);

/** @type {View} */
export const config = {
  title: "Configuration",
  render({ route }) {
    const found = (sections ?? []).filter((section) => !route.path || section.path === route.path).flatMap(sectionPanel);
    return [
      h("div.toolbar", {},
        h("input", { id: "search", type: "search", value: search, placeholder: "Search keys and values", "aria-label": "Search keys and values",
          oninput: (/** @type {Event} */ event) => { search = field(event).value; redraw(); } }),
        h("label", {}, h("input", { id: "defaults", type: "checkbox", checked: showsDefaults,
          onchange: (/** @type {Event} */ event) => { showsDefaults = field(event).checked; redraw(); } }), "Show defaults"),
        route.path && h("a.filter", { href: link("config"), "aria-current": "true", title: "Show every component" }, `Only ${label(route.path)} ×`)),
      complaint(failure),
      found.length > 0 ? h("div.sections.panel", {}, found) : sections && h("div.panel", {}, empty("No such setting", "Nothing in force matches.")),
    ];
  },
  async shown({ online }) {
    if (!online || performance.now() < refreshAt) return;
    refreshAt = performance.now() + refreshMs;
    try {
      [sections, failure] = [await api.config(), ""];
    } catch (error) {
      failure = api.explain(error);
    }
    redraw();
  },
  leave() {
    [sections, refreshAt] = [undefined, 0];
  },
};

/** @param {Section} section */
function sectionPanel({ path, settings }) {
  const wanted = search.trim().toLowerCase();
  // A search looks among the defaults too, since they are what the file cannot tell.
  const shown = (settings ?? []).filter((s) => (wanted ? `${path}.${s.key} = ${s.value}`.toLowerCase().includes(wanted) : showsDefaults || !s.default));
  if (shown.length === 0) return [];
  shown.sort((a, b) => Number(b.key === "type") - Number(a.key === "type"));
  return [h("section", {}, h("header", {}, h("h2", {}, label(path)), h("p.faint", {}, path)), h("dl.settings", {}, shown.map((s) => h("div", { "data-default": s.default },
    h("dt", {}, s.key),
    h("dd", {}, s.value === "<secret>" ? h("span.chip", {}, s.value) : s.value, s.default && h("small", {}, "default"))))))];
}
