// The chat screen: a conversation's tasks, or a welcome, above the composer.

import { get, getPage, url } from "../core/api.js";
import { dropZone } from "../core/controls.js";
import { el, h } from "../core/dom.js";
import { composer } from "./composer.js";
import { thread } from "./thread.js";
import { welcome } from "./welcome.js";

/** @type {View} */
export async function chat([conversation, target], signal) {
  if (!conversation) {
    const writing = composer(undefined, "default", signal);
    return dropZone(h("div.chat.fresh", welcome(writing)), writing.attach);
  }
  const { scroller, progress, load } = thread(conversation, signal, (cursor, limit) =>
    getPage(url`/api/tasks?conversation=${conversation}&limit=${limit}`, cursor),
  );
  const latest = await load(target);
  if (!latest) throw new Error("This conversation does not exist. It may have been deleted.");
  const writing = composer(conversation, latest.workspace, signal);
  return dropZone(
    h("div.chat", h("h1.unseen", "Conversation"), scroller, el("div.dock", { tabindex: -1 }, progress, writing.node)),
    writing.attach,
  );
}

/** Opens a task's conversation at that task. @type {View} */
export async function chatOfTask([id], signal) {
  const { conversation } = await get(url`/api/tasks/${id}`);
  if (!signal.aborted) history.replaceState(null, "", url`#/chat/${conversation}/${id}`);
  return chat([conversation, id], signal);
}
