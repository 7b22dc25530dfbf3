// All of the user's tasks, and work that is queued for later.

import { ended } from "../chat/live.js";
import { statusWords } from "../chat/progress.js";
import { get, patch, post, url } from "../core/api.js";
import { badge, button, fold, iconButton } from "../core/controls.js";
import { dialog } from "../core/dialog.js";
import { el, h } from "../core/dom.js";
import { field, nodes, submittable, withValues } from "../core/form.js";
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
const taskTitle = (task) => clip(task.goal || task.plan?.summary || "A supplied plan", 140);

/** @param {Task} task */
export function taskRow(task) {
  const { id, status, priority, blocked_by, routine, claimable, agent } = task;
  const [title, address] = [taskTitle(task), url`/api/tasks/${id}`];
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
      status === "queued" && iconButton("edit", `Change the order of ${title}`, () => reorder(task)),
      !ended(task) && iconButton("close", `Cancel ${title}`, () => post(`${address}/cancel`)),
      badge(statusWords[status], status),
    ],
  );
}

/** The titles of recent tasks that can be waited for, by id. @param {string[]} [kept] ids to include even if they have ended */
async function awaitable(kept = []) {
  /** @type {Task[]} */
  const recent = (await get("/api/tasks?limit=100")).items;
  const titles = new Map(kept.map((id) => [id, `Task ${id}`]));
  for (const task of recent) if (!ended(task) || titles.has(task.id)) titles.set(task.id, taskTitle(task));
  return titles;
}

/** @param {Task} task */
async function reorder({ id, priority, blocked_by }) {
  const others = [...(await awaitable(blocked_by))].filter(([other]) => other !== id);
  const blockers = others.map(([name, label]) => field({ name, label, type: "checkbox", value: blocked_by?.includes(name) }));
  const rank = field(priorityField(priority));
  const content = [rank.node, blockers.length > 0 && h("fieldset", h("legend", "Start after"), h("div.form", nodes(blockers)))];
  /** @param {Record<string, Json>} values */
  const save = (values) =>
    patch(url`/api/tasks/${id}`, { ...values, blocked_by: blockers.filter((each) => each.read()).map((each) => each.name) });
  await dialog("Change the order", (close) =>
    submittable(content, "Save", () => withValues([rank], save).then(close), button("Cancel", close)),
  );
}

async function addTask() {
  const [workspaces, open] = await Promise.all([workspaceOptions(), awaitable()]);
  const main = [
    field({ name: "goal", label: "What needs doing?", type: "textarea", required: true }),
    field(priorityField(usualPriority)),
    field({
      name: "after",
      label: "Start",
      options: [["", "Now"], ...[...open].map(([id, title]) => /** @type {[string, string]} */ ([id, `After: ${title}`]))],
    }),
    field({ name: "workspace", label: "Workspace", options: workspaces }),
    field({ name: "claimable", label: "Leave it for an outside agent to claim", type: "checkbox" }),
  ];
  const budget = field({ name: "limits.tokens", label: "Most model tokens", type: "number", placeholder: "The server’s limit" });
  const more = [
    field({ name: "model", label: "Model", placeholder: "The usual one", hint: "Written as provider/name." }),
    budget,
    field({
      name: "limits.time",
      label: "Most time",
      placeholder: "The server’s limit",
      hint: "Such as 30s, 10m or 2h. A task can only lower the server’s limits.",
    }),
  ];
  /** @param {Record<string, Json>} values */
  const add = ({ after, "limits.tokens": tokens, "limits.time": time, ...values }) =>
    post("/api/tasks", {
      ...values,
      blocked_by: after ? [after] : undefined,
      // An empty number reads as 0, but a typed 0 must be refused, not taken for no limit.
      limits: { tokens: budget.input.value ? tokens : undefined, time: time || undefined },
    });
  const content = [nodes(main), fold("Model and limits", () => h("div.form", nodes(more)))];
  await dialog("Add a task", (close) =>
    submittable(content, "Add", () => withValues([...main, ...more], add).then(close), button("Cancel", close)),
  );
}
