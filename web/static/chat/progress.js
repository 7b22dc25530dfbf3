// One line on how a task stands, with Cancel.

import { button } from "../core/controls.js";
import { h, refill } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { stepTitle } from "../plan/words.js";

/** @type {Record<string, string>} */
export const statusWords = {
  queued: "Queued",
  planning: "Thinking",
  pending: "Not started",
  waiting: "Waiting for you",
  running: "Running",
  succeeded: "Done",
  failed: "Failed",
  skipped: "Skipped",
  cancelled: "Cancelled",
};

/** @param {Task} task */
export function progressWords(task) {
  const steps = task.steps.filter((step) => !step.replaced);
  const at = steps.findIndex((step) => step.status === "running");
  if (task.status === "running" && at >= 0) return `Step ${at + 1} of ${steps.length}: ${stepTitle(steps[at], steps)}`;
  if (task.status === "queued" && task.blocked_by?.length) return "Queued behind another task";
  return statusWords[task.status];
}

/** @param {import("./live.js").LiveTask} live */
export function progressLine(live) {
  const words = h("span.words");
  const node = h(
    "div.progress",
    h("span.pulse"),
    words,
    button([icon("stop"), "Cancel"], () => live.cancel(), ".small"),
  );
  const update = () => {
    const text = progressWords(live.task);
    node.dataset.status = live.task.status;
    refill(words, text, () => text);
    return node;
  };
  return { update };
}
