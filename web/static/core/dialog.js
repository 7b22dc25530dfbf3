// Modal dialogs.

import { awaited, button, copyButton, iconButton, pre } from "./controls.js";
import { el, h } from "./dom.js";
import { form, submittable } from "./form.js";

/** @import {Field, FieldSpec} from "./form.js" */

/**
 * Opens a dialog, and resolves when it closes.
 * @param {string} title
 * @param {(close: () => void) => Child} build
 * @param {string} [style]
 * @returns {Promise<void>}
 */
export function dialog(title, build, style = "") {
  /** @type {() => void} */
  const close = () => node.close();
  const node = el(
    `dialog.dialog${style}`,
    { "aria-label": title },
    h("h2", title),
    build(close),
    iconButton("close", "Close", close),
  );
  document.body.append(node);
  node.showModal();
  return new Promise((resolve) => node.addEventListener("close", () => resolve(node.remove())));
}

/** @param {string} title @param {Promise<Child>} content */
export const awaitedDialog = (title, content) => dialog(title, () => awaited(content), ".wide");

/**
 * Asks for values in a dialog, which stays open if submit fails.
 * @param {string} title
 * @param {(FieldSpec | Field)[]} specs
 * @param {string} action
 * @param {(values: Record<string, Json>) => unknown} submit
 * @param {string} [intro]
 */
export const ask = (title, specs, action, submit, intro) =>
  dialog(title, (close) => [
    intro && h("p.muted", intro),
    form(specs, action, (values) => Promise.resolve(submit(values)).then(close), button("Cancel", close)),
  ]);

/**
 * Asks before something that cannot be taken back. The focus starts on the safe choice.
 * @param {string} title
 * @param {string} consequence
 * @param {string} action
 * @param {() => Promise<unknown>} work
 */
export const confirm = (title, consequence, action, work) =>
  dialog(
    title,
    (close) =>
      submittable(
        h("p", consequence),
        action,
        () => work().then(close),
        Object.assign(button("Cancel", close), { autofocus: true }),
      ),
    ".dangerous",
  );

/** Shows a secret that the server gives only once. @param {string} title @param {string} advice @param {string} secret */
export const reveal = (title, advice, secret) =>
  dialog(title, () => [
    h("p.muted", advice),
    h(
      "div.code.secret",
      pre(secret),
      copyButton("Copy", () => secret),
    ),
  ]);
