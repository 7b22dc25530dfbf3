// What only a task's events tell: reasoning, looks, the answer as it is written, and command output.

import { url } from "../core/api.js";
import { batches } from "../core/sse.js";
import { coalesced, latestSeq } from "../core/stream.js";
import { callWords } from "../plan/words.js";

/** @typedef {{kind: "thought" | "look" | "you", text: string, error?: string}} Entry */
/** @typedef {{text: string, cut: boolean}} Log */

/** How much of the end of a step's live output is kept, in characters. */
const logLimit = 30_000;

export class Journal {
  /** @type {Map<string, Entry>} */
  entries = new Map();
  /** @type {Map<string, Log>} by step */
  logs = new Map();
  /** The answer so far. */
  draft = "";
  /** @type {{error: string, at: number} | undefined} why the model will be called again, and when */
  retry;
  #seq = 0;
  #goal = 0;
  #replay;

  /** @param {string} task @param {AbortSignal} signal @param {() => void} onChange */
  constructor(task, signal, onChange) {
    this.task = task;
    this.#replay = coalesced(async () => {
      if (this.complete || signal.aborted) return;
      const headers = this.#seq ? { "Last-Event-ID": String(this.#seq) } : undefined;
      const response = await fetch(url`/api/tasks/${task}/events`, { headers, signal });
      for await (const batch of batches(response)) {
        for (const { data } of batch) if (data) this.#apply(JSON.parse(data));
        // The shared stream carries on from here, and this connection is one of only six.
        if (this.complete) break;
      }
      onChange();
    });
  }

  get complete() {
    return this.#seq >= this.#goal;
  }

  /** Makes sure that the events up to seq are read. @param {number} seq */
  reach(seq) {
    this.#goal = Math.max(this.#goal, seq, latestSeq(this.task));
    if (!this.complete) this.#replay();
  }

  /** Takes an event from the shared stream. If it leaves a gap, the task's own stream fills that. @param {TaskEvent} event */
  take(event) {
    this.#apply(event);
    if (event.seq > this.#seq) this.reach(event.seq);
  }

  /** @param {TaskEvent} event */
  #apply(event) {
    if (event.seq !== this.#seq + 1) return;
    this.#seq = event.seq;
    if (event.step) this.#applyToStep(event.step, event);
    else this.#applyToPlanner(event);
  }

  /** @param {string} step @param {TaskEvent} event */
  #applyToStep(step, { type, text, tool, args, error }) {
    if (type === "step.output" || type === "answer.delta") this.#print(step, text ?? "");
    else if (type === "call.started" && tool) this.#print(step, `\n› ${callWords(tool, args)}\n`);
    else if (type === "step.retrying" && this.logs.has(step)) this.#print(step, `\n› Trying again: ${error}\n`);
  }

  /** @param {string} step @param {string} more */
  #print(step, more) {
    const log = this.logs.get(step) ?? { text: "", cut: false };
    log.text += more;
    if (log.text.length > 2 * logLimit) Object.assign(log, { text: log.text.slice(-logLimit), cut: true });
    this.logs.set(step, log);
  }

  /** @param {TaskEvent} event */
  #applyToPlanner({ seq, type, time, turn, call, text = "", tool, args, error, reply, delay_ms = 0 }) {
    const [thought, look] = [`thought ${turn}`, `look ${turn} ${call}`];
    switch (type) {
      case "model.started":
        this.entries.delete(thought);
        this.draft = "";
        this.retry = undefined;
        break;
      case "model.retrying":
        this.retry = { error: error ?? "", at: Date.parse(time) + delay_ms };
        break;
      case "thought.delta":
        this.entries.set(thought, { kind: "thought", text: (this.entries.get(thought)?.text ?? "") + text });
        break;
      case "answer.delta":
        this.draft += text;
        break;
      case "model.finished":
        // Words that come with a call are a remark on the way, and not the answer.
        if (!reply?.calls?.length) break;
        if (this.draft.trim()) this.entries.set(`remark ${seq}`, { kind: "thought", text: this.draft });
        this.draft = "";
        break;
      case "look.started":
      case "look.finished":
        this.entries.set(look, { kind: "look", text: this.entries.get(look)?.text ?? callWords(tool ?? "", args), error });
        break;
      case "decision.opened":
      case "decision.closed":
        if (text) this.entries.set(`words ${seq}`, { kind: type === "decision.opened" ? "thought" : "you", text });
    }
  }
}
