// One user: their history, their recommendations with the reasons, and their place in the chain.
import { chart, ink, line } from "./charts.js";
import { h } from "./dom.js";
import { flowCard } from "./flow.js";
import { ANSWERS, badges, outcome } from "./outcome.js";
import { card, empty, heading, link, ranking, unknown } from "./parts.js";
import { count, number, percent } from "./words.js";

const HISTORY = 500; // the newest adoptions; more would be dots on dots
const LISTED = 14; // about as tall as the recommendations beside them
const REASONS = 2;

export async function user(page) {
  const { ask, clock, route: { id: user_id } } = page;
  const [ever, { total, results }] = await Promise.all([
    ask("adoptions", { user_id, k: 1, at: null }),
    ask("adoptions", { user_id, k: HISTORY }),
  ]);
  if (!ever.total) return unknown("user", user_id);
  const history = results.map((row) => ({ ...row, time: clock.read(row.timestamp) }));
  const figures = { Adoptions: number(total), ...(total && { "Last active": clock.date(history.at(-1).time) }) };
  const real = outcome(page, { user_id }, "item");
  return [
    heading("User", user_id, null, figures),
    timeline(page, history, total),
    h("div.columns", recommendations(page, user_id, real), real.card, latest(page, history)),
    flowCard(page, "user", user_id, user_id),
  ];
}

function timeline({ clock, now, horizon }, history, total) {
  const earlier = total - history.length;
  const note = `${earlier ? `The latest ${HISTORY} adoptions` : "Their adoptions"}, as a running total`;
  return card("Time line", note, async () => {
    if (!total) return empty("They had adopted nothing by this moment.");
    const baskets = Map.groupBy(history, (row) => row.time);
    const times = [...baskets.keys()];
    let reached = earlier;
    const totals = times.map((time) => (reached += baskets.get(time).length));
    const end = Math.max(now, times.at(-1));
    const margin = (end - times[0] || horizon) / 50;
    const points = { show: true, size: 6, fill: ink("accent") };
    return chart(clock, {
      label: `${count(history.length, "adoption")} since ${clock.moment(times[0])}`,
      span: [times[0] - margin, end + margin],
      floor: earlier,
      layers: [{ data: [times, totals], ...line("accent", { width: 1, points, paths: uPlot.paths.stepped({ align: 1 }) }) }],
      describe(time) {
        const [first, ...rest] = baskets.get(time);
        return [`${first.title || first.item_id}${rest.length ? ` and ${rest.length} more` : ""}`, clock.moment(time)];
      },
    });
  });
}

const latest = ({ clock }, history) =>
  card("History", "Newest first", async () => {
    const draw = (row) => h("li.lines", link("item", row.item_id, row.title), h("span.detail", clock.moment(row.time)));
    const rows = history.toReversed().map(draw);
    const older = rows.splice(LISTED);
    if (!rows.length) return empty("Nothing yet.");
    const more = older.length > 0 && h("details", h("summary", `${older.length} earlier`), h("ol.history", older));
    return [h("ol.history", rows), more];
  });

const recommendations = ({ ask }, user_id, real) =>
  card("Recommended next", "With the main reasons, and each one’s share of the case", async () => {
    const [{ results }, hits] = await Promise.all([ask("recommend", { user_id, k: ANSWERS }), real.ids()]);
    const reasons = await Promise.all(results.map(({ item_id }) => ask("explain", { user_id, item_id })));
    const reason = (row) => h("li", h("span.share", percent(row.weight)), h("span", row.reason));
    const draw = (row, index) => h("div.lines",
      h("div.badged", link("item", row.item_id, row.title), badges(row, hits.has(row.item_id))),
      h("ul.reasons", reasons[index].results.slice(0, REASONS).map(reason)));
    return ranking(results, draw, "There is nothing left to recommend.");
  });
