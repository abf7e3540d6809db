// Adoptions up to the end of the log, of one item or of all.
import { bars, chart, legend } from "./charts.js";
import { divide, period } from "./clock.js";
import { card } from "./parts.js";
import { count } from "./words.js";

const BAR = 6; // pixels of the window for each bar, at least

export function activityCard({ ask, clock, end, now, replay }, start, item_id) {
  const { size, bins, first, last } = divide(clock, start, end, innerWidth / BAR, replay ? now : 0);
  const note = `Adoptions per ${period(clock, size)}`;
  return card("Activity", note, async () => {
    const { results } = await ask("activity", { item_id, bins, since: clock.write(first), at: clock.write(last) });
    const values = results.map((row) => row.adoptions);
    const times = values.map((_, bin) => first + (bin + 0.5) * size);
    const side = (past) => [times, values.map((value, bin) => (!replay || times[bin] < now) === past ? value : null)];
    return [
      chart(clock, {
        label: `${note}, at most ${count(Math.max(...values), "adoption")}`,
        span: [first, last],
        layers: [{ data: side(true), ...bars("soft") }, { data: side(false), ...bars("real-soft") }],
        describe: (time, [past, later]) => [count(past ?? later, "adoption"), `from ${clock.moment(time - size / 2)}`],
      }),
      replay && legend({ past: "Before this moment", later: "What came after" }),
    ];
  });
}
