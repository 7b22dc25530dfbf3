// Outside services and their secrets.

import { patch, post, url } from "../core/api.js";
import { badge, button, failure, iconButton } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { el, fill, h } from "../core/dom.js";
import { field } from "../core/form.js";
import { addButton, collection, deleteButton, empty, row, section } from "../screens/layout.js";

/** @type {Record<string, {name: string, url?: string, secret: string, more?: string[]}>} */
const kinds = {
  caldav: { name: "Calendar (CalDAV)", url: "https://dav.example.org/", secret: "Password", more: ["username"] },
  ics: { name: "Calendar feed (.ics)", url: "https://example.org/calendar.ics", secret: "Token, if it needs one" },
  searxng: { name: "Search with SearXNG", url: "https://search.example.org", secret: "Token, if it needs one" },
  brave: { name: "Search with Brave", secret: "API key" },
  tavily: { name: "Search with Tavily", secret: "API key" },
  ntfy: { name: "Notifications by ntfy", url: "https://ntfy.sh/your-topic", secret: "Token, if it needs one" },
  webhook: { name: "Notifications by webhook", url: "https://example.org/hook", secret: "Token, if it needs one" },
  sftp: { name: "Uploads by SFTP", url: "sftp://user@example.org/folder", secret: "Password or private key", more: ["pin"] },
  http: { name: "Web service (HTTP)", url: "https://api.example.org", secret: "Token or password", more: ["username", "header"] },
};

/** @type {View} */
export default async function connections() {
  const none = () =>
    empty("out", "No connections yet", "Add one to use your own calendar, search the web, upload files or get notifications.");
  /** @type {Collection} */
  const list = collection(
    () => "/api/connections",
    (/** @type {Connection} */ each) => connectionRow(each, list.refresh),
    none,
  );
  await list.load();
  const add = () => connectionForm(undefined, (values) => post("/api/connections", values).then(list.refresh));
  return section(
    "Connections",
    "Plans use these by name. No model ever sees a secret.",
    addButton("Add a connection", add),
    list.node,
  );
}

/** @param {Connection} connection @param {() => unknown} refresh */
function connectionRow(connection, refresh) {
  const { name, kind, username } = connection;
  const address = url`/api/connections/${name}`;
  const verdict = el("div", { role: "status" });
  async function test() {
    const { ok, error } = await post(`${address}/test`);
    fill(verdict, ok ? h("p.notice.good", "It works.") : failure(error));
  }
  return row(
    [name, badge(kinds[kind]?.name ?? kind)],
    [connection.url, username],
    [
      button("Test", test, ".small"),
      iconButton("edit", `Edit ${name}`, () =>
        connectionForm(connection, ({ name, kind, ...values }) => patch(address, values).then(refresh)),
      ),
      deleteButton(name, "Its secret is erased, and plans that use it will fail.", address, refresh),
    ],
    verdict,
  );
}

/** @param {Connection | undefined} old @param {(values: Record<string, Json>) => unknown} save */
function connectionForm(old, save) {
  const fixed = Boolean(old);
  const kind = field({
    name: "kind",
    label: "Kind",
    value: old?.kind,
    disabled: fixed,
    options: Object.entries(kinds).map(([id, each]) => [id, each.name]),
  });
  const name = field({
    name: "name",
    label: "Name",
    value: old?.name,
    disabled: fixed,
    required: true,
    hint: "Letters, digits, - and _.",
  });
  const address = field({ name: "url", label: "Address", value: old?.url });
  // Not a password field, which would drop the line breaks of a private key.
  const secret = field({
    name: "secret",
    label: "Secret",
    type: "textarea",
    placeholder: old && "Type to replace the saved one",
  });
  secret.input.classList.add("masked");
  const more = [
    field({ name: "username", label: "User name", value: old?.username }),
    field({ name: "header", label: "Header for the secret", value: old?.header, hint: "Empty sends it as a bearer token." }),
    field({ name: "pin", label: "Host key", value: old?.pin, hint: "Empty trusts the first that is seen." }),
  ];
  function adapt() {
    const chosen = kinds[kind.read()];
    address.node.hidden = !chosen.url;
    address.input.setAttribute("placeholder", chosen.url ?? "");
    secret.node.querySelector("label")?.replaceChildren(chosen.secret);
    for (const each of more) each.node.hidden = !chosen.more?.includes(each.name);
  }
  kind.input.addEventListener("change", adapt);
  adapt();
  const inputs = [kind, name, address, ...more, secret];
  return ask(old ? `Edit ${old.name}` : "Add a connection", inputs, "Save", (values) => {
    for (const each of inputs) if (each.node.hidden) delete values[each.name];
    return save({ ...values, secret: values.secret || undefined });
  });
}
