/** @import { View } from "../types.js" */
import { all, h } from "../dom.js";
import { link } from "../route.js";
import { graph } from "./graph.js";
import { inspector } from "./inspector.js";
import { wire } from "./wires.js";

let revealed = "";

/** @param {KeyboardEvent} event */
function closeOnEscape(event) {
  if (event.key !== "Escape") return;
  all(".node[aria-current]")[0]?.focus();
  location.hash = link("flow");
}

/** @type {View} */
export const flow = {
  title: "Flow",
  render: (scene) => h("div.flow", { onkeydown: closeOnEscape }, graph(scene), inspector(scene)),
  shown(scene) {
    wire(scene);
    // In a narrow window the details are below the graph, where a choice would go unseen.
    const [details] = all("#inspector");
    if (scene.route.path && scene.route.path !== revealed && details.getBoundingClientRect().top > innerHeight - 100) {
      details.scrollIntoView({ block: "nearest" });
    }
    revealed = scene.route.path;
  },
};
