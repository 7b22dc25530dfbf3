// What Errand remembers.

import { getPages, post, request, url } from "../core/api.js";
import { badge, fold, iconButton } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { count, when } from "../core/format.js";
import { session, workspaceOptions } from "../core/session.js";
import { onTasksChanged } from "../core/stream.js";
import { valueView, visible } from "../core/value.js";
import { argumentField } from "./arguments.js";
import { addButton, collection, deleteButton, empty, noMatch, picker, row, screen, searchBox } from "./layout.js";

/** @typedef {{key: string, scope: string, agent?: string, version: number, type?: string, value?: Json, author: string, time: string}} Memory */

/** @type {View} */
export default async function memory(_, signal) {
  const search = searchBox("Search memory", () => list.refresh());
  const workspace = picker("Workspace", await workspaceOptions(), () => list.refresh());
  const none = () =>
    search.value
      ? noMatch()
      : empty("bookmark", "Nothing is remembered yet", "Say “remember that I am vegetarian” in a chat, or add a memory here.");
  /** @type {Collection} */
  const list = collection(
    () => url`/api/memory?workspace=${workspace.value}&q=${search.value.trim()}`,
    (/** @type {Memory} */ each) => memoryRow(each, workspace.value, list.refresh),
    none,
  );
  const add = async () =>
    ask(
      "Add a memory",
      [
        { name: "key", label: "Name", required: true, placeholder: "diet" },
        { name: "value", label: "What to remember", type: "textarea", required: true },
        { name: "place", label: "For", options: await places() },
      ],
      "Add",
      ({ place, ...values }) =>
        post("/api/memory", { ...values, ...place, workspace: workspace.value, if_version: 0 }).then(list.refresh),
    );
  onTasksChanged(signal, list.refresh);
  await list.load();
  return screen(
    "Memory",
    "Facts that Errand can look up in any conversation.",
    addButton("Add a memory", add),
    h("div.filters", search, workspace),
    list.node,
  );
}

/** Whom a memory can be for. An agent is one of the user's tokens or routines. @returns {Promise<[Json, string][]>} */
async function places() {
  const [tokens, routines] = await Promise.all([getPages(url`/api/users/${session.me.name}/tokens`), getPages("/api/routines")]);
  /** @param {string} agent @param {string} words @returns {[Json, string]} */
  const only = (agent, words) => [{ scope: "agent", agent }, words];
  return [
    [{ scope: "user" }, "Only me"],
    [{ scope: "workspace" }, "Everyone in the workspace"],
    ...tokens.items.map(({ name }) => only(name, `Only the token ${name}`)),
    ...routines.items.map(({ id, name }) => only(`routine:${id}`, `Only the routine ${name}`)),
  ];
}

/** @param {Memory} memory @param {string} workspace @param {() => unknown} refresh */
function memoryRow({ key, scope, agent = "", version, type, value, author, time }, workspace, refresh) {
  const address = (rest = "") => url`/api/memory/${key}` + rest + url`?scope=${scope}&workspace=${workspace}&agent=${agent}`;
  const edit = () =>
    ask(`Edit ${key}`, [argumentField("value", { title: "What to remember" }, value, true)], "Save", (values) =>
      request("PUT", address(), { ...values, type, if_version: version }).then(refresh),
    );
  const past = (/** @type {Memory} */ each) =>
    h("li", h("p.hint", `${when(each.time)} · ${each.author}`), "value" in each ? valueView(each.value) : "Deleted");
  const history = async () => h("ul.values.remembered", (await getPages(address("/versions"), 50)).items.slice(1).map(past));
  return row(
    [visible(key), scope !== "user" && badge(scope === "agent" ? `Agent ${agent}` : "Shared")],
    [type, when(time), author],
    [
      iconButton("edit", `Edit ${key}`, edit),
      deleteButton(key, "It is erased, with all its earlier versions.", address(), refresh, "Forget"),
    ],
    [h("div.remembered", valueView(value)), version > 1 && fold(count(version - 1, "earlier version"), history)],
  );
}
