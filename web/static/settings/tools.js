// The tools that plans can use, and the state of what they depend on.

import { get } from "../core/api.js";
import { badge, fold } from "../core/controls.js";
import { h } from "../core/dom.js";
import { label, sentence } from "../core/format.js";
import { getTools } from "../core/session.js";
import { toolName } from "../plan/words.js";
import { row, section } from "../screens/layout.js";

/** @type {Record<Effect, [string, string?]>} */
const effects = {
  pure: ["Only computes"],
  read: ["Only reads"],
  idempotent: ["Makes changes", "warn"],
  once: ["May act only once", "warn"],
};

/** @type {View} */
export default async function tools() {
  const [all, { version, checks }] = await Promise.all([getTools(), get("/api/status")]);
  /** @param {{name: string, ok: boolean, detail: string}} check */
  const checkRow = ({ name, ok, detail }) =>
    row(label(name), [sentence(detail)], ok ? badge("Working", "good") : badge("Not working", "bad"));
  return [
    section("Health", `What this server, version ${version}, depends on.`, null, h("ul.rows", checks.map(checkRow))),
    section(
      "Tools",
      "Rules decide who may use each. For more, start Errand with --mcp-config.",
      null,
      h("ul.rows", all.map(toolRow)),
    ),
  ];
}

/** @param {Tool} tool */
function toolRow({ name, description, effect, unavailable }) {
  return row(
    [toolName(name), h("span.exact.muted", name)],
    [unavailable && sentence(unavailable)],
    unavailable ? badge("Unavailable", "bad") : badge(...effects[effect]),
    fold("What the model is told", () => h("p", description)),
  );
}
