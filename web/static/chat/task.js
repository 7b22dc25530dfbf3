// One task: the request, and all that came of it.

import { fileURL } from "../core/api.js";
import { announce } from "../core/controls.js";
import { arrange, el, h, keyed, refill } from "../core/dom.js";
import { clip, when } from "../core/format.js";
import { icon } from "../core/icons.js";
import { planCard } from "../plan/card.js";
import { answer } from "./answer.js";
import { decisionCard } from "./decision.js";
import { ended, LiveTask } from "./live.js";
import { outcome } from "./outcome.js";
import { progressWords } from "./progress.js";
import { reasoning } from "./reasoning.js";

/**
 * @param {Task} first the task as last fetched
 * @param {AbortSignal} signal
 * @param {(show: () => void) => void} around wraps each update, to keep the scroll position for instance
 */
export function taskView(first, signal, around) {
  const live = new LiveTask(first, signal);
  const parts = [reasoning(live), planCard(live), decisions(live), answer(live)];
  const ending = h("div.outcome");
  const node = el(
    "article.task",
    { tabindex: -1 },
    request(first),
    parts.map((part) => part.node),
    ending,
  );
  let said = "";
  const show = () => {
    const { task } = live;
    node.hidden = live.gone;
    node.dataset.status = task.status;
    for (const part of parts) part.update();
    refill(ending, ended(task) && task.seq, () => ended(task) && outcome(task));
    const words = progressWords(task);
    if (words !== said && (said || !ended(task)))
      announce(ended(task) ? `${words}. ${task.error || clip(task.answer ?? "", 500)}` : words);
    said = words;
  };
  live.onChange = () => around(show);
  show();
  return { node, live };
}

/** @param {Task} task */
function request({ goal, plan, created, attachments, workspace }) {
  const files = attachments?.map((path) => el("a.chip", { href: fileURL(workspace, path), download: true }, icon("file"), path));
  return el(
    "div.request",
    { title: when(created) },
    h("h2.unseen", "You asked"),
    el("p", { dir: "auto" }, goal || plan?.summary || "Run this plan"),
    files?.length && h("div.chips", files),
  );
}

/** The cards of open decisions. A plan's is part of the plan card. @param {LiveTask} live */
function decisions(live) {
  const node = h("div.decisions");
  const cards = keyed(
    (/** @type {Decision} */ decision) => decision.id,
    (decision) => decisionCard(live, decision),
  );
  return { node, update: () => arrange(node, cards(live.task.decisions.filter((d) => d.kind !== "plan"))) };
}
