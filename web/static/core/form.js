// Forms, with each error beside its field.

import { Problem } from "./api.js";
import { failure, messageOf } from "./controls.js";
import { el, fill, h } from "./dom.js";
import { sentence } from "./format.js";

/**
 * @typedef {object} FieldSpec
 * @property {string} name
 * @property {string} label
 * @property {string} [type] an input's type, "textarea", or "lines" for a list with an item on each line
 * @property {Json} [value]
 * @property {[Json, string][]} [options] values and their labels, to choose one
 * @property {string[]} [suggestions]
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {string} [autocomplete]
 * @property {boolean} [required]
 * @property {boolean} [disabled]
 */

/** @typedef {ReturnType<typeof field>} Field */

let fields = 0;

/** @param {FieldSpec} spec */
export function field(spec) {
  const { name, type = "text", value, options, suggestions, required, disabled, placeholder, autocomplete = "off" } = spec;
  const id = `field-${++fields}`;
  const shared = { id, name, required, disabled, "aria-describedby": `${id}-notes` };
  const typed = { ...shared, placeholder, autocomplete, autocapitalize: "off", spellcheck: "false" };
  const text = type === "lines" ? (value ?? []).join("\n") : String(value ?? "");
  const input = options
    ? el(
        "select",
        shared,
        options.map(([each, words]) => el("option", { value: String(each), selected: each === value }, words)),
      )
    : type === "textarea" || type === "lines"
      ? el("textarea", { ...typed, rows: Math.min(text.split("\n").length, 10) }, text)
      : type === "checkbox"
        ? el("input", { ...shared, type, checked: Boolean(value) })
        : el("input", { ...typed, type, value: text, list: suggestions && `${id}-list` });
  const error = h("p.error");
  const node = el(
    "div.field",
    { "data-type": type },
    el("label", { for: id }, spec.label),
    input,
    suggestions &&
      el(
        "datalist",
        { id: `${id}-list` },
        suggestions.map((each) => el("option", { value: each })),
      ),
    el("div.notes", { id: `${id}-notes` }, error, spec.hint && h("p.hint", spec.hint)),
  );
  /** Shows what is wrong with the value, or with "" that nothing is. @param {string} message */
  function fail(message) {
    error.textContent = sentence(message);
    input.ariaInvalid = message ? "true" : null;
  }
  input.addEventListener("input", () => fail(""));
  return {
    fail,
    name,
    node,
    input,
    /** @returns {Json} */
    read() {
      if (input instanceof HTMLSelectElement) return options?.[input.selectedIndex]?.[0];
      if (input instanceof HTMLInputElement && type === "checkbox") return input.checked;
      if (type === "lines")
        return input.value
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean);
      if (type === "number") return Number(input.value);
      return type === "password" || type === "textarea" ? input.value : input.value.trim();
    },
  };
}

/** @param {{node: HTMLElement}[]} inputs */
export const nodes = (inputs) => inputs.map((each) => each.node);

/** @param {Field[]} inputs @returns {Record<string, Json>} */
export const valuesOf = (inputs) => Object.fromEntries(inputs.map((each) => [each.name, each.read()]));

/**
 * Gives content a submit button. What submit throws is shown, and nothing typed is lost.
 * @param {Child} content
 * @param {string} action the button's label
 * @param {() => unknown} submit
 * @param {Child} [others] more buttons
 */
export function submittable(content, action, submit, others) {
  const outcome = h("div");
  const button = el("button.button.primary", { type: "submit" }, action);
  const node = h("form.form", content, outcome, h("div.actions", button, others));
  node.addEventListener("input", () => fill(outcome));
  node.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    fill(outcome);
    try {
      await submit();
    } catch (error) {
      const invalid = /** @type {HTMLElement | null} */ (node.querySelector("[aria-invalid], [data-invalid]"));
      for (let fold = invalid?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
      if (invalid) invalid.focus();
      else fill(outcome, failure(messageOf(error)));
    }
    button.ariaDisabled = null;
  });
  return node;
}

/**
 * Runs work, and puts each fault of a refusal beside the field that it names.
 * @param {Field[]} inputs
 * @param {(values: Record<string, Json>) => unknown} work
 */
export async function withValues(inputs, work) {
  for (const each of inputs) each.fail("");
  try {
    await work(valuesOf(inputs));
  } catch (error) {
    for (const fault of error instanceof Problem ? error.faults : []) {
      inputs
        .find((each) => fault.location === `body.${each.name}` || (!fault.step && fault.field === each.name))
        ?.fail(fault.message);
    }
    throw error;
  }
}

/**
 * @param {(FieldSpec | Field)[]} specs
 * @param {string} action
 * @param {(values: Record<string, Json>) => unknown} submit
 * @param {Child} [others]
 */
export function form(specs, action, submit, others) {
  const inputs = specs.map((spec) => ("node" in spec ? spec : field(spec)));
  return submittable(nodes(inputs), action, () => withValues(inputs, submit), others);
}
