// What the Go test tells a client about the server, and a way to look behind the protocol.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";

export const { url, approver, limited, workspace } = JSON.parse(process.env.SERVER ?? "");

/** Calls the API as the person. @param {string} route @param {object} [body] @returns {Promise<any>} */
export async function api(route, body) {
  const [method, path] = route.split(" ");
  const headers = { Authorization: `Bearer ${approver}`, "Content-Type": "application/json" };
  const reply = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await reply.text();
  assert.ok(reply.ok, text);
  return JSON.parse(text);
}

/** @param {string} id */
export async function approveInPage(id) {
  const task = await api(`GET /api/tasks/${id}?wait=60s`);
  await api(`POST /api/decisions/${task.decisions[0].id}`, { choice: "approve" });
}

/** @param {string} name */
export const written = (name) => existsSync(join(workspace, name));
