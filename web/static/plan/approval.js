// The foot of a proposed plan: what approving it allows, and the choices.

import { patch } from "../core/api.js";
import { button, toast } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { listed, sentence, when } from "../core/format.js";
import { icon } from "../core/icons.js";
import { session } from "../core/session.js";
import { valueView } from "../core/value.js";
import { numberOf, plainText, stepNumbers } from "./words.js";

/** @param {import("../chat/live.js").LiveTask} live @param {Decision} decision @param {Step[]} order */
export function approval(live, decision, order) {
  const { inputs, sends, irreversible, denied, schedule, reason } = decision;
  // Errand itself wrote an undo's titles, and they name an event where its target is only a uid.
  const titled = (/** @type {Consequence} */ { step, text }) => ({ step, text: order[numberOf(step, order) - 1]?.title ?? text });
  const writes = live.task.undoes && !live.task.revision ? decision.writes?.map(titled) : decision.writes;
  const onlyReads = !writes?.length && !schedule;

  /** @param {import("../core/icons.js").IconName} picture @param {string} heading @param {Child} content @param {string} [tone] */
  const term = (picture, heading, content, tone = "") => h(`div${tone}`, h("dt", icon(picture), heading), h("dd", content));
  /** @param {Consequence[]} lines */
  const bySteps = (lines) =>
    [...Map.groupBy(lines, (line) => line.text)].map(([text, same]) =>
      h(
        "p",
        plainText(sentence(text), order),
        " ",
        h(
          "span.hint",
          stepNumbers(
            same.map((line) => line.step),
            order,
          ),
        ),
      ),
    );

  const edit = async () =>
    (await import("../screens/editor.js")).editPlan(decision.plan, (plan) => live.decide(decision, "edit", { plan }));
  const revise = () =>
    ask(
      "Ask for a change",
      [{ name: "text", label: "What should be different?", type: "textarea", required: true }],
      "Send",
      ({ text }) => live.decide(decision, "revise", { text }),
    );
  async function trustReads() {
    await live.decide(decision, "approve");
    session.me = await patch("/api/me", { approve: "reads" });
    toast("Plans that only read will now run at once. You can change this in Settings.");
  }

  return h(
    "div.approval",
    reason && h("p.notice.warn", sentence(reason)),
    h(
      "dl.terms",
      inputs && term("sliders", "Inputs", valueView(inputs)),
      term(
        "edit",
        "Changes",
        writes?.length ? bySteps(writes) : schedule ? "Only saves a routine" : "Nothing. This plan only reads.",
      ),
      term("out", "Sends", sends?.length ? bySteps(sends) : "Nothing to any site or service"),
      irreversible?.length
        ? term("warning", "Cannot be undone", bySteps(irreversible), ".bad")
        : !onlyReads && !schedule && term("undo", "Undo", "Every change can be undone"),
      denied?.length && term("close", "Will be refused", bySteps(denied), ".bad"),
      schedule &&
        term("repeat", "Repeats", [
          h("p", sentence(schedule.words), ", without asking again"),
          h("p.hint", `Next: ${listed(schedule.next.slice(0, 3).map(when))}`),
        ]),
    ),
    h(
      "div.actions",
      button([icon("check"), "Approve"], () => live.decide(decision, "approve"), ".primary"),
      session.model && button("Ask for a change", revise),
      button("Edit", edit),
      button("Reject", () => live.decide(decision, "reject"), ".quiet.last"),
    ),
    onlyReads && !session.me.approve && button("Approve plans that only read from now on", trustReads, ".link"),
  );
}
