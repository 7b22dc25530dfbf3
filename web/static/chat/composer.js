// Where a request is written, with its attachments and its workspace.

import { request, upload } from "../core/api.js";
import { failure, filePicker, iconButton } from "../core/controls.js";
import { el, fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { workspaceOptions } from "../core/session.js";
import { subscribe } from "../core/stream.js";
import { started } from "./start.js";

/** @param {string | undefined} conversation @param {string} workspace the one to start with @param {AbortSignal} signal */
export function composer(conversation, workspace, signal) {
  const draft = `draft of ${conversation ?? "a new chat"}`;
  const text = el(
    "textarea",
    { rows: 1, autofocus: true, dir: "auto", "aria-label": "Message", placeholder: "Ask Errand to do something" },
    sessionStorage.getItem(draft),
  );
  const place = el("select", { "aria-label": "Workspace", hidden: true }, el("option", { value: "default" }));
  const placesLoaded = workspaceOptions()
    .then((options) => {
      fill(
        place,
        options.map(([value, words]) => el("option", { value, selected: value === workspace }, words)),
      );
      place.hidden = options.length < 2;
      return true;
    })
    .catch(() => false);
  const files = attachments();
  const trouble = h("div");
  const send = el("button.button.primary.square", { type: "submit", title: "Send", "aria-label": "Send" }, icon("up"));
  const attach = filePicker([icon("clip"), h("span.unseen", "Attach files")], ".quiet.square", files.add);
  const node = h("form.composer", trouble, files.node, text, h("div.bar", attach, place, send));

  // The same message sent again after a lost reply has the same key, and so makes no second task.
  let attempt = { body: "", key: "" };
  async function submit() {
    const goal = text.value.trim();
    const chosen = (await placesLoaded) ? place.value : workspace;
    const body = { goal, conversation, workspace: chosen, attachments: await files.upload(chosen) };
    if (JSON.stringify(body) !== attempt.body)
      attempt = { body: JSON.stringify(body), key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const task = await request("POST", "/api/tasks", body, { "Idempotency-Key": attempt.key });
    attempt.body = text.value = "";
    sessionStorage.removeItem(draft);
    files.clear();
    started(task);
  }

  node.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (text.readOnly || !text.value.trim()) return text.focus();
    text.readOnly = true;
    send.ariaDisabled = "true";
    fill(trouble);
    await submit().catch((error) => fill(trouble, failure(error)));
    text.readOnly = false;
    send.ariaDisabled = null;
  });
  text.addEventListener("input", () => sessionStorage.setItem(draft, text.value));
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(hover: none) and (pointer: coarse)").matches)
      return;
    event.preventDefault();
    node.requestSubmit();
  });
  text.addEventListener("paste", (event) => {
    // Cells copied from a spreadsheet come as text and as a picture. The text is what was meant.
    if (!event.clipboardData?.files.length || event.clipboardData.types.includes("text/plain")) return;
    event.preventDefault();
    files.add([...event.clipboardData.files]);
  });
  // That Errand could not be reached is no longer news.
  subscribe(
    signal,
    () => {},
    () => fill(trouble),
  );

  /** @param {string} words */
  function suggest(words) {
    text.value = words;
    text.focus();
  }
  return { node, attach: files.add, suggest };
}

/** Files are uploaded when the message is sent, so one that is taken off again leaves nothing in the workspace. */
function attachments() {
  /** @type {Map<File, Map<string, string>>} for each file, its path in each workspace that has it by now */
  const files = new Map();
  const node = h("div.chips");
  /** @param {File} file */
  const chip = (file) =>
    h(
      "span.chip",
      icon("file"),
      file.name,
      iconButton("close", `Remove ${file.name}`, () => files.delete(file) && show()),
    );
  /** @type {() => void} */
  const show = () => fill(node, [...files.keys()].map(chip));
  return {
    node,
    /** @param {File[]} more */
    add(more) {
      for (const file of more) files.set(file, new Map());
      show();
    },
    clear() {
      files.clear();
      show();
    },
    /** @param {string} workspace */
    async upload(workspace) {
      for (const [file, paths] of files)
        if (!paths.has(workspace)) paths.set(workspace, await upload(workspace, "uploads/", file));
      return [...files.values()].map((paths) => paths.get(workspace));
    },
  };
}
