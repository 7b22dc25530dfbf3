// Form fields made from a JSON schema.

import { parse } from "../core/api.js";
import { field } from "../core/form.js";
import { label, sentence } from "../core/format.js";
import { textOf } from "../core/value.js";

/** @import {Field} from "../core/form.js" */

/**
 * A field for each argument that the schema or the values name. An empty one reads as undefined.
 * @param {Schema} schema
 * @param {Record<string, Json>} values
 */
export function argumentFields({ properties = {}, required = [] }, values) {
  const names = new Set([...required, ...Object.keys(properties), ...Object.keys(values)]);
  return [...names].map((name) => argumentField(name, properties[name] ?? {}, values[name], required.includes(name)));
}

/** @param {string} name @param {Schema} schema @param {Json} value @param {boolean} required @returns {Field} */
export function argumentField(name, schema, value, required) {
  const spec = { name, label: schema.title ?? label(name), hint: schema.description && sentence(schema.description) };
  const types = [schema.type ?? (typeof value === "string" ? "string" : [])].flat();
  const choices = schema.enum ?? (types.includes("boolean") ? [true, false] : undefined);
  if (choices) {
    const all = new Set([...(required ? [] : [undefined]), ...choices, ...(value === undefined ? [] : [value])]);
    const words = (/** @type {Json} */ each) =>
      each === undefined ? "Not set" : each === true ? "Yes" : each === false ? "No" : textOf(each);
    return field({ ...spec, value, options: [...all].map((each) => [each, words(each)]) });
  }

  const oneLine = (/** @type {Json} */ each) => typeof each === "string" && /^\S([^\n\r]*\S)?$/.test(each);
  const lines = schema.items?.type === "string" && (value === undefined || (Array.isArray(value) && value.every(oneLine)));
  const text = types.includes("string") && (value === undefined || typeof value === "string");
  const made = lines
    ? field({ ...spec, type: "lines", value, placeholder: "One on each line" })
    : field({ ...spec, type: "textarea", value: textOf(value), placeholder: textOf(schema.default) });
  const shown = made.input.value;

  function read() {
    const typed = made.input.value;
    // A field changes line ends, and JSON the look of numbers. What was not touched must stay exactly as it was.
    if (typed === shown) return value;
    if (!typed) return required && text ? "" : undefined;
    if (lines || text) return made.read();
    try {
      return parse(typed);
    } catch (error) {
      if (!/^\s*[[{]/.test(typed)) return typed; // a reference, or a mistake that the server will name
      made.fail("This is not valid JSON. Check its quotes, commas and brackets.");
      throw error;
    }
  }
  return { ...made, read };
}
