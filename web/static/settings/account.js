// The user's own profile and sign-in.

import { patch, post, url } from "../core/api.js";
import { button, toast } from "../core/controls.js";
import { ask, reveal } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { field, submittable, withValues } from "../core/form.js";
import { sentence } from "../core/format.js";
import { loadSession, session } from "../core/session.js";
import { section } from "../screens/layout.js";

const week = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** @param {string} name */
export async function showSignInLink(name) {
  const link = await post(url`/api/users/${name}/link`);
  await reveal(`Sign-in link for ${name}`, "It works once, for whoever opens it first.", new URL(link.url, location.href).href);
}

/** @type {View} */
export default async function account() {
  await loadSession();
  const { me } = session;
  const password = () =>
    ask(
      "Set a password",
      [{ name: "password", label: "New password", type: "password", required: true, autocomplete: "new-password" }],
      "Save",
      (values) => patch("/api/me", values).then(() => toast("Your password is set")),
    );
  const signOut = () => {
    history.replaceState(null, "", "/");
    return post("/signout").then(() => location.reload());
  };
  return [
    section("About you", "Errand uses this to understand “tomorrow”, “nearby” and “when I am free”.", null, profile(me)),
    section(
      "Signing in",
      `You are signed in as ${me.name}, with the role ${me.role}.`,
      null,
      h(
        "div.actions",
        button(me.has_password ? "Change password" : "Set a password", password),
        button("Sign in on another device", () => showSignInLink(me.name)),
        button("Sign out", signOut),
      ),
    ),
  ];
}

/** @param {User} me */
function profile(me) {
  const paired = [
    field({
      name: "timezone",
      label: "Time zone",
      value: me.timezone,
      placeholder: me.effective_timezone,
      suggestions: Intl.supportedValuesOf("timeZone"),
    }),
    field({ name: "location", label: "Location", value: me.location, placeholder: "Town and country" }),
    field({ name: "work_start", label: "Work starts", type: "time", value: me.work_start }),
    field({ name: "work_end", label: "Work ends", type: "time", value: me.work_end }),
  ];
  const days = week.map((day) =>
    field({ name: day, label: sentence(day), type: "checkbox", value: me.work_days?.includes(day) }),
  );
  const approve = field({
    name: "approve",
    label: "Approval",
    value: me.approve,
    options: [
      [false, "Ask me about every plan"],
      ["reads", "Run plans that only read at once"],
      [true, "Run every plan at once"],
    ],
    hint: "Rules still hold, and a plan that sends your private data out always waits for you.",
  });
  /** @param {Record<string, Json>} values */
  async function save(values) {
    session.me = await patch("/api/me", { ...values, work_days: days.filter((day) => day.read()).map((day) => day.name) });
    toast("Saved");
  }
  const content = [
    h(
      "div.pairs",
      paired.map((each) => each.node),
    ),
    h(
      "fieldset",
      h("legend", "Working days"),
      h(
        "div.days",
        days.map((day) => day.node),
      ),
    ),
    approve.node,
  ];
  return submittable(content, "Save", () => withValues([...paired, approve], save));
}
