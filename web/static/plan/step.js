// One step of the plan card.

import { ended } from "../chat/live.js";
import { statusWords } from "../chat/progress.js";
import { awaited, badge, pre } from "../core/controls.js";
import { el, following, h, refill } from "../core/dom.js";
import { duration, sentence, ticking } from "../core/format.js";
import { icon } from "../core/icons.js";
import { textOf, visible } from "../core/value.js";
import { stepDetails } from "./details.js";
import { changedFields } from "./difference.js";
import { callPhrase, conditionWords, numberOf, plainText, stepNumbers, stepTitle, valueWords } from "./words.js";

/**
 * @typedef {object} Standing
 * @property {Step} step
 * @property {PlanStep} written
 * @property {Step[]} order
 * @property {Step[]} beside the steps of its stage
 * @property {import("./difference.js").Change} [change]
 * @property {boolean} proposed whether the plan waits for approval
 * @property {boolean} over whether the task has ended
 */

/** @type {Record<string, import("../core/icons.js").IconName>} */
const marks = { succeeded: "check", failed: "close", skipped: "skip", cancelled: "stop", waiting: "pause" };

/** @param {import("../chat/live.js").LiveTask} live @param {string} id */
export function stepRow(live, id) {
  const summary = h("summary");
  const body = h("div.inset");
  const fold = h("details", summary, body);
  const state = h("div.state");
  const output = h("div.log");
  const node = h("li.step", fold, state, output);
  /** @type {Standing} */
  let now;
  let logged = "";

  function showDetails() {
    if (!fold.open) return;
    if (now.step.status !== "succeeded") live.readJournal();
    refill(body, [now.written, now.step.status], () => awaited(stepDetails(live.task, now.step, now.written)));
    showLog();
  }
  fold.addEventListener("toggle", () => (fold.open ? showDetails() : showLog()));

  /** Live output shows while the step runs. After that the result takes its place, if there is one. */
  function showLog() {
    const { status } = now.step;
    const log =
      status === "running" || status === "waiting" || (fold.open && status !== "succeeded")
        ? live.journal.logs.get(id)
        : undefined;
    const text = log?.text ?? "";
    if (text === logged) return;
    logged = text;
    refill(output, [Boolean(text), log?.cut], () => text && [log?.cut && h("p.hint", "Only the latest output is shown."), pre()]);
    const box = output.querySelector("pre");
    if (box) following(box, () => box.replaceChildren(terminalText(text)));
  }

  /** @param {Standing} standing */
  function update(standing) {
    now = standing;
    const { step, order, beside, change, proposed, over } = standing;
    node.dataset.status = step.status;
    const key = [step, live.task.plan_hash, numberOf(id, order), beside.length, change?.kind, proposed, over];
    refill(summary, key, () => headline(standing));
    refill(state, key, () => condition(step));
    showDetails();
  }
  return { node, update, showLog };
}

/** Drops colour codes, and what a carriage return has written over. @param {string} text */
const terminalText = (text) =>
  text
    // biome-ignore lint/suspicious/noControlCharactersInRegex: escape codes are what it removes
    .replace(/\x1b\[[0-9;?]*[a-z]/gi, "")
    .replace(/(?<=^|\n)[^\n]*\r(?=[^\n])/g, "")
    .replace(/^\n/, "");

/** A command is what gets approved, so it is shown whole. @param {PlanStep} written */
const command = ({ tool, args }) => tool === "shell" && h("code.command", visible(textOf(args?.command)));

/** @param {Standing} standing */
function headline(standing) {
  const { step, written, order, change, proposed, over } = standing;
  const mark = marks[step.status];
  const writes = step.effect === "idempotent" || step.effect === "once";
  const ahead = !over && step.status === "pending";
  return [
    h("span.mark", mark ? [icon(mark), h("span.unseen", numberOf(step.id, order))] : numberOf(step.id, order)),
    h(
      "span.title",
      el("strong", { dir: "auto" }, stepTitle(step, order)),
      h("span.unseen", !proposed && ` ${statusWords[step.status]}. `),
      change && badge(change.kind, "change"),
      proposed && step.kept && badge("Already run"),
      ahead && writes && badge(step.irreversible ? "Cannot be undone" : "Makes a change", step.irreversible ? "bad" : "warn"),
    ),
    h(
      "span.time",
      step.started &&
        (step.ended
          ? duration(Date.parse(step.ended) - Date.parse(step.started))
          : step.status === "running" && ticking("since", step.started)),
      icon("right"),
    ),
    h("span.phrase", callPhrase(written.tool, written.args, order)),
    command(written),
    change?.was && changedFields(change.was, written, order),
    ahead &&
      h(
        "span.facts",
        facts(standing).map((fact) => fact && h("span", fact)),
      ),
  ];
}

/** How a step fits with the others. @param {Standing} standing @returns {Child[]} */
function facts({ step, written, order, beside }) {
  const others = beside.length <= 6 && beside.filter((other) => other !== step).map((other) => other.id);
  return [
    written.for_each != null && [
      "For each of ",
      valueWords(written.for_each, order),
      written.max_items && `, at most ${written.max_items}`,
    ],
    written.if != null && conditionWords(written.if, order),
    step.after?.length && `Uses ${stepNumbers(step.after, order)}`,
    beside.length > 1 && `Runs alongside ${others ? stepNumbers(others, order) : `${beside.length - 1} other steps`}`,
    written.within?.length && ["Only within ", valueWords(written.within, order)],
    step.asks && plainText(sentence(step.asks), order),
    written.on_error === "skip" && "Skipped if it fails",
  ];
}

/** How far a step has got, and what is in its way. @param {Step} step */
function condition({ status, items, error, reason, retry_at, attempts, may_have_happened }) {
  const retrying = retry_at && !ended({ status });
  return [
    items?.total &&
      h(
        "p.items",
        status === "running" && el("progress", { max: items.total, value: items.done, "aria-label": "Items" }),
        `${items.done - items.failed} of ${items.total} done`,
        items.failed && `, ${items.failed} failed`,
      ),
    retrying && h("p.warn", `${sentence(error || "It failed")}. Trying again in `, ticking("until", retry_at), "."),
    !retrying && error && status === "failed" && h("p.bad", sentence(error)),
    reason && h("p", sentence(reason)),
    may_have_happened && h("p.warn", "It was cut short, and may have taken effect."),
    status === "succeeded" && attempts > 1 && !items && h("p", `Took ${attempts} attempts.`),
  ];
}
