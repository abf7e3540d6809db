// The log as a whole: its activity, what is about to spread, and its trend-setters.
import { activityCard } from "./activity.js";
import { legend } from "./charts.js";
import { period } from "./clock.js";
import { h } from "./dom.js";
import { curveOf, forecastChart, interval } from "./forecast.js";
import { card, heading, link, meter, ranking } from "./parts.js";
import { href } from "./route.js";
import { count, number } from "./words.js";

const [TRENDS, LEADERS] = [8, 10];
const RECENT = 2; // horizons of history in a sparkline, which leaves a third for the forecast

export async function overview(page) {
  const { clock, start, now, summary } = page;
  const figures = { Adoptions: number(summary.adoptions), Users: number(summary.users), Items: number(summary.items) };
  return [
    heading("Overview", "How things spread", `From ${clock.date(Math.min(start, now))} to ${clock.date(now)}`, figures),
    activityCard(page, start),
    h("div.columns", trending(page), leaders(page)),
  ];
}

function trending(page) {
  const { ask, clock, now, end, horizon, replay, route } = page;
  const by = route.by ?? "adopters";
  const choice = (order, words) =>
    h("a", { id: `by-${order}`, href: href({ by: order }), "aria-current": order === by }, words);
  const load = async () => {
    const { results } = await ask("trending", { k: TRENDS, by });
    const curves = await Promise.all(results.map((row) => curveOf(page, row.item_id, now - RECENT * horizon)));
    const draw = (row, index) => [
      h("div.lines", link("item", row.item_id, row.title),
        h("span.detail", `${number(row.previous)} in the last ${period(clock, horizon)}`)),
      forecastChart(page, curves[index], row),
      h("div.figure", h("b", `+${number(row.score)}`), h("span.detail", interval(row))),
      curves[index].real && h("div.figure.real", h("b", `+${number(curves[index].gained)}`),
        h("span.detail", now + horizon > end ? "so far" : "really")),
    ];
    return [
      ranking(results, draw, "Nothing has been adopted yet."),
      results.length > 0 &&
        legend({ curve: "Adopters so far", expected: "Expected", interval: "80% interval", real: replay && "What happened" }),
    ];
  };
  const orders = h("nav.choices", { "aria-label": "Order" }, choice("adopters", "Most adopters"), choice("growth", "Fastest growth"));
  return card("About to spread", `New adopters expected in the next ${period(clock, horizon)}`, load, orders);
}

const leaders = ({ ask }) =>
  card("Trend-setters", "What they adopt, others adopt after them", async () => {
    const { results } = await ask("leaders", { k: LEADERS });
    const draw = (row) => [
      h("div.lines", link("user", row.user_id), h("span.detail", count(row.adoptions, "adoption"))),
      meter(row.score, results[0].score),
    ];
    return ranking(results, draw, "Nobody has followers yet.");
  });
