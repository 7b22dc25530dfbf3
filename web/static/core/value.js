// Any JSON value, laid out to be read.

import { button, pre } from "./controls.js";
import { fill, h } from "./dom.js";

const textPage = 20_000;
const listPage = 30;

/**
 * Spells out characters that hide or reorder text, with which a path or command could pass for another.
 * @param {string} text
 */
export const visible = (text) =>
  text.replace(
    /[^\P{Cc}\n\t\r]|[\u200b\u202a-\u202e\u2066-\u2069\ufeff]/gu,
    (c) => `⟨U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );

/** @param {Json} value */
export const isComposite = (value) => typeof value === "object" && value !== null && !JSON.isRawJSON?.(value);

/** A value as text: a string as it is, anything else as JSON. @param {Json} value @returns {string} */
export const textOf = (value) => (typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""));

/**
 * Shows the start of something long, and more each time that the reader asks.
 * @param {HTMLElement} box
 * @param {number} length
 * @param {number} page
 * @param {(from: number, to: number) => (Node | string)[]} part
 */
export function inPages(box, length, page, part) {
  const more = h("div");
  const show = (/** @type {number} */ from, /** @type {number} */ to) => {
    box.append(...part(from, to));
    fill(more, to < length && button(`Show more (${Math.floor((100 * to) / length)}% shown)`, () => show(to, to * 3), ".small"));
  };
  show(0, page);
  return [box, more];
}

/** @param {string} text */
export const textView = (text) => inPages(pre(), text.length, textPage, (from, to) => [visible(text.slice(from, to))]);

/** Whether a file's name is that of a picture which the server shows inline. @param {string} path */
export const isImage = (path) => /\.(png|jpe?g|gif|webp|bmp)$/i.test(path);

/** @param {Json} value @returns {Child} */
export function valueView(value) {
  if (!isComposite(value)) {
    const text = typeof value === "boolean" ? (value ? "Yes" : "No") : textOf(value ?? "");
    if (!text) return h("span.muted", "Empty");
    if (text.length < 160 && !text.includes("\n")) return h("span.exact", visible(text));
    return textView(text);
  }
  const entries = Object.entries(value);
  if (!entries.length) return h("span.muted", "None");
  if (Array.isArray(value)) {
    return inPages(h("ol.values"), value.length, listPage, (from, to) =>
      value.slice(from, to).map((each) => h("li", valueView(each))),
    );
  }
  return inPages(h("dl.values"), entries.length, listPage, (from, to) =>
    entries.slice(from, to).map(([key, each]) => h("div", h("dt", visible(key)), h("dd", valueView(each)))),
  );
}
