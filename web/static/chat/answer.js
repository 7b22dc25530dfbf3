// A task's answer: provisional while the model writes it, then final.

import { fill, h, refill } from "../core/dom.js";
import { markdown, prose } from "../core/markdown.js";
import { coalesced } from "../core/stream.js";
import { ended } from "./live.js";

/** @param {import("./live.js").LiveTask} live */
export function answer(live) {
  const node = h("div.answer");
  let asked = "";
  let rendered = h("div");
  const render = coalesced(async () => {
    rendered = asked ? await markdown(live.task.id, asked) : h("div");
    live.changed();
  });

  function update() {
    const { task, journal } = live;
    if (ended(task)) return refill(node, task.seq, () => task.answer_html && prose(task.answer_html));
    if (journal.draft !== asked) {
      asked = journal.draft;
      render();
    }
    if (!rendered.isConnected) fill(node, asked && rendered);
  }
  return { node, update };
}
