// Keeps a task up to date. The server folds its events; the page asks again whenever one arrives.

import { get, Problem, post, url } from "../core/api.js";
import { coalesced, latestSeq, passing, subscribe } from "../core/stream.js";
import { Journal } from "./journal.js";

/** @param {{status: string}} subject a task or a step */
export const ended = ({ status }) => ["succeeded", "failed", "cancelled", "skipped"].includes(status);

export class LiveTask {
  /** Called, at most once a frame, when there is something new to show. */
  onChange = () => {};
  gone = false;
  #due = false;

  /** @param {Task} task @param {AbortSignal} signal */
  constructor(task, signal) {
    this.task = task;
    this.journal = new Journal(task.id, signal, () => this.changed());
    this.refresh = coalesced(async () => {
      if (signal.aborted) return;
      try {
        this.task = await get(url`/api/tasks/${task.id}`);
        this.#follow();
      } catch (error) {
        if (!(error instanceof Problem && error.status === 404)) throw error;
        this.gone = true;
      }
      this.changed();
    });
    subscribe(
      signal,
      (event) => {
        if (event.task !== task.id) return;
        if (event.type !== "task.deleted") this.journal.take(event);
        if (passing(event)) this.changed();
        else this.refresh();
      },
      () => ended(this.task) || this.refresh(),
    );
    if (latestSeq(task.id) > task.seq) this.refresh();
    this.#follow();
  }

  /** An ended task's events are read only if someone opens a fold that needs them. */
  #follow() {
    if (!ended(this.task)) this.readJournal();
  }

  readJournal() {
    this.journal.reach(this.task.seq);
  }

  changed() {
    if (this.#due) return;
    this.#due = true;
    // Not an animation frame: a hidden tab gets none, and would be stale to a screen reader and on return.
    setTimeout(() => {
      this.#due = false;
      this.onChange();
    }, 16);
  }

  /** @param {Decision} decision @param {string} choice @param {{text?: string, plan?: Plan}} [more] */
  decide(decision, choice, more) {
    return post(url`/api/decisions/${decision.id}`, { choice, ...more }).finally(this.refresh);
  }

  cancel() {
    return post(url`/api/tasks/${this.task.id}/cancel`).finally(this.refresh);
  }
}
