// A new chat. Until there is a model, it offers set-up and plans that need none.

import { post } from "../core/api.js";
import { awaited, button } from "../core/controls.js";
import { h } from "../core/dom.js";
import { isAdmin, loadSession, session } from "../core/session.js";
import { started } from "./start.js";

/** @param {HTMLElement} composer */
export function welcome(composer) {
  const promise = h(
    "p.lead",
    "You see the plan first. What you approve is what runs, and you can watch it, stop it and undo it.",
  );
  if (session.model) return h("div.welcome", h("h1", "What needs doing?"), promise, composer);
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
