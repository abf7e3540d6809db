// How a log tells time: by dates (seconds here, shown in UTC), or by step numbers.
import { count } from "./words.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const UNITS = { year: 365 * DAY, month: 30 * DAY, week: 7 * DAY, day: DAY, hour: HOUR, minute: MINUTE, second: 1 };
const DATE = { day: "numeric", month: "short" };
const TIME = { hour: "2-digit", minute: "2-digit" };

function writer(parts) {
  const format = new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" });
  return (time) => format.format(time * 1000);
}
const [second, minute, day, month] =
  [{ ...TIME, second: "2-digit" }, TIME, DATE, { month: "short", year: "numeric" }].map(writer);

const dates = {
  steps: false,
  periods: [1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, UNITS.week, UNITS.month, UNITS.year],
  // As in the API, a time with no zone is in UTC.
  read: (text) => Date.parse(/[T ][\d:.]+$/.test(text) ? `${text}Z` : text) / 1000,
  write: (time) => new Date(Math.round(time * 1000)).toISOString().replace(".000", ""),
  date: writer({ ...DATE, year: "numeric" }),
  moment: writer({ ...DATE, year: "numeric", ...TIME }),
  tick(time, gap) {
    if (gap >= 28 * DAY) return month(time);
    return (time % DAY === 0 ? day : gap < MINUTE ? second : minute)(time);
  },
  length(seconds) {
    const fits = ([, size]) => seconds >= 1.5 * size || seconds === size;
    const [unit, size] = Object.entries(UNITS).find(fits) ?? ["second", 1];
    return count(Math.round(seconds / size), unit);
  },
};

const step = (time) => `step ${time.toLocaleString("en")}`;
const steps = {
  steps: true,
  periods: Array.from({ length: 13 }, (_, power) => [10 ** power, 5 * 10 ** power]).flat(),
  read: Number,
  write: (time) => String(Number(time.toFixed(6))), // the API's resolution
  date: step,
  moment: step,
  tick: (time) => time.toLocaleString("en"),
  length: (length) => count(length, "step"),
};

export const clockOf = (summary) => (typeof summary.now === "number" ? steps : dates);

/** A length as it reads after "per" or "the next": "week", "6 hours". */
export const period = (clock, length) => clock.length(length).replace(/^1 /, "");

/** Round periods that cover a span, as many as fit in about `most`. One starts at `edge`. */
export function divide(clock, start, end, most, edge = 0) {
  const size = clock.periods.find((size) => (end - start) / size <= most) ?? (end - start) / most;
  const first = edge + Math.floor((start - edge) / size) * size;
  const bins = Math.floor((end - first) / size) + 1;
  return { size, bins, first, last: first + bins * size };
}
