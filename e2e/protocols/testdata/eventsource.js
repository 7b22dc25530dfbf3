// Prints the events of a task's stream as they come, and ends when the client gives up. It says on standard error why it reconnects.

import { EventSource } from "eventsource";
import { approver, url } from "./errand.js";

const [path, ...types] = process.argv.slice(2);
const source = new EventSource(url + path, {
  fetch: (to, init) => fetch(to, { ...init, headers: { ...init.headers, Authorization: `Bearer ${approver}` } }),
});
for (const type of types) {
  source.addEventListener(type, (event) => console.log(event.lastEventId, JSON.parse(event.data).type));
}
source.onerror = (error) =>
  source.readyState === source.CLOSED ? console.log("closed", error.code) : console.error(error.message);
