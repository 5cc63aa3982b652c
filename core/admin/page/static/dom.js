// Views build fresh elements for each drawing, and patch() copies the differences into the
// document, so that focus, selection and scrolling survive. Nothing here parses markup.

import { visible } from "./visible.js";

/** @typedef {Node | string | false | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Attributes */

const handlers = /** @type {const} */ (["onclick", "oninput", "onchange", "onkeydown", "onsubmit"]);

/**
 * Makes an HTML element. Strings among its children are text, with hidden characters spelt out.
 * @param {string} name a tag and its classes, as in "p.note.small"
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export const h = (name, attributes = {}, ...children) => make("http://www.w3.org/1999/xhtml", name, attributes, children);

/** @type {typeof h} */
export const svg = (name, attributes = {}, ...children) => make("http://www.w3.org/2000/svg", name, attributes, children);

/**
 * @param {string} namespace
 * @param {string} name
 * @param {Attributes} attributes
 * @param {Children} children
 */
function make(namespace, name, attributes, children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElementNS(namespace, tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, key, value);
    else if (value !== undefined && value !== false) element.setAttribute(key, value === true ? "" : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodes(child) {
  if (!child) return [];
  if (typeof child === "string") return visible(child);
  return Array.isArray(child) ? child.flatMap(nodes) : [child];
}

/**
 * Makes the parent's content like the one given. An element is kept where its tag and id stay the
 * same. One marked data-keep has content that others look after.
 * @param {Element} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  const wanted = nodes(content);
  wanted.forEach((fresh, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(fresh);
    else if (old instanceof Text && fresh instanceof Text) {
      if (old.data !== fresh.data) old.data = fresh.data;
    } else if (old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName && old.id === fresh.id) {
      update(old, fresh);
    } else old.replaceWith(fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function update(old, fresh) {
  for (const name of old.getAttributeNames()) {
    // Styles come from measuring, after the drawing.
    if (name !== "style" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const handler of handlers) Reflect.set(old, handler, Reflect.get(fresh, handler));
  if (!fresh.hasAttribute("data-keep")) patch(old, [...fresh.childNodes]);
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** Has the page drawn again, because what a view shows has changed. */
export const redraw = () => dispatchEvent(new Event("redraw"));
