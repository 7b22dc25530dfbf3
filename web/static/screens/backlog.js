// All of the user's tasks, and work that is queued for later.

import { ended } from "../chat/live.js";
import { statusWords } from "../chat/progress.js";
import { get, patch, post, url } from "../core/api.js";
import { badge, iconButton } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { el, h } from "../core/dom.js";
import { clip, count, when } from "../core/format.js";
import { workspaceOptions } from "../core/session.js";
import { onTasksChanged } from "../core/stream.js";
import { addButton, collection, empty, noMatch, picker, row, screen, searchBox } from "./layout.js";

const statuses = ["queued", "planning", "waiting", "running", "succeeded", "failed", "cancelled"];
const usualPriority = 3;

/** @param {number} value @returns {import("../core/form.js").FieldSpec} */
function priorityField(value) {
  /** @type {Record<number, string>} */
  const notes = { 1: " (first)", [usualPriority]: " (usual)", 9: " (last)" };
  return {
    name: "priority",
    label: "Priority",
    value,
    options: Array.from({ length: 9 }, (_, i) => [i + 1, `${i + 1}${notes[i + 1] ?? ""}`]),
  };
}

/** @type {View} */
export default async function backlog(_, signal) {
  const search = searchBox("Search tasks", () => list.refresh());
  const status = picker(
    "Status",
    [["", "Any status"], ...statuses.map((each) => /** @type {[string, string]} */ ([each, statusWords[each]]))],
    () => list.refresh(),
  );
  const none = () =>
    search.value || status.value
      ? noMatch()
      : empty("list", "No tasks yet", "Start a chat, or add a task here to run it in the background.");
  /** @type {Collection} */
  const list = collection(
    () => url`/api/tasks?limit=100&q=${search.value.trim()}` + (status.value && url`&status=${status.value}`),
    taskRow,
    none,
  );
  onTasksChanged(signal, list.refresh);
  await list.load();
  return screen(
    "Tasks",
    "Everything that you have asked for, newest first.",
    addButton("Add a task", addTask),
    h("div.filters", search, status),
    list.node,
  );
}

/** @param {Task} task */
export const taskTitle = (task) => clip(task.goal || task.plan?.summary || "A supplied plan", 140);

/** @param {Task} task */
export function taskRow(task) {
  const { id, status, priority, blocked_by, routine, claimable, agent } = task;
  const [title, address] = [taskTitle(task), url`/api/tasks/${id}`];
  const reorder = () => ask("Change the priority", [priorityField(priority)], "Save", (values) => patch(address, values));
  return row(
    el("a.cover", { href: url`#/tasks/${id}`, dir: "auto" }, title),
    [
      when(task.created),
      priority !== usualPriority && `Priority ${priority}`,
      status === "queued" && blocked_by?.length && `After ${count(blocked_by.length, "other task")}`,
      routine && "From a routine",
      claimable && (agent ? `Claimed by ${agent}` : "For an outside agent"),
    ],
    [
      status === "queued" && iconButton("edit", `Change the priority of ${title}`, reorder),
      !ended(task) && iconButton("close", `Cancel ${title}`, () => post(`${address}/cancel`)),
      badge(statusWords[status], status),
    ],
  );
}

async function addTask() {
  const [workspaces, recent] = await Promise.all([workspaceOptions(), get("/api/tasks?limit=100")]);
  const open = recent.items
    .filter((/** @type {Task} */ task) => !ended(task))
    .map((/** @type {Task} */ task) => [task.id, taskTitle(task)]);
  await ask(
    "Add a task",
    [
      { name: "goal", label: "What needs doing?", type: "textarea", required: true },
      priorityField(usualPriority),
      {
        name: "after",
        label: "Start",
        options: [["", "Now"], ...open.map((/** @type {string[]} */ [id, title]) => [id, `After: ${title}`])],
      },
      { name: "workspace", label: "Workspace", options: workspaces },
      { name: "claimable", label: "Leave it for an outside agent to claim", type: "checkbox" },
    ],
    "Add",
    ({ after, ...values }) => post("/api/tasks", { ...values, blocked_by: after ? [after] : undefined }),
  );
}
