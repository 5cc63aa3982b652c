import { h } from "../dom.js";

/**
 * Asks before a step that cannot be undone, or that is large.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog.panel", { "aria-label": question },
    h("h2", {}, question),
    h("p", {}, consequence),
    h("div.actions", {},
      h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"),
      h("button.primary", { id: "confirm", "data-tone": verb === "Delete" && "bad", onclick: () => dialog.close(verb) }, verb))));
  document.querySelector("#dialogs")?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === verb);
  }));
}
