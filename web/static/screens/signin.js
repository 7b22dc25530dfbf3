import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { form } from "../core/form.js";

/** @param {() => unknown} enter */
export const signIn = (enter) => [
  form(
    [
      { name: "name", label: "Name", required: true, autocomplete: "username" },
      { name: "password", label: "Password", type: "password", required: true, autocomplete: "current-password" },
    ],
    "Sign in",
    (values) => post("/signin", values).then(enter),
  ),
  h("p.hint", "No password? Open the link that Errand printed when it started, or ask an admin for a sign-in link."),
];
