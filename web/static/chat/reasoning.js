// The planner's thoughts and looks: open while it plans, and folded away after.

import { arrange, el, following, h, keyed, refill } from "../core/dom.js";
import { sentence, ticking } from "../core/format.js";
import { icon } from "../core/icons.js";

/** @param {import("./live.js").LiveTask} live */
export function reasoning(live) {
  const list = el("ol.thoughts", { tabindex: 0, "aria-label": "Reasoning" });
  const summary = h("summary", icon("right"), "Reasoning");
  const fold = h("details.fold.reasoning", summary, list);
  const retry = h("div");
  const rows = keyed(String, () => h("li"));
  let chosen = false;
  summary.addEventListener("click", () => {
    chosen = true;
    live.readJournal();
    live.changed();
  });

  function update() {
    const { task, journal } = live;
    fold.hidden = !task.reasoned && !journal.entries.size;
    if (!chosen) fold.open = task.status === "planning" && !task.plan && !journal.draft;
    const wait = task.finished ? undefined : journal.retry;
    refill(
      retry,
      wait,
      () => wait && h("p.notice.warn", `${sentence(wait.error)}. Trying again in `, ticking("until", wait.at), "."),
    );
    if (fold.hidden || (!chosen && !fold.open)) return;
    following(list, () => {
      const items = rows([...journal.entries.keys()]);
      [...journal.entries.values()].forEach(({ kind, text, error }, i) => {
        items[i].className = kind;
        refill(items[i], [text.length, error], () => [
          kind === "look" && icon("eye"),
          kind === "you" && "You: ",
          text.trim(),
          error && ` (${error})`,
        ]);
      });
      arrange(list, items);
    });
  }
  return { node: h("div", fold, retry), update };
}
