// What an ended task left behind, and what can be done with it.

import { fileURL, get, post, url } from "../core/api.js";
import { badge, button, copyButton, downloadLink, fold, pre } from "../core/controls.js";
import { el, h } from "../core/dom.js";
import { count, sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { inPages, isImage, visible } from "../core/value.js";
import { started } from "./start.js";

/** @param {Task} task */
export function outcome(task) {
  const { status, error, reason, files = [], steps } = task;
  const unsure = steps.some((step) => step.may_have_happened);
  return [
    status === "failed" && h("p.notice.bad", h("strong", "This failed. "), sentence(error ?? "")),
    status === "cancelled" && h("p.notice", h("strong", "Cancelled. "), sentence(reason ?? "")),
    task.notes?.map((note) => h("p.notice", sentence(note))),
    files.length && changedFiles(task, files),
    h("div.afterwards", actions(task), h("span.hint", facts(task, unsure).filter(Boolean).join(" · "))),
  ];
}

/** @param {Task} task @param {boolean} unsure */
function facts({ changed, usage }, unsure) {
  const tokens = usage.input_tokens + usage.output_tokens;
  return [unsure ? "A step may have taken effect" : !changed && "Nothing was changed", tokens && count(tokens, "token")];
}

/** @param {Task} task */
function actions(task) {
  const { id, goal, plan, inputs, conversation, workspace, attachments, answer } = task;
  const ran = task.steps.some((step) => step.attempts || step.items?.done);
  // A plan that failed would fail again, so the planner gets another go if it made that plan.
  const replan = task.status === "failed" && task.usage.input_tokens > 0 && goal;
  // Never approved in advance: the plan may be one that the user rejected.
  const again = { goal, approve: false, plan: replan ? undefined : plan, inputs, conversation, workspace, attachments };
  const save = async () => (await import("../screens/routines.js")).saveRoutine(task);
  return [
    answer && copyButton("Copy answer", () => answer),
    task.changed && button([icon("undo"), "Undo"], () => post(url`/api/tasks/${id}/undo`).then(started), ".quiet.small"),
    !task.undoes &&
      button(
        [icon("play"), ran && !replan ? "Run again" : "Try again"],
        () => post("/api/tasks", again).then(started),
        ".quiet.small",
      ),
    ran &&
      task.status === "succeeded" &&
      !task.undoes &&
      !task.routine &&
      button([icon("repeat"), "Save as routine"], save, ".quiet.small"),
  ];
}

/** @param {Task} task @param {NonNullable<Task["files"]>} files */
function changedFiles({ id, workspace }, files) {
  /** @param {(typeof files)[number]} file */
  const row = ({ path, change }) => {
    const address = fileURL(workspace, path);
    const present = change !== "deleted";
    const difference = async () => diffView((await get(url`/api/tasks/${id}/diff?path=${path}`)).diff);
    const hide = (/** @type {{target: Element}} */ { target }) => target.remove();
    return h(
      "li",
      fold(
        [h("span.exact", visible(path)), badge(sentence(change), change === "created" ? "good" : present ? "warn" : "bad")],
        difference,
      ),
      present && downloadLink(`Download ${path}`, address),
      present && isImage(path) && el("img", { src: address, alt: path, loading: "lazy", onerror: hide }),
    );
  };
  return h(
    "div.files",
    h("h3", `${count(files.length, "file")} changed`),
    inPages(h("ul"), files.length, 12, (from, to) => files.slice(from, to).map(row)),
  );
}

/** @param {string} diff */
function diffView(diff) {
  const lines = diff
    .replace(/^--- .*\n\+\+\+ .*\n/m, "")
    .replace(/\n$/, "")
    .split("\n");
  /** @param {string} line */
  const row = (line) =>
    h(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : /^[@\\]/.test(line) ? "span.muted" : "span", visible(line));
  return h(
    "div.diff",
    inPages(pre(), lines.length, 400, (from, to) => lines.slice(from, to).map(row)),
  );
}
