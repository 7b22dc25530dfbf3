// Saved plans, which run on a schedule or on request.

import { started } from "../chat/start.js";
import { get, patch, post, url } from "../core/api.js";
import { badge, button, fold, iconButton, toast } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { clip, count, sentence, when } from "../core/format.js";
import { icon } from "../core/icons.js";
import { workspaceOptions } from "../core/session.js";
import { onTasksChanged } from "../core/stream.js";
import { callPhrase, stepTitle } from "../plan/words.js";
import { argumentFields } from "./arguments.js";
import { taskRow } from "./backlog.js";
import { editPlan } from "./editor.js";
import { collection, deleteButton, empty, row, screen } from "./layout.js";
import { scheduleField } from "./schedule.js";

/** @type {View} */
export default async function routines(_, signal) {
  const none = () =>
    empty(
      "repeat",
      "No routines yet",
      "When a task has worked, choose “Save as routine” below it. Or ask for something “every Monday at nine”.",
    );
  /** @type {Collection} */
  const list = collection(
    () => "/api/routines",
    (/** @type {Routine} */ routine) => routineRow(routine, list.refresh),
    none,
  );
  onTasksChanged(signal, list.refresh);
  await list.load();
  return screen("Routines", "Plans that you have approved once, and that run again exactly as they are.", null, list.node);
}

/** @param {Task} task */
export function saveRoutine({ goal, plan, inputs, workspace }) {
  const name = { name: "name", label: "Name", value: clip(plan?.summary || goal, 78), required: true };
  const save = (/** @type {Json} */ values) =>
    post("/api/routines", { ...values, plan, inputs, workspace }).then(() => toast("Saved in Routines"));
  return ask(
    "Save as routine",
    [name, scheduleField()],
    "Save",
    save,
    "It will run these same steps, without asking for approval again.",
  );
}

/** @param {Routine} routine @param {() => unknown} refresh */
function routineRow(routine, refresh) {
  const { id, name, plan, schedule, schedule_words, timezone, next_run, paused, failures, last_error } = routine;
  const address = url`/api/routines/${id}`;
  const change = (/** @type {Json} */ values) => patch(address, values).then(refresh);
  const edit = async () =>
    ask(
      "Edit routine",
      [
        { name: "name", label: "Name", value: name, required: true },
        scheduleField(schedule),
        { name: "timezone", label: "Time zone", value: timezone, suggestions: Intl.supportedValuesOf("timeZone") },
        { name: "workspace", label: "Workspace", value: routine.workspace, options: await workspaceOptions() },
      ],
      "Save",
      change,
    );
  const editInputs = () => ask("Change the inputs", inputFields(routine), "Save", (inputs) => change({ inputs }));
  const details = async () => {
    const runs = (await get(url`/api/tasks?routine=${id}&limit=5`)).items;
    return [
      h(
        "ol.outline",
        plan.steps.map((step) =>
          h("li", h("strong", stepTitle(step, plan.steps)), h("p.muted", callPhrase(step.tool, step.args, plan.steps))),
        ),
      ),
      h(
        "div.actions",
        button("Edit the steps", () => editPlan(plan, (edited) => change({ plan: edited }), "Save and approve"), ".small"),
        plan.inputs && button("Change the inputs", editInputs, ".small"),
      ),
      runs.length && [h("h2.eyebrow", "Latest runs"), h("ul.rows", runs.map(taskRow))],
    ];
  };
  return row(
    [name, paused && badge("Paused", "warn"), failures && badge(`Failed ${count(failures, "time")}`, "bad")],
    [
      sentence(schedule_words || "only when you start it"),
      paused ? sentence(paused) : next_run && `Next: ${when(next_run)}`,
      failures && sentence(last_error ?? ""),
    ],
    [
      button([icon("play"), "Run"], () => run(routine), ".small"),
      (schedule || paused) &&
        iconButton(paused ? "repeat" : "pause", `${paused ? "Resume" : "Pause"} ${name}`, () => change({ paused: !paused })),
      iconButton("edit", `Edit ${name}`, edit),
      deleteButton(name, "It will not run again. Its past runs stay in Tasks.", address, refresh),
    ],
    fold(`${count(plan.steps.length, "step")} and latest runs`, details),
  );
}

/** Starts a routine, after asking for its inputs if it has any. @param {Routine} routine */
function run(routine) {
  const { id, name, plan } = routine;
  const start = (/** @type {Json} */ given) => post(url`/api/routines/${id}/run`, { inputs: given }).then(started);
  return plan.inputs ? ask(name, inputFields(routine), "Run", start) : start({});
}

/** @param {Routine} routine */
function inputFields({ plan: { inputs: declared = {} }, inputs }) {
  const properties = Object.fromEntries(Object.entries(declared).map(([key, input]) => [key, { type: "string", ...input }]));
  const required = Object.keys(properties).filter((key) => properties[key].default === undefined);
  return argumentFields({ properties, required }, inputs ?? {});
}
