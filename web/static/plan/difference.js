// How a revision differs from the steps that it replaces.

import { h } from "../core/dom.js";
import { callPhrase, stepTitle } from "./words.js";

/** @typedef {{kind: "New" | "Changed", was?: PlanStep}} Change */

/** @param {PlanStep} step */
const content = ({ id, title, ...rest }) => JSON.stringify(rest);

/** @param {PlanStep[] | undefined} before @param {PlanStep[]} after @param {Step[]} order */
export function difference(before = [], after, order) {
  const revised = after.length > 0 && (before.length > 0 || order.some((step) => step.kept));
  const unmatched = new Set(before);
  /** @type {Map<string, Change>} */
  const changes = new Map();
  /** Pairs steps off with old ones, and returns those that are left. @param {PlanStep[]} steps @param {(step: PlanStep) => string} key */
  const pair = (steps, key) => {
    const candidates = Map.groupBy(unmatched, key);
    return steps.filter((step) => {
      const was = candidates.get(key(step))?.shift();
      if (!was) return true;
      unmatched.delete(was);
      if (content(was) !== content(step)) changes.set(step.id, { kind: "Changed", was });
      return false;
    });
  };
  if (revised) for (const step of pair(pair(after, content), (each) => each.id)) changes.set(step.id, { kind: "New" });

  /** @param {PlanStep} step */
  const struck = (step) => h("li", h("del", h("strong", stepTitle(step, order)), " ", callPhrase(step.tool, step.args, order)));
  return {
    revised,
    of: (/** @type {Step} */ step) => changes.get(step.id),
    dropped: () => unmatched.size > 0 && h("div.dropped", h("h4", "No longer in the plan"), h("ul", [...unmatched].map(struck))),
  };
}
