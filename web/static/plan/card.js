// The plan card: what will happen, then what is happening, then what happened.

import { ended } from "../chat/live.js";
import { statusWords } from "../chat/progress.js";
import { badge } from "../core/controls.js";
import { arrange, el, h, keyed, refill } from "../core/dom.js";
import { count } from "../core/format.js";
import { approval } from "./approval.js";
import { difference } from "./difference.js";
import { stepRow } from "./step.js";
import { plainText } from "./words.js";

/** @param {import("../chat/live.js").LiveTask} live */
export function planCard(live) {
  const head = h("header");
  const list = h("ol.steps");
  const dropped = h("div");
  const foot = h("div");
  const node = el("section.card.plan", { tabindex: -1 }, head, list, dropped, foot);
  const rows = keyed(
    (/** @type {Step} */ step) => step.id,
    (step) => stepRow(live, step.id),
  );
  /** @type {Task | undefined} */
  let drawn;
  /** @type {ReturnType<typeof rows>} */
  let shown = [];

  /** @param {Task} task @param {Plan} plan */
  function draw(task, plan) {
    const decision = task.decisions.find((d) => d.kind === "plan");
    const steps = Object.assign(
      task.steps.filter((step) => !step.replaced),
      { today: plan.schedule ? undefined : task.today },
    );
    const written = new Map(plan.steps.map((step) => [step.id, step]));
    const changes = difference(decision && task.replaces, decision?.plan.steps ?? [], steps);
    const stages = Map.groupBy(
      steps.filter((step) => !step.kept),
      (step) => step.stage,
    );

    node.classList.toggle("proposed", Boolean(decision));
    refill(head, [task.plan_hash, task.status, decision?.id], () => [
      h("h3.eyebrow", `${changes.revised ? "Revised plan" : "Plan"} · ${count(steps.length, "step")}`),
      badge(decision ? "Needs your approval" : statusWords[task.status], task.status),
      plan.summary && el("p.headline", { dir: "auto" }, plainText(plan.summary, steps)),
    ]);
    shown = rows(steps);
    steps.forEach((step, i) => {
      const beside = step.kept ? [] : (stages.get(step.stage) ?? []);
      shown[i].update({
        step,
        written: written.get(step.id) ?? step,
        order: steps,
        beside,
        change: changes.of(step),
        proposed: Boolean(decision),
        over: ended(task),
      });
    });
    arrange(
      list,
      shown.map((row) => row.node),
    );
    refill(dropped, decision?.id, () => changes.dropped());
    refill(foot, decision?.id, () => decision && approval(live, decision, steps));
  }

  function update() {
    const { task } = live;
    node.hidden = !task.plan;
    if (task.plan && task !== drawn) draw(task, task.plan);
    drawn = task;
    for (const row of shown) row.showLog();
  }
  return { node, update };
}
