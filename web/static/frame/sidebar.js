import { get } from "../core/api.js";
import { el, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { session } from "../core/session.js";
import { coalesced, onTasksChanged } from "../core/stream.js";
import { conversations } from "./conversations.js";
import { markCurrent } from "./router.js";

export const brand = () => h("span.brand", el("img", { src: import.meta.resolve("../icon.svg"), alt: "" }), "Errand");

/** @param {string} screen @param {import("../core/icons.js").IconName} picture @param {...Child} words */
const link = (screen, picture, ...words) => el("a.place", { href: `#/${screen}` }, icon(picture), words);

export function sidebar() {
  const waiting = h("span.count");
  const node = el(
    "nav.sidebar",
    { "aria-label": "Main" },
    brand(),
    h(
      "div.places",
      link("", "plus", "New chat"),
      link("waiting", "inbox", "Waiting for you", waiting),
      link("backlog", "list", "Tasks"),
      link("routines", "repeat", "Routines"),
      link("calendar", "calendar", "Calendar"),
      link("files", "folder", "Files"),
      link("memory", "bookmark", "Memory"),
    ),
    conversations(),
    link("settings", "sliders", "Settings", h("span.who", session.me.name)),
  );

  const retitle = () => {
    const heading = document.querySelector("main h1")?.textContent;
    document.title = `${waiting.textContent && `(${waiting.textContent}) `}${heading ? `${heading} · ` : ""}Errand`;
  };
  const recount = coalesced(async () => {
    /** @type {Page<Decision>} */
    const { items, next } = await get("/api/decisions?limit=20");
    waiting.textContent = items.length ? `${items.length}${next ? "+" : ""}` : "";
    document.body.classList.toggle("awaited", items.length > 0);
    retitle();
  });
  onTasksChanged(undefined, recount);
  recount();
  addEventListener("navigated", () => {
    markCurrent(node);
    retitle();
  });
  return node;
}
