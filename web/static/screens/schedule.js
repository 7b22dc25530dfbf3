// A field for a cron schedule, for people who have never heard of cron.

import { h } from "../core/dom.js";
import { field } from "../core/form.js";

const weekdays = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** @type {[string, string][]} the last three fields of a schedule, and their meaning */
const days = [
  ["* * *", "Every day"],
  ["* * 1-5", "Every weekday"],
  ...weekdays.map((day, i) => /** @type {[string, string]} */ ([`* * ${(i + 1) % 7}`, `Every ${day}`])),
  ["1 * *", "On the first of each month"],
];

/** @param {string} [schedule] @returns {import("../core/form.js").Field} */
export function scheduleField(schedule = "") {
  const [, minute = "0", hour = "9", on] = /^(\d+) (\d+) (.+)$/.exec(schedule) ?? [];
  const kind = days.some(([each]) => each === on) ? on : schedule && "cron";
  const repeat = field({
    name: "schedule",
    label: "Runs",
    value: kind,
    options: [["", "Only when I start it"], ...days, ["cron", "On another schedule"]],
  });
  const time = field({ name: "time", label: "At", type: "time", value: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` });
  const cron = field({
    name: "cron",
    label: "Cron schedule",
    value: schedule,
    placeholder: "*/30 9-17 * * 1-5",
    hint: "Minute, hour, day, month, weekday.",
  });
  const show = () => {
    cron.node.hidden = repeat.read() !== "cron";
    time.node.hidden = !repeat.read() || !cron.node.hidden;
    cron.input.required = !cron.node.hidden;
    time.input.required = !time.node.hidden;
  };
  repeat.input.addEventListener("change", show);
  show();
  return {
    ...repeat,
    node: h("div.pairs", repeat.node, time.node, cron.node),
    fail: (message) => (cron.node.hidden ? repeat : cron).fail(message),
    read() {
      if (!cron.node.hidden) return cron.read();
      const [hours, minutes] = time.read().split(":").map(Number);
      return repeat.read() && `${minutes} ${hours} ${repeat.read()}`;
    },
  };
}
