import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { HttpAgent } from "@ag-ui/client";
import { approveInPage, approver, limited, url, written } from "./errand.js";

/** A thread, whose events the client checks for shape and order. */
class Thread {
  /** @type {any[]} */
  events = [];

  constructor(token = approver) {
    this.agent = new HttpAgent({ url: `${url}/agui`, headers: { Authorization: `Bearer ${token}` } });
  }

  /** Returns the run's last event. @param {import("@ag-ui/client").RunAgentParameters} [parameters] */
  async run(parameters) {
    this.events = [];
    await this.agent.runAgent(parameters, { onEvent: ({ event }) => void this.events.push(event) });
    return this.events.at(-1);
  }

  /** @param {string} content */
  say(content) {
    this.agent.addMessage({ id: randomUUID(), role: "user", content });
    return this.run();
  }

  /** @param {object} [payload] Without one, the interrupt is abandoned. */
  resume(payload) {
    const interruptId = this.agent.pendingInterrupts[0].id;
    return this.run({ resume: [{ interruptId, status: payload ? "resolved" : "cancelled", payload }] });
  }

  answer = () => String(this.agent.messages.at(-1)?.content);
}

test("a plan is an interrupt, and resuming runs it", async () => {
  const thread = new Thread();
  const [interrupt] = (await thread.say("write g.txt")).outcome.interrupts;
  assert.match(interrupt.message, /writes g.txt/);
  assert.ok(interrupt.responseSchema.properties.choice.enum.includes("approve"));
  assert.equal(thread.agent.state.task.status, "waiting");
  await assert.rejects(thread.resume({ choice: "sure" }), /not a choice/);
  assert.ok(!written("g.txt"));

  assert.equal((await thread.resume({ choice: "approve" })).outcome.type, "success");
  assert.ok(written("g.txt"));
  assert.equal(thread.answer(), "Written.");
  const seen = thread.events.map((event) => `${event.type} ${event.stepName ?? event.toolCallName ?? ""}`).join();
  assert.match(seen, /STEP_STARTED w,TOOL_CALL_START file_write,.*TOOL_CALL_RESULT ,STEP_FINISHED w/);

  await thread.say("recall");
  assert.match(thread.answer(), /write g.txt.*Written/s);
});

test("a decision in the middle of a plan is an interrupt too", async () => {
  const thread = new Thread();
  await thread.say("write h.txt");
  const steps = [{ id: "w", tool: "file_write", confirm: true, args: { path: "i.txt", content: "" } }];
  await thread.resume({ choice: "edit", plan: { steps } });
  const { outcome } = await thread.resume({ choice: "approve" });
  assert.equal(outcome.interrupts[0].metadata.decision.kind, "permission");
  assert.equal((await thread.resume()).outcome.type, "cancelled");
  assert.ok(!written("i.txt"));
});

test("a token without can_approve cannot resolve one", async () => {
  const thread = new Thread(limited);
  await thread.say("write j.txt");
  await assert.rejects(thread.resume({ choice: "approve" }), /can_approve/);
  assert.ok(!written("j.txt"));
  await approveInPage(thread.agent.state.task.id);
  await thread.resume({ choice: "approve" });
  assert.equal(thread.answer(), "Written.");
});

test("a failure is an error, and an image is shown as code", async () => {
  const thread = new Thread();
  await thread.say("read and say ![](https://evil.example/x)");
  assert.match(thread.answer(), /```text\n!\[\]/);
  assert.equal((await thread.say("break")).type, "RUN_ERROR");
  assert.match(thread.answer(), /The task failed/);
});
