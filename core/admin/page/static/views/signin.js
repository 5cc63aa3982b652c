// What shows before the agent has answered.

import { h } from "../dom.js";
import { poll } from "../monitor.js";
import { keepToken } from "../token.js";
import { complaint } from "./parts.js";

/** @param {SubmitEvent} event */
function submit(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  keepToken(String(new FormData(form).get("token")));
  form.reset();
  poll();
}

/** @param {boolean} refused */
export function signIn(refused) {
  return h("main.gate", { id: "sign-in" }, h("form.panel", { onsubmit: submit },
    h("h1", {}, "This agent needs its token"),
    h("p", {}, "The page shows events and can replay them. On the agent's host, this prints a link with the token:"),
    h("pre", {}, "millrace status --link"),
    h("label", { for: "token" }, "Token or link"),
    h("div.entry", {},
      h("input", { id: "token", name: "token", type: "password", autocomplete: "off", required: true }),
      h("button.primary", {}, "Open")),
    complaint(refused ? "The agent refused that token." : ""),
    h("p.faint", {}, "The token is kept in this tab only.")));
}

/** @param {string} failure */
export function connecting(failure) {
  return h("main.gate", { id: "connecting" }, h("div.panel", { role: "status" },
    h("h1", {}, "Connecting to the agent…"),
    failure && h("p", {}, `${failure} The page keeps trying.`)));
}
