// What may act without the user: programs that hold a token, and calls that are always allowed.

import { post, url } from "../core/api.js";
import { badge } from "../core/controls.js";
import { ask, reveal } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { when } from "../core/format.js";
import { isAdmin, session } from "../core/session.js";
import { visible } from "../core/value.js";
import { toolName } from "../plan/words.js";
import { addButton, collection, deleteButton, empty, row, section } from "../screens/layout.js";

/** @type {View} */
export default async function access() {
  return Promise.all([tokens(session.me.name), grants()]);
}

/** @param {string} user */
export async function tokens(user) {
  const address = url`/api/users/${user}/tokens`;
  /** @param {{name: string, can_approve: boolean, created: string, expires?: string}} token */
  const tokenRow = ({ name, can_approve, created, expires }) =>
    row(
      [name, can_approve && badge("Can approve", "warn")],
      [`Made ${when(created)}`, expires ? `Expires ${when(expires)}` : "Never expires"],
      deleteButton(name, "Whatever uses this token stops working at once.", address + url`/${name}`, list.refresh, "Revoke"),
    );
  /** @type {Collection} */
  const list = collection(
    () => address,
    tokenRow,
    () => empty("key", "No tokens", "Make one for each script or agent, so that you can revoke it alone."),
  );

  async function add() {
    let secret = "";
    /** @type {import("../core/form.js").FieldSpec[]} */
    const specs = [
      { name: "name", label: "Name", required: true },
      {
        name: "days",
        label: "Expires",
        value: 90,
        options: [
          [7, "In a week"],
          [90, "In 90 days"],
          [365, "In a year"],
          [0, "Never"],
        ],
      },
      { name: "can_approve", label: "It may approve plans and answer decisions", type: "checkbox" },
    ];
    await ask("Make a token", specs, "Make", async ({ days, ...values }) => {
      secret = (await post(address, { ...values, expires: days ? new Date(Date.now() + days * 864e5) : undefined })).token;
      list.refresh();
    });
    if (secret) await reveal("Your new token", "Copy it now. It is never shown again.", secret);
  }
  await list.load();
  return section("API tokens", "For the command line, scripts and other agents.", addButton("Make a token", add), list.node);
}

async function grants() {
  /** @param {{id: string, user: string, workspace: string, action: string, resource: string, created: string}} grant */
  const grantRow = ({ id, user, workspace, action, resource, created }) =>
    row(
      [toolName(action), h("span.exact", visible(resource))],
      [isAdmin() && user, `In ${workspace}`, when(created)],
      deleteButton(resource, "Errand will ask again before such a call.", url`/api/grants/${id}`, list.refresh, "Revoke"),
    );
  /** @type {Collection} */
  const list = collection(
    () => "/api/grants",
    grantRow,
    () => empty("check", "Nothing is always allowed", "When you answer “Always allow”, you can take it back here."),
  );
  await list.load();
  return section("Always allowed", "Calls that a rule would ask about, and that you have allowed for good.", null, list.node);
}
