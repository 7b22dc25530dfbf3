// Buttons, folds and messages.

import { el, fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";

/** @import {IconName} from "./icons.js" */

/** @param {unknown} error */
export const messageOf = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const failure = (error) => el("p.notice.bad", { role: "alert" }, messageOf(error));

/** @param {string} id @param {HTMLElement} node @param {number} ms */
function showFor(id, node, ms) {
  document.getElementById(id)?.append(node);
  setTimeout(() => node.remove(), ms);
}

/** Shows a message for a moment. @param {string} text */
export function toast(text) {
  // Opening it anew puts it above any dialog.
  for (const open of [false, true]) document.getElementById("toasts")?.togglePopover(open);
  showFor("toasts", h("p", text), 2500 + text.length * 50);
}

/** Says something to screen readers only. @param {string} text */
export const announce = (text) => showFor("announcements", h("p", text), 10_000);

/**
 * A button that ignores presses while its action runs, and shows the action's failure.
 * @param {Child} content
 * @param {() => unknown} action
 * @param {string} [style] classes, each after a dot
 */
export function button(content, action, style = "") {
  const node = el(`button.button${style}`, { type: "button" }, content);
  node.addEventListener("click", async () => {
    // Not `disabled`, which would drop the focus.
    if (node.ariaDisabled) return;
    node.ariaDisabled = "true";
    try {
      await action();
    } catch (error) {
      toast(messageOf(error));
    }
    node.ariaDisabled = null;
  });
  return node;
}

/** @param {IconName} name @param {string} title @param {() => unknown} action */
export function iconButton(name, title, action) {
  return Object.assign(button(icon(name), action, ".quiet.square"), { title, ariaLabel: title });
}

/** @param {string} title @param {string} href @param {string} [download] the name to save it under */
export const downloadLink = (title, href, download = "") =>
  el("a.button.quiet.square", { href, download, title, "aria-label": title }, icon("download"));

/** @param {string} title @param {() => string} text */
export const copyButton = (title, text) =>
  iconButton("copy", title, async () => {
    if (navigator.clipboard) await navigator.clipboard.writeText(text());
    else {
      // A plain-http address has no clipboard API.
      const write = (/** @type {ClipboardEvent} */ event) => {
        event.clipboardData?.setData("text/plain", text());
        event.preventDefault();
      };
      document.addEventListener("copy", write, { once: true });
      document.execCommand("copy");
    }
    toast("Copied");
  });

/** @param {string} text @param {string} [tone] good, warn or bad, or a status */
export const badge = (text, tone) => el("span.badge", { "data-tone": tone }, text);

/** Shows what a promise gives, or its failure. @param {Child | Promise<Child>} content */
export function awaited(content) {
  if (!(content instanceof Promise)) return h("div", content);
  const node = h("div", h("p.muted", "Loading…"));
  content.catch(failure).then((child) => fill(node, child));
  return node;
}

/**
 * A fold whose content is made each time that it opens.
 * @param {Child} summary
 * @param {() => Child | Promise<Child>} build
 */
export function fold(summary, build) {
  const body = h("div.fold-body");
  const node = h("details.fold", h("summary", icon("right"), summary), body);
  node.addEventListener("toggle", () => node.open && fill(body, awaited(build())));
  return node;
}

/** Text in a box that scrolls, by keyboard too. @param {...Child} content */
export const pre = (...content) => el("pre", { tabindex: 0 }, content);

/** A button that asks for files. @param {Child} content @param {string} style @param {(files: File[]) => unknown} take */
export function filePicker(content, style, take) {
  const input = el("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", async () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    await Promise.resolve(take(files)).catch((error) => toast(messageOf(error)));
  });
  return h(
    "span",
    input,
    button(content, () => input.click(), style),
  );
}

/** @param {HTMLElement} node @param {(files: File[]) => unknown} take */
export function dropZone(node, take) {
  node.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    node.classList.add("dropping");
  });
  node.addEventListener("dragleave", () => node.classList.remove("dropping"));
  node.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    node.classList.remove("dropping");
    Promise.resolve(take([...event.dataTransfer.files])).catch((error) => toast(messageOf(error)));
  });
  return node;
}
