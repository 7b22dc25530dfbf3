// Who may do what, and a way to try that out.

import { getPages, patch, post, url } from "../core/api.js";
import { badge, button, iconButton } from "../core/controls.js";
import { ask, dialog } from "../core/dialog.js";
import { el, fill, h } from "../core/dom.js";
import { form } from "../core/form.js";
import { sentence } from "../core/format.js";
import { getTools, session } from "../core/session.js";
import { addButton, collection, deleteButton, empty, row, section } from "../screens/layout.js";

/** @typedef {{id: string, subject: string, workspace: string, action: string, resource: string, effect: string}} Rule */

/** @param {string} kind @returns {Promise<string[]>} */
const namesOf = async (kind) => (await getPages(`/api/${kind}`)).items.map((each) => each.name);

/** @type {View} */
export default async function rules() {
  /** @param {Rule} rule */
  function ruleRow(rule) {
    const { id, subject, workspace, action, resource, effect } = rule;
    const address = url`/api/rules/${id}`;
    const what = action === "*" ? "Every tool" : action === "builtin" ? "Every built-in tool" : action;
    const where =
      workspace === "*" ? "In every workspace" : workspace === "default" ? "In their own workspace" : `In ${workspace}`;
    return row(
      [badge(sentence(effect), effect), what, resource !== "*" && [h("span.muted", "on"), h("span.exact", resource)]],
      [`For ${subject.replace(":", " ")}`, where, id],
      [
        iconButton("edit", `Edit rule ${id}`, () =>
          ruleForm("Edit rule", rule, (values) => patch(address, values).then(list.refresh)),
        ),
        deleteButton(`rule ${id}`, "This holds at once, for running tasks too.", address, list.refresh),
      ],
    );
  }
  /** @type {Collection} */
  const list = collection(
    () => "/api/rules",
    ruleRow,
    () => empty("warning", "With no rules, nothing is allowed", "Add one that allows “builtin” for role:admin."),
  );
  const add = () =>
    ruleForm("Add a rule", { effect: "ask", workspace: "*", resource: "*" }, (values) =>
      post("/api/rules", values).then(list.refresh),
    );
  await list.load();
  return section(
    "Rules",
    "The strictest rule that matches wins, and no match denies.",
    [button("Try a call", tryCall), addButton("Add a rule", add)],
    list.node,
  );
}

/** @param {string} title @param {Partial<Rule>} rule @param {(values: Record<string, Json>) => unknown} save */
async function ruleForm(title, rule, save) {
  const [users, groups, workspaces, tools] = await Promise.all(["users", "groups", "workspaces", "tools"].map(namesOf));
  const subjects = [
    "role:admin",
    "role:member",
    "role:viewer",
    ...users.map((name) => `user:${name}`),
    ...groups.map((name) => `group:${name}`),
  ];
  await ask(
    title,
    [
      {
        name: "effect",
        label: "Effect",
        value: rule.effect,
        options: [
          ["allow", "Allow"],
          ["ask", "Ask first"],
          ["deny", "Deny"],
        ],
      },
      {
        name: "subject",
        label: "For",
        value: rule.subject,
        required: true,
        suggestions: subjects,
        hint: "role:, user:, group: or token:, and a name.",
      },
      {
        name: "action",
        label: "Tool",
        value: rule.action,
        required: true,
        suggestions: ["builtin", ...tools],
        hint: "A name, or a pattern such as file_*.",
      },
      {
        name: "resource",
        label: "On",
        value: rule.resource,
        required: true,
        hint: "A path, host or name, or a pattern. * is anything.",
      },
      {
        name: "workspace",
        label: "In workspace",
        value: rule.workspace,
        required: true,
        suggestions: ["*", "default", ...workspaces],
      },
    ],
    "Save",
    save,
  );
}

async function tryCall() {
  const [users, tools] = await Promise.all([namesOf("users"), getTools()]);
  const verdict = el("div", { role: "status" });
  /** @param {Record<string, Json>} values */
  async function check(values) {
    fill(verdict);
    const { effect, reason } = await post("/api/rules/check", values);
    fill(verdict, h("p.notice", badge(sentence(effect), effect), " ", sentence(reason)));
  }
  /** @type {import("../core/form.js").FieldSpec[]} */
  const specs = [
    { name: "user", label: "User", value: session.me.name, options: users.map((name) => [name, name]) },
    { name: "action", label: "Tool", value: "file_write", options: tools.map(({ name }) => [name, name]) },
    { name: "resource", label: "On", value: ".", required: true, hint: "A path, host or name." },
    { name: "workspace", label: "In workspace", value: "default", required: true },
  ];
  await dialog("Try a call", () => [
    h("p.muted", "Shows what the rules would say. Nothing runs."),
    form(specs, "Check", check),
    verdict,
  ]);
}
