// A new chat. Until there is a model, it offers set-up and plans that need none.

import { post } from "../core/api.js";
import { awaited, button } from "../core/controls.js";
import { h } from "../core/dom.js";
import { isAdmin, loadSession, session } from "../core/session.js";
import { started } from "./start.js";

const ideas = {
  "Find a free hour": "Find a free hour this week and book it for a walk",
  "Tidy my files": "Sort the loose files in my workspace into sensible folders",
  "Compare options": "Compare the three best-reviewed e-readers in a table, and save it",
  "Set up a routine": "Every weekday at 8, write my agenda for the day to today.md",
};

/** @param {{node: HTMLElement, suggest: (words: string) => void}} composer */
export function welcome(composer) {
  const promise = h(
    "p.lead",
    "You see the plan first. What you approve is what runs, and you can watch it, stop it and undo it.",
  );
  const starters = Object.entries(ideas).map(([name, words]) => button(name, () => composer.suggest(words), ".small"));
  if (session.model)
    return h("div.welcome", h("h1", "What needs doing?"), promise, composer.node, h("div.actions.ideas", starters));
  return h("div.welcome.first", h("h1", "Welcome to Errand"), promise, awaited(firstVisit()));
}

async function firstVisit() {
  const reopen = () => dispatchEvent(new HashChangeEvent("hashchange"));
  const [{ examples }, { modelForm }] = await Promise.all([
    import("../screens/examples.js"),
    import("../settings/model.js"),
    loadSession(),
  ]);
  if (session.model) reopen(); // chosen in another tab, or by another person
  /** @param {(typeof examples)[number]} example */
  const offer = ({ goal, shows, plan }) =>
    button([h("strong", goal), h("span.muted", shows)], () => post("/api/tasks", { goal, plan }).then(started), ".example");
  return [
    isAdmin()
      ? h("section.card", h("h2", "Choose a model"), await modelForm(reopen))
      : h("p.notice", "Errand has no model yet. Ask an admin to choose one in Settings."),
    h("h2", "Or try a plan that needs no model"),
    h("div.examples", examples.map(offer)),
  ];
}
