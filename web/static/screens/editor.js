// Editing a plan: its steps' order, and each step in a form made from its tool's schema.

import { Problem } from "../core/api.js";
import { announce, button, iconButton } from "../core/controls.js";
import { dialog } from "../core/dialog.js";
import { arrange, el, fill, h } from "../core/dom.js";
import { nodes, submittable, valuesOf } from "../core/form.js";
import { sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { getTools } from "../core/session.js";
import { callPhrase, stepTitle, toolName } from "../plan/words.js";
import { argumentField, argumentFields } from "./arguments.js";

/** @import {Field} from "../core/form.js" */

/** @type {Schema} what any step may have besides its arguments */
const stepOptions = {
  properties: {
    confirm: { title: "Ask me before it runs", type: "boolean" },
    on_error: { title: "If it fails", enum: ["ask", "skip", "fail", "replan"] },
    if: { title: "Only if", description: "A reference that is true or false." },
    for_each: { title: "For each of", description: "A list, or a reference to one." },
    max_items: { title: "Most items", type: "integer" },
    within: {
      title: "Only within",
      type: "array",
      items: { type: "string" },
      description: "Patterns that a computed path or host must match.",
    },
    timeout: { title: "Time limit", type: "string", description: "Such as 30s or 5m." },
    retries: { type: "integer" },
  },
};

/** @param {Plan} plan @param {(plan: Plan) => Promise<unknown>} save @param {string} [action] */
export async function editPlan(plan, save, action = "Review changes") {
  const tools = await getTools();
  const list = h("ol.editor");
  /** @param {PlanStep} step @returns {ReturnType<typeof stepEditor>} */
  const editorOf = (step) => stepEditor(step, tools.find((tool) => tool.name === step.tool)?.input_schema ?? {}, move);
  const editors = plan.steps.map(editorOf);
  const summary = argumentField("summary", { type: "string" }, plan.summary, false);
  const result = argumentField(
    "result",
    { title: "Answer", description: "What Errand says at the end." },
    plan.result ?? undefined,
    false,
  );

  function show() {
    arrange(list, nodes(editors));
    for (const each of editors) each.show(editors);
  }

  /** @param {string} id @param {number} by places down the list, or 0 to remove it */
  function move(id, by) {
    const at = editors.findIndex((each) => each.id === id);
    if (!editors[at + by]) return;
    const focused = document.activeElement;
    const moved = editors.splice(at, 1);
    if (by) editors.splice(at + by, 0, ...moved);
    show();
    if (focused instanceof HTMLElement) focused.focus();
    announce(by ? `Now step ${at + by + 1}` : "Step removed");
  }

  const usable = tools
    .filter((tool) => !tool.unavailable && !["restore", "tool_search"].includes(tool.name))
    .map((tool) => [tool.name, toolName(tool.name)]);
  const choices = usable.sort((a, b) => a[1].localeCompare(b[1])).map(([value, words]) => el("option", { value }, words));
  const kind = el(
    "select",
    { "aria-label": "Kind of step to add" },
    el("option", { value: "" }, "Choose a kind of step"),
    choices,
  );
  function add() {
    if (!kind.value) return kind.focus();
    let n = editors.length + 1;
    while ([...editors, ...plan.steps].some((each) => each.id === `step${n}`)) n++;
    const added = editorOf({ id: `step${n}`, tool: kind.value });
    editors.push(added);
    show();
    added.open();
    added.node.querySelector("textarea")?.focus();
  }

  async function submit() {
    for (const each of [summary, result, ...editors]) each.fail("");
    try {
      await save({ ...plan, ...valuesOf([summary, result]), steps: editors.map((each) => each.read()) });
    } catch (error) {
      for (const { step, field = "", message } of error instanceof Problem ? error.faults : []) {
        if (step) editors.find((each) => each.id === step)?.fail(message, field);
        else if (field.startsWith("result")) result.fail(message);
      }
      throw error;
    }
  }

  show();
  const content = [
    summary.node,
    el("div", { tabindex: -1 }, list),
    h("div.filters", kind, button([icon("plus"), "Add a step"], add)),
    result.node,
  ];
  return dialog(
    "Edit the plan",
    (close) => submittable(content, action, () => submit().then(close), button("Cancel", close)),
    ".wide",
  );
}

/** @param {PlanStep} step @param {Schema} schema @param {(id: string, by: number) => void} move */
function stepEditor(step, schema, move) {
  const { id, tool, title, args = {}, ...options } = step;
  const [head, body, fault] = [h("summary"), h("div.form"), el("p.error", { tabindex: -1 })];
  const fold = h("details", head, body);
  const name = stepTitle(step, []);
  const tools = [
    iconButton("up", `Move ${name} up`, () => move(id, -1)),
    iconButton("down", `Move ${name} down`, () => move(id, 1)),
    iconButton("trash", `Remove ${name}`, () => move(id, 0)),
  ];
  /** @type {{args: Field[], rest: Field[]} | undefined} made on opening, as a plan can have 2,000 steps */
  let fields;
  /** @type {{id: string}[]} */
  let steps = [];

  function open() {
    fold.open = true;
    if (fields) return fields;
    const naming = argumentField("title", { type: "string" }, title, false);
    const more = argumentFields(stepOptions, options);
    fields = { args: argumentFields(schema, args), rest: [naming, ...more] };
    const usual = fields.args.filter((each) => each.name in args || schema.required?.includes(each.name));
    const others = [...fields.args.filter((each) => !usual.includes(each)), ...more];
    const hint = h("p.hint", "Later steps use its result as ", h("code", `\${{ ${id} }}`));
    fill(
      body,
      nodes([naming, ...usual]),
      h("details.fold", h("summary", icon("right"), "More options"), h("div.pairs.fold-body", nodes(others))),
      hint,
    );
    return fields;
  }

  /** @returns {PlanStep} */
  const read = () => (fields ? { id, tool, args: valuesOf(fields.args), ...valuesOf(fields.rest) } : step);

  /** @param {{id: string}[]} order */
  function show(order) {
    steps = [...order];
    let now = step;
    try {
      now = read();
    } catch {} // the field says what is wrong
    const number = steps.findIndex((each) => each.id === id) + 1;
    fill(
      head,
      h("span.mark", number),
      h("strong", stepTitle(now, steps), icon("right")),
      h("span.phrase", callPhrase(tool, now.args, steps)),
    );
  }

  /** Shows a fault beside the field at a path such as args.moves[0], or with "" clears them all. @param {string} message */
  function fail(message, path = "") {
    const [first, second] = path.split(/[.[]/);
    if (!message) for (const each of [...(fields?.args ?? []), ...(fields?.rest ?? [])]) each.fail("");
    // A fault of the arguments as a whole often quotes the one that is meant.
    const meant = (/** @type {Field} */ each) =>
      second ? each.name === second : each.input.value && message.includes(`"${each.input.value}"`);
    const culprit = message && (first === "args" ? open().args.find(meant) : open().rest.find((each) => each.name === first));
    if (culprit) return culprit.fail(message);
    fault.textContent = sentence(message);
    fault.toggleAttribute("data-invalid", Boolean(message));
  }

  fold.addEventListener("toggle", () => fold.open && open());
  body.addEventListener("change", () => show(steps));
  return { id, node: h("li", fold, h("div.tools", tools), fault), open, read, show, fail };
}
