// Who approved and ran what, across all users.

import { statusWords } from "../chat/progress.js";
import { getPages, url } from "../core/api.js";
import { badge, fold } from "../core/controls.js";
import { h } from "../core/dom.js";
import { count, label, listed, when } from "../core/format.js";
import { inPages, visible } from "../core/value.js";
import { toolName } from "../plan/words.js";
import { collection, empty, picker, row, section } from "../screens/layout.js";

/**
 * @typedef {{tool: string, status: string, verdicts: {resource: string, effect: string, rule?: string}[]}} Call
 * @typedef {object} Audit
 * @property {string} user
 * @property {string} [token]
 * @property {string} workspace
 * @property {string} created
 * @property {string} status
 * @property {boolean} [erased]
 * @property {{kind: string, choice: string, by: string}[]} answers
 * @property {Call[]} calls
 */

/** @type {View} */
export default async function audit() {
  const users = (await getPages("/api/users")).items.map(({ name }) => /** @type {[string, string]} */ ([name, name]));
  const whose = picker("User", [["", "Everyone"], ...users], () => list.refresh());
  const none = () => empty("eye", "Nothing has run yet", "Each task will be listed here with its decisions and calls.");
  /** @type {Collection} */
  const list = collection(() => url`/api/audit?limit=100&user=${whose.value}`, auditRow, none);
  await list.load();
  return section("Audit", "Who decided what, and which rule let each call through.", whose, list.node);
}

/** @param {Audit} audit */
function auditRow({ user, token, workspace, created, status, erased, answers, calls }) {
  const decided = answers.map(
    ({ kind, choice, by }) => `${label(kind)}: ${choice.replaceAll("_", " ")} ${by ? `by ${by}` : "in advance"}`,
  );
  const tools = listed([...new Set(calls.map((call) => toolName(call.tool)))]);
  const details = () => inPages(h("ol.outline"), calls.length, 50, (from, to) => calls.slice(from, to).map(callRow));
  return row(
    [user, h("span.muted", tools || "No calls")],
    [when(created), `In ${workspace}`, token && `Token ${token}`, ...decided, erased && "Deleted since"],
    badge(statusWords[status], status),
    calls.length && fold(count(calls.length, "call"), details),
  );
}

/** @param {Call} call */
const callRow = ({ tool, status, verdicts }) =>
  h(
    "li",
    `${toolName(tool)} · ${statusWords[status]}`,
    verdicts.map(({ resource, effect, rule }) =>
      h("p", badge(label(effect), effect), " ", h("span.exact", visible(resource)), " ", h("span.hint", rule)),
    ),
  );
