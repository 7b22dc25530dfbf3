// How a revision differs from the steps that it replaces.

import { h } from "../core/dom.js";
import { label } from "../core/format.js";
import { textOf } from "../core/value.js";
import { callPhrase, stepTitle, valueWords } from "./words.js";

/** @typedef {{kind: "New" | "Changed" | "Moved", was?: PlanStep}} Change */

/** @param {PlanStep} step */
const content = ({ id, title, ...rest }) => JSON.stringify(rest);

/** @param {PlanStep[] | undefined} before @param {PlanStep[]} after @param {Step[]} order */
export function difference(before = [], after, order) {
  const revised = after.length > 0 && (before.length > 0 || order.some((step) => step.kept));
  const unmatched = new Set(before);
  /** @type {Map<string, Change>} */
  const changes = new Map();
  /** @type {Map<PlanStep, PlanStep>} */
  const origins = new Map();
  /** Pairs steps off with old ones, and returns those that are left. @param {PlanStep[]} steps @param {(step: PlanStep) => string} key */
  const pair = (steps, key) => {
    const candidates = Map.groupBy(unmatched, key);
    return steps.filter((step) => {
      const was = candidates.get(key(step))?.shift();
      if (!was) return true;
      unmatched.delete(was);
      origins.set(step, was);
      if (content(was) !== content(step)) changes.set(step.id, { kind: "Changed", was });
      return false;
    });
  };
  if (revised) for (const step of pair(pair(after, content), (each) => each.id)) changes.set(step.id, { kind: "New" });
  const oldOrder = before.filter((step) => !unmatched.has(step));
  after
    .filter((step) => origins.has(step))
    .forEach((step, i) => {
      if (origins.get(step) !== oldOrder[i] && !changes.has(step.id)) changes.set(step.id, { kind: "Moved" });
    });

  /** @param {PlanStep} step */
  const struck = (step) => h("li", h("del", h("strong", stepTitle(step, order)), " ", callPhrase(step.tool, step.args, order)));
  return {
    revised,
    of: (/** @type {Step} */ step) => changes.get(step.id),
    dropped: () => unmatched.size > 0 && h("div.dropped", h("h4", "No longer in the plan"), h("ul", [...unmatched].map(struck))),
  };
}

/** A line for each argument or option that differs. @param {PlanStep} was @param {PlanStep} now @param {Step[]} order */
export function changedFields(was, now, order) {
  /** @param {PlanStep} step @returns {Record<string, Json>} */
  const fields = ({ id, title, args, ...options }) => ({ ...options, ...args });
  const [old, next] = [fields(was), fields(now)];
  const words = (/** @type {Json} */ value) => (value === undefined ? "not set" : valueWords(value, order));
  return Object.keys({ ...old, ...next })
    .filter((name) => textOf(old[name]) !== textOf(next[name]))
    .map((name) => h("span.phrase", `${label(name)} was `, h("del", words(old[name])), ", now ", words(next[name])));
}
