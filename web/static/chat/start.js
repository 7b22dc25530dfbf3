import { url } from "../core/api.js";

/** Shows a task that this tab has just started: in place if its conversation is open, or else by going there. @param {Task} task */
export function started(task) {
  const unclaimed = dispatchEvent(new CustomEvent("started", { detail: task, cancelable: true }));
  if (unclaimed) location.hash = url`#/chat/${task.conversation}`;
}
