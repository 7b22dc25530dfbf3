// This tab's end of the shared event stream.

const bus = new EventTarget();
/** @type {Map<string, number>} */
const latest = new Map();

/** Whether an event is only for watching, and changes nothing in its task. @param {TaskEvent} event */
export const passing = (event) => event.type.endsWith(".delta") || event.type === "step.output";

/** The last event of a task that this tab has heard of, which may be newer than a reply in flight. @param {string} task */
export const latestSeq = (task) => latest.get(task) ?? 0;

/**
 * Calls onEvent for each event, and onResume whenever some may have been missed.
 * @param {AbortSignal | undefined} signal
 * @param {(event: TaskEvent) => void} onEvent
 * @param {() => void} onResume
 */
export function subscribe(signal, onEvent, onResume) {
  bus.addEventListener("events", (e) => /** @type {CustomEvent<TaskEvent[]>} */ (e).detail.forEach(onEvent), { signal });
  bus.addEventListener("resume", onResume, { signal });
}

/**
 * Calls refresh when a task appears, starts, waits, ends or goes.
 * @param {AbortSignal | undefined} signal
 * @param {() => void} refresh
 */
export const onTasksChanged = (signal, refresh) =>
  subscribe(signal, (event) => /^(task|decision|plan)\./.test(event.type) && refresh(), refresh);

/** @param {string} user @param {(offline: boolean) => void} onState */
export function connect(user, onState) {
  const shared = "SharedWorker" in globalThis;
  const worker = import.meta.resolve("../worker.js");
  const name = shared ? `events of ${user} by ${worker}` : `events ${Math.random()}`;
  const rules = { createScriptURL: (/** @type {string} */ address) => address };
  const script = (globalThis.trustedTypes?.createPolicy("stream", rules) ?? rules).createScriptURL(worker);
  const channel = new BroadcastChannel(name);
  channel.onmessage = (/** @type {MessageEvent<{state?: string, events?: TaskEvent[]}>} */ { data }) => {
    if (data.state === "signedout") return dispatchEvent(new Event("signedout"));
    if (data.state === "online") bus.dispatchEvent(new Event("resume"));
    if (data.state) return onState(data.state === "offline");
    if (!data.events) return; // another tab's greeting to the worker
    if (latest.size > 10_000) latest.clear();
    for (const event of data.events) latest.set(event.task, event.seq);
    bus.dispatchEvent(new CustomEvent("events", { detail: data.events }));
  };
  new (shared ? SharedWorker : Worker)(script, { name, type: "module" });
  channel.postMessage("here");
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    channel.postMessage("here");
    bus.dispatchEvent(new Event("resume"));
  });
}

/**
 * Returns a function that asks for work to be done. One run goes at a time, and rests as long as it took,
 * so a burst of events costs a few requests. A failure is dropped: the stream's return asks again.
 * @param {() => Promise<unknown>} work
 */
export function coalesced(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted; ) {
      wanted = false;
      const began = performance.now();
      await work().catch((error) => "status" in error || reportError(error));
      await new Promise((resolve) => setTimeout(resolve, Math.min(Math.max(60, performance.now() - began), 1000)));
    }
    running = false;
  };
}
