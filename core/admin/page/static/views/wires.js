// Moves the graph's cards level with those that they are linked to, and draws the links.

/** @import { Card } from "../layout.js" */
/** @import { Scene } from "../types.js" */
import { all, patch, svg } from "../dom.js";
import { areLinked, columns, feeds, mean, settle } from "../layout.js";
import { sum } from "../timeline.js";
import { toneOf } from "../verdict.js";

/** @typedef {{card: Card, element: HTMLElement, height: number, middle: number}} Box */

const gap = 12;

/** @param {Scene} scene */
export function wire(scene) {
  const lists = all("#graph .cards");
  const stacks = columns(scene.agent.components).map((cards, i) =>
    all(".card", lists[i]).map((element, row) => ({ card: cards[row], element, height: element.getBoundingClientRect().height, middle: 0 })));
  const [sources, channels, sinks] = stacks;
  const room = Math.max(...stacks.map((stack) => sum(stack, (box) => box.height + gap) - gap));

  // The tallest column has no freedom, and a few rounds let the others gather around it.
  for (let round = 0; round < 3; round++) {
    align(sources, round > 0 ? channels : [], room);
    align(sinks, round > 0 ? channels : [], room);
    align(channels, [...sources, ...sinks], room);
  }
  align(sources, channels, room);
  align(sinks, channels, room);
  for (const stack of stacks) {
    let end = 0;
    for (const { element, middle, height } of stack) {
      element.style.setProperty("--above", `${middle - height / 2 - end}px`);
      end = middle + height / 2;
    }
  }

  const [canvas] = all("#graph .wires");
  const origin = canvas.getBoundingClientRect();
  patch(canvas, [...sources, ...channels].flatMap((from) =>
    [...channels, ...sinks].filter((to) => feeds(from.card, to.card)).map((to) => curve(from, to, origin, scene))));
}

/**
 * @param {Box[]} stack
 * @param {Box[]} neighbours
 * @param {number} room
 */
function align(stack, neighbours, room) {
  const wishes = stack.map(({ card, height }, row) => {
    const linked = neighbours.filter((other) => areLinked(card, other.card));
    return { height, wish: linked.length > 0 ? mean(linked.map((other) => other.middle)) : (room * (row + 0.5)) / stack.length };
  });
  settle(wishes, gap, room).forEach((top, row) => (stack[row].middle = top + stack[row].height / 2));
}

/**
 * @param {Box} from
 * @param {Box} to
 * @param {DOMRect} origin
 * @param {Scene} scene
 */
function curve(from, to, origin, { timeline, route }) {
  const [a, b] = [from, to].map((box) => box.element.getBoundingClientRect());
  const [x1, x2] = [a.right - origin.left, b.left - origin.left];
  const [y1, y2] = [a, b].map((box) => (box.top + box.height / 2 - origin.top).toFixed(1));
  const d = `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;

  // The agent counts by component, not by link, so a link moves when both of its ends do.
  const [sender, receiver] = [from.card[from.card.length - 1], to.card[0]];
  const moving = timeline.rate([sender.path], "out") > 0 && timeline.rate([receiver.path], "in") > 0;
  const blocked = toneOf(receiver, timeline) === "bad" && (receiver.kind === "sink" || !moving);
  const chosen = [...from.card, ...to.card].some((component) => component.path === route.path);
  return svg("g.wire", { "data-state": blocked ? "blocked" : moving ? "moving" : "still", "data-chosen": chosen },
    svg("path.bed", { d }), svg("path.stream", { d }),
    svg("circle", { cx: x1, cy: y1, r: 3 }), svg("path.head", { d: `M${x2} ${y2}l-7 -4v8z` }));
}
