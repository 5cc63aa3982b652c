// The dead letters, a page at a time, with replay and deletion.

/** @import { Letter, Letters, Replayed, Scene, Selection, View } from "../types.js" */
import * as api from "../api.js";
import { h, redraw } from "../dom.js";
import { bytes, clock, count, label, plural } from "../format.js";
import { link } from "../route.js";
import { sum } from "../timeline.js";
import { confirmed } from "./confirm.js";
import { eventText } from "./event.js";
import { complaint, empty } from "./parts.js";

/** @type {Letters | undefined} */
let page;
let place = "";
/** @type {number[]} the ID after which each page begins, up to the one shown */
let trail = [];
/** What the store looked like in the status when it was last read. */
let readAt = "";
let reading = false;
let restUntil = 0;
let failure = "";
let acting = false;
let outcome = { tone: "idle", text: "" };

function readAgain() {
  [readAt, restUntil] = ["", 0];
  redraw();
}

/**
 * The agent reads its whole store for a page, so this asks only after a change, and then rests
 * for ten times as long as that took.
 * @param {Scene} scene
 */
async function refresh({ agent, online }) {
  const state = [agent.started, agent.deadLetters.bytes, sum(agent.components, (c) => c.deadLettered)].join();
  const began = performance.now();
  if (!online || reading || state === readAt || began < restUntil) return;
  [reading, readAt] = [true, state];
  try {
    const fresh = await api.letters(place, trail.at(-1) ?? 0);
    failure = "";
    // Otherwise another page was chosen, or this one changed, meanwhile.
    if (readAt) {
      restUntil = performance.now() + Math.max(2000, 10 * (performance.now() - began));
      if (fresh.letters.length === 0 && trail.length > 0) turn(trail.slice(0, -1));
      else page = fresh;
    }
  } catch (error) {
    [failure, readAt, restUntil] = [api.explain(error), "", performance.now() + 5000];
  }
  reading = false;
  redraw();
}

/** @param {number[]} to */
function turn(to) {
  trail = to;
  readAgain();
}

/**
 * Turns the page for a reader, who goes on from its top.
 * @param {number[]} to
 */
function leaf(to) {
  // A second click, before the page has come, would name it twice.
  if (to.length > trail.length && to.at(-1) === trail.at(-1)) return;
  turn(to);
  document.getElementById("letters")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/**
 * @param {string} meanwhile
 * @param {() => Promise<typeof outcome>} action
 */
async function act(meanwhile, action) {
  if (acting) return;
  [acting, outcome] = [true, { tone: "idle", text: meanwhile }];
  redraw();
  outcome = await action().catch((error) => ({ tone: "bad", text: api.explain(error) }));
  acting = false;
  readAgain();
}

/** @param {Selection} selection */
const replay = (selection) =>
  act("Replaying. This ends when the events are safe, and goes on if you leave.", async () => report(await api.replay(selection)));

/** @param {Replayed} replayed */
function report({ letters, new: again, homeless = {} }) {
  const caveats = Object.entries(homeless).map(([path, n]) => `Kept ${plural(n, "letter")} of ${path}, which the flow no longer has.`);
  if (again > 0) caveats.unshift(`${plural(again, "new letter")} came meanwhile. One that fails again gets a new number.`);
  return { tone: caveats.length > 0 ? "warn" : "good", text: [`Replayed ${plural(letters, "letter")}.`, ...caveats].join(" ") };
}

/**
 * @param {Selection} selection
 * @param {string} which
 */
async function purge(selection, which) {
  if (!(await confirmed(`Delete ${which}?`, "What is deleted is never delivered. This cannot be undone.", "Delete"))) return;
  await act("Deleting…", async () => {
    await api.purge(selection);
    return { tone: "good", text: `Deleted ${which}.` };
  });
}

/** @type {View} */
export const letters = {
  title: "Dead letters",
  render({ agent, route }) {
    if (route.path !== place) {
      [place, page] = [route.path, page && { ...page, letters: [], more: false }];
      turn([]);
    }
    const { bytes: used, maxBytes } = agent.deadLetters;
    return [
      h("div", { id: "dialogs", "data-keep": true }),
      toolbar(page?.places ?? {}),
      h("p.notice", { id: "outcome", role: "status", "data-tone": outcome.tone }, outcome.text),
      complaint(failure || (page?.damage ?? "")),
      h("div.panel", { id: "letters", tabindex: -1 }, list()),
      h("div.toolbar", {},
        trail.length > 0 && h("button", { id: "older", onclick: () => leaf(trail.slice(0, -1)) }, "Older"),
        page?.more && h("button", { id: "newer", onclick: () => leaf([...trail, page?.letters.at(-1)?.id ?? 0]) }, "Newer"),
        h("span.aside", {}, `Oldest first. The store takes ${bytes(used)} of ${bytes(maxBytes)}.`)),
    ];
  },
  shown: refresh,
  leave() {
    [page, readAt, restUntil] = [undefined, "", 0];
    if (!acting) outcome = { tone: "idle", text: "" };
  },
};

/** @param {Letters["places"]} places */
function toolbar(places) {
  const total = sum(Object.values(places), (n) => n);
  const chosen = place ? (places[place] ?? 0) : total;
  const selection = place ? { place } : {};
  const which = place ? `all letters of ${label(place)}` : "all letters";
  const replayAll = async () => {
    if (await confirmed(`Replay ${which}?`, `Each goes in again where it failed. There are ${count(chosen)} now.`, "Replay")) await replay(selection);
  };
  /** @type {(path: string, name: string, n: number) => Element} */
  const filter = (path, name, n) => h("a.filter", { href: link("letters", path), "aria-current": path === place && "true" }, `${name} `, h("b", {}, count(n)));
  return h("div.toolbar", {},
    h("nav.filters", { "aria-label": "Places" }, filter("", "All", total), Object.entries(places).map(([path, n]) => filter(path, label(path), n))),
    chosen > 0 && h("div.actions.aside", {},
      h("button", { id: "purge-all", "aria-disabled": String(acting), onclick: () => acting || purge(selection, which) }, "Delete all"),
      h("button.primary", { id: "replay-all", "aria-disabled": String(acting), onclick: () => acting || replayAll() }, "Replay all")));
}

function list() {
  if (page?.letters.length) return h("ol.letters", {}, page.letters.map(letter));
  if (!page || !readAt || reading) return empty("Reading the store…", "");
  return empty(place ? `No dead letters of ${label(place)}` : "No dead letters", "An event that cannot be transformed or written is kept here, with the reason.");
}

/** @param {Letter} one */
function letter(one) {
  const { id, queued } = one;
  // With its own id, a letter never inherits the focus, and so the next key press, from one that has gone.
  return h("li", { id: `letter-${id}` },
    h("div.stamp", {}, h("b", {}, label(one.place)), h("time", {}, `#${id} · ${clock(one.failed)}`)),
    h("div", {}, h("p.reason", {}, one.reason), eventText(one)),
    queued ? h("span.faint", {}, "Being replayed") : h("div.actions", {},
      h("button.quiet", { "aria-label": `Delete letter ${id}`, "aria-disabled": String(acting), onclick: () => acting || purge({ ids: [id] }, `letter ${id}`) }, "Delete"),
      h("button.replay", { "aria-label": `Replay letter ${id}`, "aria-disabled": String(acting), onclick: () => replay({ ids: [id] }) }, "Replay")));
}
