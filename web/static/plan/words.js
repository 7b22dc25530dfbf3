// A plan in plain words.

import { h } from "../core/dom.js";
import { addDays, clip, count, dayWords, label, listed } from "../core/format.js";
import { isComposite, textOf, visible } from "../core/value.js";

/** @typedef {{id: string}[] & {today?: string}} Order the plan's steps, numbered from 1, and its day if that is fixed */

/**
 * For each tool: its name, then what it does, with {argument} for a value and [ ] around what needs one.
 * A title is the author's claim; this line comes from what will really run.
 * @type {Record<string, [string, string]>}
 */
const phrases = {
  web_fetch: ["Read a web page", "Read the page at {url}"],
  web_search: ["Search the web", "Search the web for {query}"],
  http_request: ["Call a web service", "Send a[ {method}] request to {url}[ as {connection}]"],
  shell: ["Run a command", "Run a command[ that can reach {hosts}][ using {connections}]"],
  repository: ["Look at a repository", "Show the {action} of the repository[ at {path}]"],
  file_read: ["Read a file", "Read the file {path}"],
  file_write: ["Write a file", "Write the file {path}"],
  file_edit: ["Edit a file", "Replace text in {path}"],
  file_list: ["List files", "List the files[ in {path}][ that match {glob}]"],
  file_search: ["Search files", "Search the files[ in {path}] for {pattern}"],
  file_move: ["Move files", "Move {moves}"],
  file_delete: ["Delete files", "Delete {paths}"],
  calendar_list: ["Read the calendar", "Read the calendar[ {calendar}] from {from} to {to}"],
  calendar_free: ["Find free time", "Find {duration} free between {from} and {to}"],
  calendar_create: ["Add an event", "Add {summary} to the calendar[ {calendar}] for {start}[, repeating {repeat}]"],
  calendar_update: ["Change an event", "Change the event {uid}[ to {summary}][, starting {start}]"],
  calendar_delete: ["Delete an event", "Delete the event {uid}[ on {occurrence}]"],
  calendar_import: ["Import events", "Import the events in {path}"],
  calendar_export: ["Export events", "Export the calendar to {path}"],
  calculator: ["Calculate", "Work out {expression}"],
  think: ["Ask the model", "Ask the model: {prompt}"],
  agent: ["Let the model work", "Let the model use {tools}[, at most {max_calls} times,] to: {goal}"],
  memory_store: ["Remember", "Remember {key} as {value}"],
  memory_get: ["Recall", "Recall {key}"],
  memory_query: ["Search memory", "Search memory[ for {query}]"],
  memory_delete: ["Forget", "Forget {key}"],
  upload: ["Upload a file", "Upload {path} to {connection}[ as {to}]"],
  notify: ["Send a notification", "Send {text}[ through {connection}]"],
  browser_open: ["Open a page in the browser", "Open {url} in the browser"],
  browser_read: ["Read the browser’s page", "Read the open page[ once it shows {wait_for}]"],
  browser_click: ["Click in the browser", "Click {element}"],
  browser_type: ["Type in the browser", "Type {text} into {element}[, pressing Enter: {submit}]"],
  browser_screenshot: ["Take a screenshot", "Save a picture of the open page as {path}"],
  tool_search: ["Find a tool", "Look for a tool[ for {query}]"],
  task_create: ["Add a task", "Add the task {goal}"],
  restore: ["Put things back", "Put back what the earlier task changed"],
};

/** @param {string} tool */
export const toolName = (tool) =>
  Object.hasOwn(phrases, tool) ? phrases[tool][0] : label(tool.replace(/^(.+?)__(.+)/, "$2 ($1)"));

/** Finds references. Their expressions may hold braces, and anything inside quotes. */
const reference = /\$\{\{((?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^'"])*?)\}\}(?!\})/g;

/** @type {WeakMap<Order, Map<string, number>>} */
const numberings = new WeakMap();

/** A step's number, or 0 if the plan has no such step. @param {string} id @param {Order} order */
export function numberOf(id, order) {
  const numbers = numberings.get(order) ?? new Map(order.map((step, i) => [step.id, i + 1]));
  numberings.set(order, numbers);
  return numbers.get(id) ?? 0;
}

/** "step 2" or "steps 1 and 3". @param {string[]} ids @param {Order} order */
export function stepNumbers(ids, order) {
  const numbers = [...new Set(ids.map((id) => numberOf(id, order)))].sort((a, b) => a - b);
  return `step${numbers.length > 1 ? "s" : ""} ${listed(numbers.map(String))}`;
}

/** What an expression stands for. @param {string} expression @param {Order} order */
function meaning(expression, order) {
  const [, root, rest = ""] = /^(\w+)((?:\.\w+|\[-?\d+\])*)$/.exec(expression.trim()) ?? [];
  const field = /(\w+)(?:\[-?\d+\])*$/.exec(rest.replace(/^(\[-?\d+\])+/, ""))?.[1].replaceAll("_", " ");
  const days = root === "today" ? 0 : Number(/^\s*addDays\(today, *(-?\d{1,5})\)\s*$/.exec(expression)?.[1]);
  // A plan can wait overnight, and its "today" does not move.
  if (order.today && !Number.isNaN(days)) return dayWords(addDays(order.today, days), { weekday: "short", month: "short" });
  if (root === "today" || root === "now") return root === "now" ? "the task’s start" : "that day";
  if (root === "item") return field ? `each item’s ${field}` : "each item";
  if (root === "inputs") return `the ${field ?? "values"} that you give`;
  if (root && numberOf(root, order)) return `the ${field ?? "result"} from ${stepNumbers([root], order)}`;
  if (days) return `${count(Math.abs(days), "day")} ${days > 0 ? "later" : "earlier"}`;

  /** @type {string[]} */
  const names = expression.replace(/'[^']*'|"[^"]*"/g, "").match(/(?<![.\w])[a-z_]\w*(?![\w(])/gi) ?? [];
  const steps = names.filter((name) => numberOf(name, order));
  const others = {
    item: "each item",
    inputs: "what you give",
    previous: "the previous plan",
    today: "today’s date",
    now: "the time",
  };
  const sources = Object.entries(others).flatMap(([name, words]) => (names.includes(name) ? [words] : []));
  if (steps.length) sources.unshift(stepNumbers(steps, order));
  return sources.length ? `a value from ${listed(sources)}` : "a computed value";
}

/** Text with each reference put into words. @param {string} text @param {Order} order */
export const plainText = (text, order) => visible(text.replace(reference, (_, expression) => `‹${meaning(expression, order)}›`));

/** Any value on one line, without JSON's punctuation. @param {Json} value @returns {string} */
function flat(value) {
  if (Array.isArray(value)) return listed(value.map(flat));
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (!isComposite(value)) return textOf(value);
  if ("from" in value && "to" in value) return `${flat(value.from)} → ${flat(value.to)}`;
  return Object.entries(value)
    .map(([key, each]) => `${key}: ${flat(each)}`)
    .join(", ");
}

/** A written value, with its literal parts and its references told apart. @param {Json} value @param {Order} order */
export function valueWords(value, order) {
  const parts = flat(value).split(reference).slice(0, 12);
  return parts.map((part, i) =>
    i % 2 ? h("span.reference", meaning(part, order)) : part && h("span.literal", visible(clip(part, 240))),
  );
}

/** What a call does. @param {string} tool @param {Record<string, Json> | undefined} args @param {Order} order @returns {Child} */
export function callPhrase(tool, args = {}, order = []) {
  if (!Object.hasOwn(phrases, tool)) {
    const given = Object.entries(args).map(([name, value], i) => [
      i ? ", " : " with ",
      `${name.replaceAll("_", " ")} `,
      valueWords(value, order),
    ]);
    return [toolName(tool), given];
  }
  const has = (/** @type {string} */ name) => args[name] != null && flat(args[name]) !== "";
  const pattern = phrases[tool][1].replace(/\[(.*?\{(\w+)\}.*?)\]/g, (_, part, name) => (has(name) ? part : ""));
  return pattern.split(/\{(\w+)\}/).map((part, i) => (i % 2 ? valueWords(args[part] ?? "…", order) : part));
}

/** @param {string} tool @param {Record<string, Json>} [args] */
export const callWords = (tool, args) => h("span", callPhrase(tool, args)).textContent;

/** @param {{title?: string, tool: string}} step @param {Order} order */
export const stepTitle = (step, order) => (step.title ? plainText(step.title, order) : toolName(step.tool));

/** The sources that a condition looks at. @param {Json} condition @param {Order} order */
export const conditionWords = (condition, order) => ["Only if a check on ", valueWords(condition, order), " holds"];
