// The user's own profile and sign-in.

import { patch, post, url } from "../core/api.js";
import { button, toast } from "../core/controls.js";
import { ask, confirm, reveal } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { field, nodes, submittable, withValues } from "../core/form.js";
import { sentence } from "../core/format.js";
import { loadSession, session } from "../core/session.js";
import { section } from "../screens/layout.js";

/** @typedef {(values: Record<string, Json>) => Promise<User>} Change saves some fields of a user */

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
  /** @type {Change} */
  const change = async (values) => {
    session.me = await patch("/api/me", values);
    return session.me;
  };
  const signOut = () => {
    history.replaceState(null, "", "/");
    return post("/signout").then(() => location.reload());
  };
  return [
    section("About you", "Errand uses this to understand “tomorrow”, “nearby” and “when I am free”.", null, profile(me, change)),
    section(
      "Signing in",
      `You are signed in as ${me.name}, with the role ${me.role}.`,
      null,
      h(
        "div.actions",
        passwordButtons(me, change),
        button("Sign in on another device", () => showSignInLink(me.name)),
        button("Sign out", signOut),
      ),
    ),
  ];
}

/** @param {User} user @param {Change} change */
export function passwordButtons({ name, has_password }, change) {
  const effect = `Other browsers signed in as ${name} are signed out.`;
  /** @param {Record<string, Json>} values */
  async function save(values) {
    const user = await change(values);
    show(user.has_password);
    toast(user.has_password ? "The password is set" : "The password is removed");
  }
  const set = button("", () =>
    ask(
      `Set a password for ${name}`,
      [{ name: "password", label: "New password", type: "password", required: true, autocomplete: "new-password" }],
      "Save",
      save,
      effect,
    ),
  );
  const remove = button("Remove password", () =>
    confirm(`Remove the password of ${name}?`, `${effect} Signing in will take a link.`, "Remove", () => save({ password: "" })),
  );
  /** @param {boolean} has */
  function show(has) {
    set.textContent = has ? "Change password" : "Set a password";
    remove.hidden = !has;
  }
  show(has_password);
  return [set, remove];
}

/** @param {User} user @param {Change} change */
export function profile(user, change) {
  const paired = [
    field({
      name: "timezone",
      label: "Time zone",
      value: user.timezone,
      placeholder: user.effective_timezone ?? "The server’s",
      suggestions: Intl.supportedValuesOf("timeZone"),
    }),
    field({ name: "location", label: "Location", value: user.location, placeholder: "Town and country" }),
    field({ name: "work_start", label: "Work starts", type: "time", value: user.work_start }),
    field({ name: "work_end", label: "Work ends", type: "time", value: user.work_end }),
  ];
  const days = week.map((day) =>
    field({ name: day, label: sentence(day), type: "checkbox", value: user.work_days?.includes(day) }),
  );
  const approve = field({
    name: "approve",
    label: "Approval",
    value: user.approve,
    options: [
      [false, "Ask about every plan"],
      ["reads", "Run plans that only read at once"],
      [true, "Run every plan at once"],
    ],
    hint: "Rules still hold, and a plan that sends private data out always waits.",
  });
  /** @param {Record<string, Json>} values */
  async function save(values) {
    await change({ ...values, work_days: days.filter((day) => day.read()).map((day) => day.name) });
    toast("Saved");
  }
  const content = [
    h("div.pairs", nodes(paired)),
    h("fieldset", h("legend", "Working days"), h("div.days", nodes(days))),
    approve.node,
  ];
  return submittable(content, "Save", () => withValues([...paired, approve], save));
}
