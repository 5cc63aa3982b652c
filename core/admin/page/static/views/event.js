/** @import { FlowEvent } from "../types.js" */
import { h } from "../dom.js";
import { bytes } from "../format.js";

/**
 * An event's body and headers.
 * @param {FlowEvent} event
 * @param {(header: string) => boolean} [isNew] says which headers to mark
 */
export function eventText({ body, headers, clipped, size }, isNew) {
  return h("div.event", {},
    body ? h("div.body", {}, body) : h("div.faint", {}, "Empty body"),
    h("ul.headers", { "aria-label": "Headers" }, Object.entries(headers ?? {}).map(([name, value]) =>
      h("li.chip", { "data-new": isNew?.(name) }, h("bdi.faint", {}, name), h("span.faint", {}, "="), h("bdi", {}, value)))),
    clipped && h("div.faint", {}, `Shown in part. The body has ${bytes(size)}.`));
}
