// What lies one click into a step: its result, and exactly what it was given.

import { get, url } from "../core/api.js";
import { downloadLink, fold } from "../core/controls.js";
import { h } from "../core/dom.js";
import { markdown } from "../core/markdown.js";
import { isComposite, valueView } from "../core/value.js";

/** @param {Task} task @param {Step} step @param {PlanStep} written @returns {Child | Promise<Child>} */
export function stepDetails(task, step, written) {
  const { id, title, args, ...options } = written;
  const exact = () => [args && valueView(args), valueView({ ...options, id })];
  if (step.status !== "succeeded") return [h("h4", "Exact arguments"), exact()];
  const address = url`/api/tasks/${task.id}/steps/${id}/output`;
  return get(address).then(async (output) => [
    h("div.spread", h("h4", "Result"), downloadLink("Download the whole result", address, `${id}.json`)),
    step.tool === "think" && output?.text && output.value === undefined
      ? await markdown(task.id, output.text)
      : valueView(withoutBlanks(output)),
    fold("Exact arguments", exact),
  ]);
}

/** @param {Json} output */
function withoutBlanks(output) {
  if (!isComposite(output) || Array.isArray(output)) return output;
  return Object.fromEntries(Object.entries(output).filter(([, value]) => value !== "" && value !== null));
}
