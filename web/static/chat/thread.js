// A conversation's tasks, oldest first, kept up to date.

import { button } from "../core/controls.js";
import { arrange, el, fill, h, keyed } from "../core/dom.js";
import { coalesced, subscribe } from "../core/stream.js";
import { ended } from "./live.js";
import { progressLine } from "./progress.js";
import { taskView } from "./task.js";

const pageSize = 40;

/** @param {string} conversation @param {AbortSignal} signal @param {(cursor: string, limit: number) => Promise<Page<Task>>} fetchPage */
export function thread(conversation, signal, fetchPage) {
  /** @type {Map<string, ReturnType<typeof taskView>>} */
  const views = new Map();
  const list = h("div.tasks");
  const earlier = h("div.earlier");
  const column = h("div.column", earlier, list);
  const scroller = el("div.scroller", { tabindex: -1 }, column);
  const progress = h("div");
  const lines = keyed((/** @type {import("./live.js").LiveTask} */ live) => live.task.id, progressLine);
  const toEnd = stickToEnd(scroller, column, signal);

  function showProgress() {
    const open = [...views.values()].map((view) => view.live).filter((live) => !ended(live.task) && !live.gone);
    arrange(
      progress,
      lines(open).map((line) => line.update()),
    );
  }

  /** @param {Task[]} tasks */
  function add(tasks) {
    for (const task of tasks) {
      if (views.has(task.id)) continue;
      const around = (/** @type {() => void} */ show) => {
        show();
        showProgress();
      };
      views.set(task.id, taskView(task, signal, around));
    }
    const inOrder = [...views.values()].sort(
      ({ live: { task: a } }, { live: { task: b } }) => Date.parse(a.created) - Date.parse(b.created) || (a.id < b.id ? -1 : 1),
    );
    arrange(
      list,
      inOrder.map((view) => view.node),
    );
    showProgress();
  }

  /** @param {string} cursor */
  async function addPage(cursor) {
    const page = await fetchPage(cursor, pageSize);
    add(page.items);
    const more = async () => {
      const top = list.firstElementChild;
      await addPage(page.next);
      top?.scrollIntoView();
    };
    fill(earlier, page.next && button("Show earlier messages", more, ".small"));
    return page;
  }

  const addNewest = coalesced(async () => {
    for (let page = await fetchPage("", 2); ; page = await fetchPage(page.next, pageSize)) {
      const joined = !views.size || page.items.some((task) => views.has(task.id));
      add(page.items);
      if (joined || !page.next) break;
    }
  });
  subscribe(
    signal,
    (event) =>
      event.type === "task.created" &&
      (event.request?.conversation ?? conversation) === conversation &&
      !views.has(event.task) &&
      addNewest(),
    addNewest,
  );

  /** @param {Event} event */
  function claim(event) {
    const task = /** @type {CustomEvent<Task>} */ (event).detail;
    if (task.conversation !== conversation) return;
    event.preventDefault();
    add([task]);
    toEnd(true);
  }
  addEventListener("started", claim, { signal });

  /** Loads the newest tasks, back to the target if there is one, and returns the latest. @param {string} [target] */
  async function load(target) {
    let page = await addPage("");
    const latest = page.items.at(0);
    while (target && !views.has(target) && page.next) page = await addPage(page.next);
    if (target && target !== latest?.id) {
      toEnd(false);
      addEventListener("navigated", () => views.get(target)?.node.scrollIntoView(), { once: true, signal });
    }
    return latest;
  }
  return { scroller, progress, load };
}

/**
 * Keeps the end in view as it grows, until the reader scrolls up or opens something. Returns the switch for that.
 * @param {HTMLElement} scroller
 * @param {HTMLElement} content
 * @param {AbortSignal} signal
 */
function stickToEnd(scroller, content, signal) {
  let stuck = true;
  let top = 0;
  /** @type {Element | null} */
  let shown = null;
  const follow = (on = stuck) => {
    stuck = on;
    if (stuck) scroller.scrollTop = scroller.scrollHeight;
    // A plan is to be read from its first step, so one that is taller than the view does not open at its Approve button.
    const approval = content.querySelector(".task:last-child .approval");
    const plan = approval !== shown && approval?.closest(".plan");
    if (stuck && plan && plan.getBoundingClientRect().top < scroller.getBoundingClientRect().top) {
      plan.scrollIntoView();
      stuck = false;
    }
    if (scroller.isConnected) shown = approval;
    top = scroller.scrollTop;
  };
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 24) stuck = true;
    else if (scroller.scrollTop < top) stuck = false;
    top = scroller.scrollTop;
  });
  scroller.addEventListener("click", ({ target }) => target instanceof Element && target.closest("summary") && follow(false));
  const observer = new ResizeObserver(() => follow());
  observer.observe(content);
  observer.observe(scroller);
  signal.addEventListener("abort", () => observer.disconnect());
  return follow;
}
