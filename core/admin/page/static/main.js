// Draws the page whenever the agent, the address or a view has something new.

/** @import { View } from "./types.js" */
import { h, patch, redraw } from "./dom.js";
import { monitor, poll } from "./monitor.js";
import { currentRoute } from "./route.js";
import { applyTheme } from "./theme.js";
import { takeTokenFromAddress, token } from "./token.js";
import { judge } from "./verdict.js";
import { config } from "./views/config.js";
import { flow } from "./views/flow.js";
import { masthead, tabs } from "./views/frame.js";
import { letters } from "./views/letters.js";
import { live } from "./views/live.js";
import { modules } from "./views/modules.js";
import { connecting, signIn } from "./views/signin.js";
import { silence, summary } from "./views/summary.js";
import { table } from "./views/table.js";

/** @type {Map<string, View>} */
const views = new Map(Object.entries({ flow, table, live, modules, letters, config }));

/** @type {View | undefined} */
let open;
let frame = 0;

/** @param {View} [view] */
function turnTo(view) {
  if (view !== open) open?.leave?.();
  open = view;
}

function draw() {
  frame = 0;
  if (!token() || !monitor.latest) {
    turnTo(undefined);
    document.title = "Millrace";
    patch(document.body, [masthead(), token() ? connecting(monitor.failure) : signIn(monitor.tokenRefused)]);
    if (document.activeElement?.id !== "theme") document.getElementById("token")?.focus();
    return;
  }
  const scene = { ...monitor.latest, route: currentRoute(), online: !monitor.failure };
  const verdict = scene.online ? judge(scene.agent, scene.timeline) : silence(scene.agent, monitor.failure);
  const view = views.get(scene.route.view) ?? flow;
  turnTo(view);
  document.title = `${verdict.headline} · ${scene.agent.name} · Millrace`;
  patch(document.body, [
    masthead(scene.agent),
    h("main", { id: "agent", "data-stale": !scene.online },
      summary(scene, verdict),
      tabs(views, view, scene.route.path),
      h("section.view", { id: `view-${scene.route.view}`, "aria-label": view.title }, view.render(scene))),
  ]);
  view.shown?.(scene);
}

addEventListener("redraw", () => (frame ||= requestAnimationFrame(draw)));
addEventListener("resize", redraw);
addEventListener("hashchange", () => (takeTokenFromAddress() ? poll() : redraw()));
// A page that nobody looks at costs the agent nothing.
document.addEventListener("visibilitychange", () => (document.hidden ? turnTo(undefined) : poll()));

applyTheme();
takeTokenFromAddress();
redraw();
poll();
