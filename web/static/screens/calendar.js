// An agenda: a month's events, day by day.

import { get, getPages, patch, post, remove, request, url } from "../core/api.js";
import { button, downloadLink, failure, filePicker, iconButton, toast } from "../core/controls.js";
import { ask } from "../core/dialog.js";
import { el, fill, h } from "../core/dom.js";
import { field } from "../core/form.js";
import { addDays, clip, count, dayWords, formatTime } from "../core/format.js";
import { coalesced, onTasksChanged } from "../core/stream.js";
import { addButton, empty, picker, row, screen } from "./layout.js";

/** @typedef {{uid: string, summary: string, start: string, end: string, all_day: boolean, recurring: boolean, location: string, description: string}} CalendarEvent */

const span = 28;

/** A moment on the user's wall clock, as a date field writes it. @param {string | number} time */
const wallClock = (time) => formatTime(time, { dateStyle: "short", timeStyle: "short" }, "sv").replace(" ", "T");

/** @type {View} */
export default async function calendar(_, signal) {
  /** @type {Connection[]} */
  const connections = (await getPages("/api/connections")).items;
  const names = connections
    .filter(({ kind }) => kind === "caldav" || kind === "ics")
    .map(({ name }) => /** @type {[string, string]} */ ([name, name]));
  const which = picker("Calendar", [["default", "Built-in calendar"], ...names], () => refresh());
  const query = () => url`calendar=${which.value}`;
  const today = wallClock(Date.now()).slice(0, 10);
  const [period, agenda, download] = [
    el("strong", { "aria-live": "polite" }),
    el("div.agenda", { tabindex: -1 }),
    downloadLink("Export as an .ics file", ""),
  ];
  let from = today;

  async function load() {
    const first = from;
    period.textContent = `${dayWords(first, { month: "short" })} – ${dayWords(addDays(first, span - 1), { month: "short", year: "numeric" })}`;
    download.href = `/api/calendar/export?${query()}`;
    /** @type {{items: CalendarEvent[], unreadable?: string[]}} */
    const { items, unreadable } = await get(`/api/calendar/events?${query()}&from=${first}&to=${addDays(first, span)}`);
    // An event that began earlier is listed on the first day.
    const days = Map.groupBy(items, ({ start, all_day }) => [all_day ? start : wallClock(start).slice(0, 10), first].sort()[1]);
    const day = (/** @type {[string, CalendarEvent[]]} */ [date, events]) =>
      h(
        "section",
        h("h2.eyebrow", date === today && "Today · ", dayWords(date, { weekday: "long", month: "long" })),
        h(
          "ul.rows",
          events.map((event) => eventRow(event, query(), refresh)),
        ),
      );
    const none = empty(
      "calendar",
      "Nothing in these four weeks",
      "Add an event, import an .ics file, or connect a calendar in Settings.",
    );
    fill(
      agenda,
      unreadable?.map((why) => h("p.notice.warn", why)),
      items.length ? [...days].map(day) : none,
    );
  }
  const show = () => load().catch((error) => fill(agenda, failure(error)));
  /** @type {() => unknown} */
  const refresh = coalesced(show);
  const go = (/** @type {string} */ day) => {
    from = day;
    refresh();
  };

  /** @param {File[]} files */
  async function importFiles(files) {
    for (const file of files)
      toast(`Imported ${count((await request("POST", `/api/calendar/import?${query()}`, file)).imported, "event")}`);
    refresh();
  }
  const add = () => {
    const blank = { summary: "", start: `${from}T09:00`, end: `${from}T10:00`, location: "", description: "" };
    /** @type {[string, string][]} */
    const options = [
      ["", "Never"],
      ["daily", "Every day"],
      ["weekdays", "Every weekday"],
      ["weekly", "Every week"],
      ["monthly", "Every month"],
      ["yearly", "Every year"],
    ];
    const save = (/** @type {Json} */ values) => post(`/api/calendar/events?${query()}`, eventBody(values)).then(refresh);
    return ask("Add an event", [...eventFields(blank), { name: "repeat", label: "Repeats", options }], "Add", save);
  };

  onTasksChanged(signal, refresh);
  await show();
  const paging = [
    iconButton("left", "Earlier", () => go(addDays(from, -span))),
    iconButton("right", "Later", () => go(addDays(from, span))),
    period,
  ];
  return screen(
    "Calendar",
    "Errand reads this to find free time, and writes to it when you approve.",
    [download, filePicker("Import", "", importFiles), addButton("Add an event", add)],
    h(
      "div.filters.period",
      paging,
      button("Today", () => go(today), ".small"),
      which,
    ),
    agenda,
  );
}

/** @param {{summary: string, start: string, end: string, location: string, description: string, all_day?: boolean}} event */
function eventFields({ summary, start, end, location, description, all_day }) {
  const whole = field({ name: "all_day", label: "All day", type: "checkbox", value: all_day });
  const type = all_day ? "date" : "datetime-local";
  const times = [
    field({ name: "start", label: "Starts", type, value: start, required: true }),
    field({ name: "end", label: "Ends", type, value: end, required: true }),
  ];
  whole.input.addEventListener("change", () =>
    times.forEach(({ input }, i) => {
      const day = input.value.slice(0, 10);
      input.setAttribute("type", whole.read() ? "date" : "datetime-local");
      input.value = whole.read() ? day : `${day}T${i ? "10" : "09"}:00`;
    }),
  );
  return [
    field({ name: "summary", label: "Title", value: summary, required: true }),
    whole,
    ...times,
    field({ name: "location", label: "Place", value: location }),
    field({ name: "description", label: "Notes", type: "textarea", value: description }),
  ];
}

/** People name the last day of an event. Calendars name the day after. @param {Record<string, Json>} values */
const eventBody = ({ all_day, ...event }) => ({ ...event, end: all_day ? addDays(event.end, 1) : event.end });

/** @param {CalendarEvent} event @param {string} query @param {() => unknown} refresh */
function eventRow(event, query, refresh) {
  const { uid, summary, all_day, recurring, location, description } = event;
  const [start, end] = all_day ? [event.start, addDays(event.end, -1)] : [wallClock(event.start), wallClock(event.end)];
  const address = (series = false) =>
    `${url`/api/calendar/events/${uid}`}?${query}${series ? "&series=true" : recurring ? url`&occurrence=${event.start}` : ""}`;
  const clock = (/** @type {string} */ time) => formatTime(time, { timeStyle: "short" });
  const lastDay = end.slice(0, 10) !== start.slice(0, 10) && `Until ${dayWords(end.slice(0, 10), { month: "long" })}`;

  const save = (/** @type {Json} */ values) => patch(address(), eventBody(values)).then(refresh);
  const edit = () =>
    ask(
      "Edit event",
      eventFields({ ...event, start, end }),
      "Save",
      save,
      recurring ? "This changes one occurrence of a series." : undefined,
    );
  const scope = recurring ? [{ name: "series", label: "Delete every occurrence", type: "checkbox" }] : [];
  const erase = () =>
    ask(`Delete ${summary}?`, scope, "Delete", ({ series }) => remove(address(series)).then(refresh), "This cannot be undone.");
  return row(
    el("span", { dir: "auto" }, summary || "Untitled"),
    [
      all_day ? "All day" : `${clock(event.start)} – ${clock(event.end)}`,
      lastDay,
      recurring && "Repeats",
      location,
      clip(description, 160),
    ],
    [iconButton("edit", `Edit ${summary}`, edit), iconButton("trash", `Delete ${summary}`, erase)],
  );
}
