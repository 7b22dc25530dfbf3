// The sidebar's list of conversations.

import { getPages, patch, remove, url } from "../core/api.js";
import { button, iconButton } from "../core/controls.js";
import { ask, confirm } from "../core/dialog.js";
import { arrange, el, h, keyed, refill } from "../core/dom.js";
import { coalesced, onTasksChanged } from "../core/stream.js";
import { markCurrent } from "./router.js";

const pageSize = 50;

export function conversations() {
  const search = el("input", { type: "search", placeholder: "Search conversations", "aria-label": "Search conversations" });
  const list = h("ul");
  const end = h("div");
  const rows = keyed(JSON.stringify, (/** @type {Conversation} */ conversation) => row(conversation, refresh));
  let wanted = pageSize;
  const refresh = coalesced(async () => {
    const query = search.value.trim();
    const { items, next } = await getPages(url`/api/conversations?limit=${pageSize}&q=${query}`, wanted);
    // A search can find a conversation on several pages.
    arrange(list, rows([...Map.groupBy(items, (each) => each.id).values()].map(([first]) => first)));
    markCurrent(list);
    const hint = !items.length && (query ? "No conversation has those words." : "Your conversations will be listed here.");
    refill(end, [hint, !next], () => (hint ? h("p.hint", hint) : next && button("Show older", showOlder, ".quiet.small")));
  });
  const showOlder = () => {
    wanted += pageSize;
    refresh();
  };
  search.addEventListener("input", refresh);
  onTasksChanged(undefined, refresh);
  refresh();
  return h("div.conversations", search, h("div.scroll", list, end));
}

/** @param {Conversation} conversation @param {() => void} refresh */
function row({ id, title, waiting }, refresh) {
  const address = url`/api/conversations/${id}`;
  const href = url`#/chat/${id}`;
  const rename = () =>
    ask("Rename conversation", [{ name: "title", label: "Title", value: title, required: true }], "Rename", (values) =>
      patch(address, values).then(refresh),
    );
  const erase = () =>
    confirm(
      "Delete this conversation?",
      `“${title}” will be erased. What it changed stays, and can no longer be undone.`,
      "Delete",
      async () => {
        await remove(address);
        if (location.hash === href) location.hash = "#/";
        refresh();
      },
    );
  return h(
    "li",
    el("a.place", { href, title }, h("span.title", title), waiting && h("span.dot", h("span.unseen", "Waiting for you"))),
    h("span.tools", iconButton("edit", `Rename ${title}`, rename), iconButton("trash", `Delete ${title}`, erase)),
  );
}
