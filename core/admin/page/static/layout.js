// Arranges the flow in three columns. A source and its transforms share one card, so that a long
// chain makes the graph taller and never wider.

/** @import { Component } from "./types.js" */
import { sum } from "./timeline.js";

/** @typedef {Component[]} Card events pass its components from the first to the last */

/** @param {number[]} values */
export const mean = (values) => sum(values, (value) => value) / values.length;

/**
 * Returns the cards of sources, channels and sinks, ordered so that few links cross.
 * @param {Component[]} components in the order of the flow
 * @returns {Card[][]}
 */
export function columns(components) {
  /** @type {Record<"source" | "channel" | "sink", Card[]>} */
  const cards = { source: [], channel: [], sink: [] };
  for (const component of components) {
    if (component.kind === "interceptor" || component.kind === "selector") cards.source.at(-1)?.push(component);
    else cards[component.kind].push([component]);
  }
  const linked = walk([...cards.source, ...cards.channel]);
  const sources = linked.filter((card) => cards.source.includes(card));
  const channels = facing(sources, cards.channel);
  return [facing(channels, sources), channels, facing(channels, cards.sink)];
}

/**
 * @param {Card} from
 * @param {Card} to
 */
export const feeds = (from, to) => from.some((component) => component.feeds.includes(to[0].path));

/**
 * @param {Card} a
 * @param {Card} b
 */
export const areLinked = (a, b) => feeds(a, b) || feeds(b, a);

/**
 * Orders cards by following their links, which keeps each separate flow together.
 * @param {Card[]} cards
 */
function walk(cards) {
  /** @type {Set<Card>} */
  const seen = new Set();
  const visit = (/** @type {Card} */ card) => {
    if (seen.has(card)) return;
    seen.add(card);
    cards.filter((other) => areLinked(card, other)).forEach(visit);
  };
  cards.forEach(visit);
  return [...seen];
}

/**
 * Orders cards by the mean row of those in the next column that they are linked to.
 * @param {Card[]} neighbours
 * @param {Card[]} cards
 */
function facing(neighbours, cards) {
  const ranked = cards.map((card) => {
    const rows = neighbours.flatMap((other, row) => (areLinked(other, card) ? [row] : []));
    return { card, rank: rows.length > 0 ? mean(rows) : neighbours.length };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ card }) => card);
}

/**
 * Returns the tops of a column's boxes: in order, apart, within the room, and otherwise as near
 * as can be to where they wish their middles. Boxes that collide settle around their mean wish.
 * @param {{height: number, wish: number}[]} boxes
 * @param {number} gap
 * @param {number} room
 */
export function settle(boxes, gap, room) {
  /** @type {number[][]} runs of touching boxes, as how far each wishes to be below its packed place */
  const runs = [];
  let end = 0;
  const packed = boxes.map(({ height, wish }) => {
    const top = end;
    end += height + gap;
    let run = [wish - height / 2 - top];
    while (runs.length > 0 && mean(runs[runs.length - 1]) > mean(run)) run = [...(runs.pop() ?? []), ...run];
    runs.push(run);
    return top;
  });
  const slack = room - (end - gap);
  const shifts = runs.flatMap((run) => run.map(() => Math.max(0, Math.min(slack, mean(run)))));
  return packed.map((top, i) => top + shifts[i]);
}
