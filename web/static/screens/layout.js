// What the screens have in common: a heading, and a list that the API fills.

import { getPages, remove } from "../core/api.js";
import { button, failure, iconButton } from "../core/controls.js";
import { confirm } from "../core/dialog.js";
import { arrange, el, fill, h, keyed } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { coalesced } from "../core/stream.js";

/** @param {"h1" | "h2"} level @param {string} title @param {string} intro @param {Child} actions */
const heading = (level, title, intro, actions) =>
  h("header.heading", h(level, title), h("div.actions", actions), h("p.muted", intro));

/** @param {string} title @param {string} intro @param {Child} actions @param {...Child} content */
export const screen = (title, intro, actions, ...content) => h("div.screen", heading("h1", title, intro, actions), content);

/** @param {string} title @param {string} intro @param {Child} actions @param {...Child} content */
export const section = (title, intro, actions, ...content) => h("section.part", heading("h2", title, intro, actions), content);

/** @param {string} words @param {() => unknown} action */
export const addButton = (words, action) => button([icon("plus"), words], action, ".primary");

/** @param {import("../core/icons.js").IconName} picture @param {string} fact @param {string} advice what to do next */
export const empty = (picture, fact, advice) => h("div.empty", icon(picture), h("strong", fact), h("p.muted", advice));

export const noMatch = () => empty("search", "Nothing matches", "Try other words, or clear the search.");

/**
 * @param {Child} title
 * @param {Child[]} details short facts, of which the empty ones are left out
 * @param {Child} [actions]
 * @param {Child} [more] goes below
 */
export const row = (title, details, actions, more) =>
  h(
    "li.row",
    h("div.name", title),
    h("div.actions", actions),
    h(
      "div.facts",
      details.map((each) => each && h("span", each)),
    ),
    more && h("div.more", more),
  );

/** @param {string} name @param {string} consequence @param {string} address @param {() => unknown} after @param {string} [verb] */
export const deleteButton = (name, consequence, address, after, verb = "Delete") =>
  iconButton("trash", `${verb} ${name}`, () => confirm(`${verb} ${name}?`, consequence, verb, () => remove(address).then(after)));

/** @param {string} words @param {() => unknown} oninput */
export const searchBox = (words, oninput) => el("input", { type: "search", placeholder: words, "aria-label": words, oninput });

/** @param {string} words @param {[string, string][]} options @param {() => unknown} onchange @param {string} [chosen] */
export const picker = (words, options, onchange, chosen) =>
  el(
    "select",
    { "aria-label": words, hidden: options.length < 2, onchange },
    options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );

const pageSize = 100;

/**
 * A list of what the API has at an address. Await its `load` before showing it, and call `refresh` after a change.
 * @template Item
 * @param {() => string} address
 * @param {(item: Item) => HTMLElement} rowOf
 * @param {() => Child} none
 * @param {(items: Item[]) => Item[]} [select] filters or sorts
 */
export function collection(address, rowOf, none, select = (items) => items) {
  const list = h("ul.rows");
  const end = h("div.end");
  const rows = keyed(JSON.stringify, rowOf);
  let wanted = pageSize;

  async function load() {
    const page = await getPages(address(), wanted);
    const items = select(page.items);
    const more = () => {
      wanted = page.items.length + pageSize;
      return load();
    };
    arrange(list, rows(items));
    fill(end, page.next ? button("Show more", more) : !items.length && none());
  }
  /** @type {() => Promise<void>} */
  const refresh = coalesced(() => load().catch((error) => fill(end, failure(error))));
  return { node: el("div", { tabindex: -1 }, list, end), load, refresh };
}
