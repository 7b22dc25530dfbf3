import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { api, approveInPage, approver, url, written } from "./errand.js";

/** @param {string} token */
async function connect(token) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  return client;
}

const client = await connect(approver);
const { tools } = await client.listTools(); // from now on the client checks results against their schemas
after(() => client.close());

/** @param {string} name @param {Record<string, unknown>} args @param {() => void} [onprogress] @returns {Promise<any>} */
async function call(name, args, onprogress) {
  const result = await client.callTool({ name, arguments: args }, undefined, { onprogress });
  if (result.isError) throw new Error(JSON.stringify(result.content));
  return result.structuredContent;
}

test("needs a token, and offers no way to decide", async () => {
  await assert.rejects(connect("wrong"), /token is wrong/);
  const names = tools.map((tool) => tool.name);
  assert.deepEqual(names, ["cancel_task", "get_task", "list_routines", "run_routine", "submit_task"]);
  await assert.rejects(call("submit_task", { goal: "write m.txt", approve: true }), /approve/);
  await assert.rejects(call("get_task", { id: "nothing" }), /not found/);
  await assert.rejects(call("submit_task", { plan: { steps: [{ id: "a", tool: "nope" }] } }), /nope/);
});

test("a plan waits for the person, even one who approves everything by default", async () => {
  await api("PATCH /api/me", { approve: true });
  const task = await call("submit_task", { goal: "write m.txt" });
  assert.equal(task.status, "waiting");
  assert.equal(task.link, `${url}/#/tasks/${task.id}`);
  assert.ok(!written("m.txt"));

  // The first progress notice shows that the call is already following.
  let approving;
  const ended = await call("get_task", { id: task.id, wait: 50 }, () => {
    approving ??= approveInPage(task.id);
  });
  await approving;
  assert.equal(ended.answer, "Written.");
  assert.deepEqual(ended.steps, [{ id: "w", tool: "file_write", status: "succeeded" }]);
});

test("cancels", async () => {
  const { id } = await call("submit_task", { goal: "ask me" });
  assert.equal((await call("cancel_task", { id })).status, "cancelled");
});

test("runs a routine", async () => {
  const steps = [{ id: "c", tool: "calculator", args: { expression: `\${{ inputs.n }} * 2` } }];
  const plan = { inputs: { n: { type: "number" } }, steps, result: `\${{ c.value }}` };
  await api("POST /api/routines", { name: "Double", plan, inputs: { n: 1 } });
  const { routines } = await call("list_routines", {});
  assert.deepEqual(routines[0].inputs, plan.inputs);
  assert.equal((await call("run_routine", { id: routines[0].id, inputs: { n: 21 } })).answer, "42");
});
