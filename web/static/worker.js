// Holds the one event stream that all of a user's tabs share. A browser allows only six connections to a server.

import { batches } from "./core/sse.js";

/** The server sends a keep-alive every 15 seconds. After a sleep, silence is the only sign of a dead connection. */
const longestSilence = 40_000;
const tabs = new BroadcastChannel(self.name);
let cursor = "";
/** @type {"connecting" | "online" | "offline" | "signedout"} */
let state = "connecting";
let wake = () => {};

/** @param {typeof state} next */
function report(next) {
  state = next;
  tabs.postMessage({ state });
}

// A tab speaks when it opens or comes back into view.
tabs.onmessage = () => {
  if (state === "offline") report(state);
  wake();
};

async function listen() {
  const connection = new AbortController();
  let watchdog = setTimeout(() => connection.abort(), longestSilence);
  const response = await fetch("/api/events", { headers: cursor ? { "Last-Event-ID": cursor } : {}, signal: connection.signal });
  if (response.status === 401) return report("signedout");
  if (!response.ok) {
    // The cursor may be what is refused. Tabs fetch afresh whenever the stream opens, so they lose nothing by this.
    if (response.status < 500) cursor = "";
    throw new Error(`status ${response.status}`);
  }
  report("online");
  for await (const batch of batches(response)) {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => connection.abort(), longestSilence);
    cursor = batch.findLast((block) => block.id)?.id ?? cursor;
    const events = batch.flatMap((block) => (block.data ? [JSON.parse(block.data)] : []));
    if (events.length) tabs.postMessage({ events });
  }
}

async function run() {
  for (let delay = 0; ; ) {
    const began = Date.now();
    await listen().catch(() => report("offline"));
    delay = Date.now() - began > 5000 ? 100 : Math.min(delay * 2 + 100, 3000);
    await new Promise((resolve) => {
      wake = () => resolve(0);
      if (state !== "signedout") setTimeout(wake, delay);
    });
  }
}

run();
