// The only place where text becomes HTML. The server renders and sanitises it.

import { post, url } from "./api.js";
import { copyButton } from "./controls.js";
import { el, h } from "./dom.js";

const rules = { createHTML: (/** @type {string} */ html) => html };
const policy = globalThis.trustedTypes?.createPolicy("answer", rules) ?? rules;

/** @param {string} html from the server's renderer, and nowhere else */
export function prose(html) {
  const node = h("div.prose");
  node.innerHTML = policy.createHTML(html);
  for (const link of node.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  for (const code of node.querySelectorAll("pre")) {
    code.tabIndex = 0;
    wrap(
      code,
      h(
        "div.code",
        copyButton("Copy code", () => code.textContent),
      ),
    );
  }
  for (const table of node.querySelectorAll("table")) wrap(table, el("div.table", { tabindex: 0 }));
  return node;
}

/** @param {Element} node @param {Element} box */
function wrap(node, box) {
  node.replaceWith(box);
  box.prepend(node);
}

/** Renders Markdown under a task's rule for which links are live. @param {string} task @param {string} text */
export const markdown = async (task, text) => prose((await post(url`/api/tasks/${task}/render`, { text })).html);
