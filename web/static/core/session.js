// Who is signed in, and what the server has to offer them.

import { get, getPages } from "./api.js";

export const session = {
  me: /** @type {User} */ ({}),
  /** Empty until an admin has chosen one. */
  model: "",
};

export async function loadSession() {
  const [me, status] = await Promise.all([get("/api/me"), get("/api/status")]);
  Object.assign(session, { me, model: status.model });
}

export const isAdmin = () => session.me.role === "admin";

/** @returns {Promise<Tool[]>} */
export const getTools = async () => (await getPages("/api/tools")).items;

/**
 * The workspaces to choose from, as the options of a field.
 * @returns {Promise<[string, string][]>}
 */
export async function workspaceOptions() {
  /** @type {Workspace[]} */
  const all = (await getPages("/api/workspaces")).items;
  const others = all.filter((w) => !(w.private && w.owner === session.me.name));
  return [["default", "My workspace"], ...others.map((w) => /** @type {[string, string]} */ ([w.name, w.name]))];
}
