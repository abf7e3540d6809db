// One item: its curve and forecast, what comes before and after it, and who adopts it next.
import { activityCard } from "./activity.js";
import { legend } from "./charts.js";
import { period } from "./clock.js";
import { h } from "./dom.js";
import { flowCard } from "./flow.js";
import { curveOf, forecastChart, interval } from "./forecast.js";
import { ANSWERS, badges, outcome } from "./outcome.js";
import { card, empty, heading, link, meter, ranking, unknown } from "./parts.js";
import { count, number } from "./words.js";

const RECENT = 8; // horizons of history: with more, the forecast would be a sliver

export async function item(page) {
  const { ask, clock, start, end, route: { id: item_id } } = page;
  const [ever, { results: [first] }, { total, results: [last] }] = await Promise.all([
    ask("adoptions", { item_id, k: 1, at: null }),
    ask("adoptions", { item_id, k: 1, at: null, after: clock.write(start) }),
    ask("adoptions", { item_id, k: 1 }),
  ]);
  if (!ever.total) return unknown("item", item_id);
  const { title } = ever.results[0];
  const born = first ? Math.min(clock.read(first.timestamp), end) : start;
  const figures = { Adopters: number(total), ...(last && { "Last adopted": clock.date(clock.read(last.timestamp)) }) };
  const real = outcome(page, { item_id }, "user");
  return [
    heading("Item", title || item_id, title && item_id, figures),
    h("div.columns", curve(page, item_id, born, total), audience(page, item_id, real), real.card),
    flowCard(page, "item", item_id, title || item_id),
    activityCard(page, Math.min(born, end - page.horizon), item_id),
  ];
}

function curve(page, item_id, born, total) {
  const { ask, clock, now, end, horizon } = page;
  return card("Adoption curve and forecast", "Adopters in all, as a running total", async () => {
    if (!total) return empty("Nobody had adopted it by this moment.");
    const since = Math.min(now - horizon, Math.max(born, now - RECENT * horizon));
    const [{ results: [forecast] }, curve] =
      await Promise.all([ask("trending", { only: item_id, k: 1 }), curveOf(page, item_id, since)]);
    return [
      h("p.lead",
        forecast
          ? ["About ", h("b", count(forecast.score, "new adopter")), ` expected in the next ${period(clock, horizon)} `,
            h("span", `(80% interval: ${interval(forecast)}).`), " "]
          : "It is marked unavailable, so it has no forecast. ",
        curve.real && h("b.real", `It really gained ${number(curve.gained)}${now + horizon > end ? " so far" : ""}.`)),
      forecastChart(page, curve, forecast, total),
      legend({
        curve: "Adopters so far",
        expected: forecast && "Expected",
        interval: forecast && "80% interval",
        real: curve.real && "What happened",
      }),
    ];
  });
}

const audience = ({ ask }, item_id, real) =>
  card("Likely to adopt it next", "Users who do not have it yet", async () => {
    const [{ results }, hits] = await Promise.all([ask("audience", { item_id, k: ANSWERS }), real.ids()]);
    const draw = (row) =>
      [link("user", row.user_id), badges(row, hits.has(row.user_id)), !row.fallback && meter(row.score, results[0].score)];
    return ranking(results, draw, "There is nobody left to adopt it.");
  });
