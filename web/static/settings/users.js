// People, and the groups that rules and workspaces can name.

import { patch, post, url } from "../core/api.js";
import { badge, iconButton } from "../core/controls.js";
import { ask, awaitedDialog, dialog } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { count, listed, sentence } from "../core/format.js";
import { session } from "../core/session.js";
import { addButton, collection, deleteButton, empty, row, section } from "../screens/layout.js";
import { tokens } from "./access.js";
import { passwordButtons, profile, showSignInLink } from "./account.js";

/** @import {FieldSpec} from "../core/form.js" */

/** @type {FieldSpec} */
export const nameField = { name: "name", label: "Name", required: true };

/** @param {string[] | null} [value] @returns {FieldSpec} */
export const membersField = (value) => ({
  name: "members",
  label: "Members",
  type: "lines",
  value,
  hint: "One on each line: a user’s name, or group:NAME.",
});

/** A button that changes the members of a group or a workspace. @param {{name: string, members: string[] | null}} owner @param {string} address @param {() => unknown} after */
export const membersButton = ({ name, members }, address, after) =>
  iconButton("edit", `Edit ${name}`, () =>
    ask(`Members of ${name}`, [membersField(members)], "Save", (values) => patch(address, values).then(after)),
  );

/** @type {View} */
export default async function people() {
  return Promise.all([users(), groups()]);
}

/** @param {Partial<User>} user @returns {FieldSpec[]} */
const userFields = ({ role = "member", max_running, daily_tokens }) => [
  {
    name: "role",
    label: "Role",
    value: role,
    options: [
      ["member", "Member: runs tasks"],
      ["admin", "Admin: also manages Errand"],
      ["viewer", "Viewer: uses no tools"],
    ],
  },
  { name: "max_running", label: "Most tasks at once", type: "number", value: max_running || "", placeholder: "No limit" },
  { name: "daily_tokens", label: "Most model tokens a day", type: "number", value: daily_tokens || "", placeholder: "No limit" },
];

async function users() {
  /** @param {User} user */
  function userRow(user) {
    const { name, role, has_password, max_running, daily_tokens } = user;
    const address = url`/api/users/${name}`;
    /** @type {import("./account.js").Change} */
    const change = (values) => patch(address, values).finally(list.refresh);
    const account = () =>
      dialog(`Account of ${name}`, () => [h("div.actions", passwordButtons(user, change)), profile(user, change)]);
    return row(
      [name, badge(sentence(role), role === "admin" ? "change" : undefined)],
      [
        has_password ? "Has a password" : "Signs in by link",
        max_running && `${count(max_running, "task")} at once`,
        daily_tokens && `${count(daily_tokens, "token")} a day`,
      ],
      [
        name !== session.me.name && iconButton("sliders", `Profile and password of ${name}`, account),
        iconButton("out", `Sign-in link for ${name}`, () => showSignInLink(name)),
        iconButton("key", `Tokens of ${name}`, () => awaitedDialog(name, tokens(name))),
        iconButton("edit", `Edit ${name}`, () => ask(`Edit ${name}`, userFields(user), "Save", change)),
        name !== session.me.name &&
          deleteButton(
            name,
            "Their tasks, memory, calendar and connections are erased. Their files stay on disk.",
            address,
            list.refresh,
          ),
      ],
    );
  }
  /** @type {Collection} */
  const list = collection(
    () => "/api/users",
    userRow,
    () => null,
  );
  async function add() {
    let added = "";
    await ask("Add a user", [nameField, ...userFields({})], "Add", async (values) => {
      added = (await post("/api/users", values)).name;
      list.refresh();
    });
    if (added) await showSignInLink(added);
  }
  await list.load();
  return section("Users", "Each has a workspace, tasks and memory of their own.", addButton("Add a user", add), list.node);
}

async function groups() {
  /** @param {{name: string, members: string[] | null}} group */
  function groupRow(group) {
    const address = url`/api/groups/${group.name}`;
    const erase = deleteButton(group.name, "Its members lose what they had through it.", address, list.refresh);
    return row(group.name, [listed(group.members ?? []) || "No members"], [membersButton(group, address, list.refresh), erase]);
  }
  /** @type {Collection} */
  const list = collection(
    () => "/api/groups",
    groupRow,
    () => empty("list", "No groups", "Add one to give several people the same rules or workspace."),
  );
  const add = () =>
    ask("Add a group", [nameField, membersField()], "Add", (values) => post("/api/groups", values).then(list.refresh));
  await list.load();
  return section(
    "Groups",
    "A rule or a workspace can name a group in place of each person.",
    addButton("Add a group", add),
    list.node,
  );
}
