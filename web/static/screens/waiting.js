// Every open decision, across conversations.

import { decisionHeading } from "../chat/decision.js";
import { url } from "../core/api.js";
import { badge } from "../core/controls.js";
import { el } from "../core/dom.js";
import { clip, count, sentence } from "../core/format.js";
import { onTasksChanged } from "../core/stream.js";
import { callWords, plainText, toolName } from "../plan/words.js";
import { collection, empty, row, screen } from "./layout.js";

/** @type {View} */
export default async function waiting(_, signal) {
  const none = () =>
    empty("inbox", "Nothing is waiting", "When a plan needs approval, or a task has a question, it is listed here.");
  const list = collection(() => "/api/decisions", decisionRow, none);
  onTasksChanged(signal, list.refresh);
  await list.load();
  return screen("Waiting for you", "These tasks go no further until you decide.", null, list.node);
}

/** @param {Decision} decision */
function decisionRow({ task, goal, kind, plan, question, error, tool, args }) {
  const about = plan
    ? [plainText(plan.summary ?? "", plan.steps), count(plan.steps.length, "step")]
    : [question ?? callWords(tool ?? "", args), error];
  return row(
    el(
      "a.cover",
      { href: url`#/tasks/${task}`, dir: "auto" },
      clip(goal || plan?.summary || (tool ? toolName(tool) : "A supplied plan"), 200),
    ),
    about.map((text) => text && clip(sentence(text), 200)),
    badge(decisionHeading(kind), "warn"),
  );
}
