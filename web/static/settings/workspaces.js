// The folders that tasks work in.

import { post, url } from "../core/api.js";
import { badge } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { listed } from "../core/format.js";
import { addButton, collection, deleteButton, row, section } from "../screens/layout.js";
import { membersButton, membersField, nameField } from "./users.js";

/** @type {View} */
export default async function workspaces() {
  /** @param {Workspace} workspace */
  function workspaceRow(workspace) {
    const { name, path, members } = workspace;
    const address = url`/api/workspaces/${name}`;
    return row(
      [name, workspace.private && badge("Your own")],
      [h("span.exact", path), members?.length && `Shared with ${listed(members)}`],
      !workspace.private && [
        membersButton(workspace, address, list.refresh),
        deleteButton(name, "Errand stops using the folder. Its files stay on disk.", address, list.refresh, "Remove"),
      ],
    );
  }
  /** @type {Collection} */
  const list = collection(
    () => "/api/workspaces",
    workspaceRow,
    () => null,
  );
  const path = { name: "path", label: "Folder", required: true, hint: "Its full path on the server." };
  const add = () =>
    ask("Add a workspace", [nameField, path, membersField()], "Add", (values) =>
      post("/api/workspaces", values).then(list.refresh),
    );
  await list.load();
  return section(
    "Workspaces",
    "A task can touch the files of one workspace, and no others.",
    addButton("Add a workspace", add),
    list.node,
  );
}
