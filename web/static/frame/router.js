// Shows the screen that the address names. All but the chat are loaded when first visited.

import { chat, chatOfTask } from "../chat/chat.js";
import { failure } from "../core/controls.js";
import { el, fill, h } from "../core/dom.js";

const onDemand = ["waiting", "backlog", "routines", "calendar", "files", "memory", "settings"];

/** @param {string} name @returns {Promise<View>} */
async function viewOf(name) {
  if (name === "" || name === "chat") return chat;
  if (name === "tasks") return chatOfTask;
  if (onDemand.includes(name)) return (await import(`../screens/${name}.js`)).default;
  throw new Error("There is no such page.");
}

/** Marks the links that lead to the present screen. @param {ParentNode} links */
export function markCurrent(links) {
  for (const link of links.querySelectorAll("a")) {
    link.ariaCurrent = `${location.hash}/`.startsWith(`${link.hash}/`) ? "page" : null;
  }
}

/** @param {HTMLElement} main */
export function startRouter(main) {
  let visit = new AbortController();
  const show = async () => {
    if (location.hash.startsWith("#signin=")) return;
    visit.abort();
    visit = new AbortController();
    const { signal } = visit;
    for (const open of document.querySelectorAll("dialog")) open.close();
    let content;
    try {
      const [name, ...path] = location.hash.slice(2).split("/").map(decodeURIComponent);
      content = await (await viewOf(name))(path, signal);
    } catch (error) {
      content = h("div.screen", h("h1", "This cannot be shown"), failure(error), el("a", { href: "#/" }, "Start a new chat"));
    }
    if (signal.aborted) return;
    fill(main, content);
    main.scrollTop = 0;
    // A phone's keyboard would cover the conversation.
    const field = matchMedia("(hover: none)").matches ? null : main.querySelector("[autofocus]");
    (field instanceof HTMLElement ? field : main).focus({ preventScroll: true });
    dispatchEvent(new Event("navigated"));
  };
  addEventListener("hashchange", show);
  show();
}
