// Numbers, times and lists as people write them.

import { el } from "./dom.js";
import { session } from "./session.js";

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

const conjunction = new Intl.ListFormat("en-GB");

/** "a, b and c", or with many, the first few and how many more. @param {string[]} words */
export const listed = (words) =>
  conjunction.format(words.length > 5 ? [...words.slice(0, 4), `${words.length - 4} more`] : words);

/** Starts a message with a capital, unless it starts with a name such as a path. @param {string} text */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*(?:[ ,:]|$))/, (letter) => letter.toUpperCase());

/** A field's name in words. @param {string} name */
export const label = (name) =>
  sentence(name.replaceAll("_", " ").replace(/\b(url|uid|id|json)\b/g, (word) => word.toUpperCase()));

/** @param {string} text @param {number} limit */
export const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text);

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  return power ? `${Number((bytes / 1000 ** power).toFixed(1))} ${" kMGT"[power]}B` : count(bytes, "byte");
}

/** @param {number} ms */
export function duration(ms) {
  const s = Math.floor(Math.max(ms, 0) / 1000);
  if (s < 60) return s ? `${s} s` : "<1 s";
  return s < 3600 ? `${Math.floor(s / 60)} min ${s % 60} s` : `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
}

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/** Formats a moment, by default in the user's zone. @param {string | number} time @param {Intl.DateTimeFormatOptions} parts @param {string} [locale] */
export function formatTime(time, parts, locale) {
  const zone = session.me.effective_timezone;
  const options = { timeZone: zone === "Local" ? undefined : zone, ...parts };
  const key = JSON.stringify([locale, options]);
  const format = formats.get(key) ?? new Intl.DateTimeFormat(locale, options);
  formats.set(key, format);
  return format.format(new Date(time));
}

/** @param {string} day as YYYY-MM-DD @param {number} days */
export const addDays = (day, days) => new Date(Date.parse(day) + days * 864e5).toISOString().slice(0, 10);

/** @param {string} day as YYYY-MM-DD @param {Intl.DateTimeFormatOptions} parts */
export const dayWords = (day, parts) => formatTime(day, { timeZone: "UTC", day: "numeric", ...parts });

/** A day and time, with the year only if it is another. @param {string} time */
export function when(time) {
  const year = new Date(time).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return formatTime(time, { weekday: "short", day: "numeric", month: "short", year, hour: "numeric", minute: "2-digit" });
}

/** The time since a moment, or until one, kept up to date. @param {"since" | "until"} direction @param {string | number} time */
export function ticking(direction, time) {
  const node = el("span.ticking", { "data-from": new Date(time).getTime(), "data-sign": direction === "since" ? 1 : -1 });
  tick(node);
  return node;
}

/** @param {HTMLElement} node */
function tick(node) {
  node.textContent = duration((Date.now() - Number(node.dataset.from)) * Number(node.dataset.sign));
}

setInterval(() => /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".ticking")).forEach(tick), 1000);
