// The frame around the parts of Settings, each a module of ../settings.

import { el, h } from "../core/dom.js";
import { isAdmin } from "../core/session.js";

const personal = { account: "Account", connections: "Connections", access: "Access" };
const administrative = {
  model: "Model",
  tools: "Tools",
  users: "Users",
  workspaces: "Workspaces",
  rules: "Rules",
  audit: "Audit",
};

/** @type {View} */
export default async function settings([part = "account"], signal) {
  const parts = { ...personal, ...(isAdmin() ? administrative : {}) };
  if (!Object.hasOwn(parts, part))
    throw new Error(Object.hasOwn(administrative, part) ? "Only an admin can see this." : "There is no such page.");
  const tabs = Object.entries(parts).map(([name, words]) =>
    el("a", { href: `#/settings/${name}`, "aria-current": name === part && "page" }, words),
  );
  const content = await (await import(`../settings/${part}.js`)).default([], signal);
  return h("div.screen", h("h1", "Settings"), el("nav.tabs", { "aria-label": "Settings" }, tabs), content);
}
