// The card of a decision that comes up on the way: what happened, and what each choice does.

import { button, fold } from "../core/controls.js";
import { el, h } from "../core/dom.js";
import { form } from "../core/form.js";
import { sentence } from "../core/format.js";
import { valueView, visible } from "../core/value.js";
import { stepTitle, toolName } from "../plan/words.js";

/** @type {Record<string, {heading: string, intro?: string, choices: Record<string, [string, string]>}>} */
const kinds = {
  permission: {
    heading: "Needs your permission",
    choices: {
      allow: ["Allow once", "Runs this one call, exactly as shown."],
      allow_step: ["Allow for this step", "Also runs the step’s remaining calls without asking."],
      always: ["Always allow", "Stops asking about this exact target. You can take that back in Settings."],
      deny: ["Deny", "The call does not run, and counts as failed."],
    },
  },
  failure: {
    heading: "A step failed",
    choices: {
      retry: ["Try again", "Runs the same call once more."],
      skip: ["Skip it", "Carries on without it, and without the steps that need its result."],
      replan: ["Find another way", "Asks the model for a revised plan."],
      fail: ["Give up", "Ends the task. What is done stays done."],
    },
  },
  unknown: {
    heading: "Did this happen?",
    intro: "This step began, but Errand never learned how it ended. It is not safe to repeat unasked, so please check.",
    choices: {
      done: ["It happened", "Counts it as done, with no result, and carries on."],
      retry: ["Run it again", "If it did happen, it will have happened twice."],
      fail: ["Give up", "Ends the task without running it again."],
    },
  },
  question: { heading: "A question for you", choices: {} },
};

/** @param {Decision["kind"]} kind */
export const decisionHeading = (kind) => (kind === "plan" ? "Needs your approval" : kinds[kind].heading);

/** @param {import("./live.js").LiveTask} live @param {Decision} decision */
export function decisionCard(live, decision) {
  const { kind, tool, args, error, item } = decision;
  const { heading, intro, choices } = kinds[kind];
  const steps = live.task.steps;
  const step = steps.find((each) => each.id === decision.step);
  const subject = step ? stepTitle(step, steps) : tool && kind !== "question" && toolName(tool);

  /** @param {string} choice @param {number} i */
  const option = (choice, i) => {
    const [words, effect] = choices[choice];
    // Nothing nudges the reader towards a guess about what happened.
    return h(
      "li",
      button(words, () => live.decide(decision, choice), i === 0 && kind !== "unknown" ? ".primary" : ""),
      h("span.muted", effect),
    );
  };
  const reply = { name: "text", label: "Your answer", required: true };
  return el(
    "section.card.decision",
    { "data-kind": kind },
    h("h3.eyebrow", heading),
    subject && h("p.headline", subject, item && ` (item ${item})`),
    decision.question && el("p.question", { dir: "auto" }, decision.question),
    intro && h("p", intro),
    decision.stops?.map((stop) => h("p", visible(sentence(stop.message)))),
    error && h("p.notice.bad", sentence(error)),
    args && kind === "permission" && h("div.inset", h("p.hint", toolName(tool ?? "")), valueView(args)),
    args && kind !== "permission" && kind !== "question" && fold("Exact arguments", () => valueView(args)),
    kind === "question"
      ? form([reply], "Answer", ({ text }) => live.decide(decision, "answer", { text }))
      : h("ul.choices", decision.choices.map(option)),
  );
}
