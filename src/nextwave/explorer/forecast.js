// An item's adoption curve, carried on by its forecast.
//
// A forecast is an interval for one number, the total at the end of the horizon. So the curve is a
// running total, the interval is a bar at that end, and the fan only leads the eye there.
import { chart, ink, line } from "./charts.js";
import { count, number } from "./words.js";

const POINTS = 60; // enough for a smooth curve

/** The running total of an item's adopters from one time to another, as [times, totals]. */
async function totals({ ask, clock }, item_id, from, to, at) {
  const { results } = await ask("activity", { item_id, bins: POINTS, since: clock.write(from), at });
  let total = 0;
  const running = [0, ...results.map((row) => (total += row.adoptions))];
  return [running.map((_, bin) => (bin === POINTS ? to : from + ((to - from) * bin) / POINTS)), running];
}

/** The curve since a time and, in a replay, how it really went on and how many it `gained`. */
export async function curveOf(page, item_id, since) {
  const { clock, now, end, horizon, replay, route } = page;
  const until = now + horizon;
  const [past, real] = await Promise.all([
    totals(page, item_id, since, now, route.at),
    replay && now < end && totals(page, item_id, now, Math.min(until, end), clock.write(until)),
  ]);
  return { past, real, gained: real ? real[1].at(-1) : null };
}

export const interval = ({ low, high }) => (low === high ? number(low) : `${number(low)}–${number(high)}`);

/** A sparkline of recent gains; or, given the `total` so far, a full chart. */
export function forecastChart({ clock, now, horizon }, { past, real }, forecast, total) {
  const until = now + horizon;
  const recent = past[1].at(-1);
  const reached = total ?? recent;
  const raised = ([times, values], by) => [times, values.map((value) => value + by)];
  const ray = (gain) => (forecast ? [[now, until], [reached, reached + gain]] : [[], []]);
  const describe = (time, [before, after]) =>
    forecast && time === until
      ? [`${interval(forecast)} more expected`, `by ${clock.moment(time)}`]
      : [count(before ?? after, "adopter"), `by ${clock.moment(time)}`];
  const label = `${count(recent, "adopter")} since ${clock.moment(past[0][0])}`;
  return chart(clock, {
    label: forecast ? `${label}, and ${interval(forecast)} more expected` : label,
    floor: reached - recent,
    describe: total != null && describe,
    layers: [
      { data: raised(past, reached - recent), ...line("accent", { fill: ink("wash") }) },
      { data: real ? raised(real, reached) : [[], []], ...line("real") },
      { data: ray(forecast?.score), ...line("accent", { width: 1.5, dash: [4, 4] }) },
      { data: ray(forecast?.high), ...line("clear") },
      { data: ray(forecast?.low), ...line("clear") },
    ],
    bands: [{ series: [4, 5], fill: ink("fan") }],
    plugins: forecast ? [{ hooks: { draw: (plot) => whisker(plot, until, reached, forecast) } }] : [],
  });
}

function whisker(plot, time, reached, { low, high }) {
  const { ctx } = plot;
  const x = plot.valToPos(time, "x", true);
  const [bottom, top] = [low, high].map((gain) => plot.valToPos(reached + gain, "y", true));
  ctx.save();
  Object.assign(ctx, { strokeStyle: ink("accent"), lineWidth: 4 * devicePixelRatio, lineCap: "round" });
  ctx.setLineDash([]);
  ctx.stroke(new Path2D(`M${x} ${bottom}V${top}`));
  ctx.restore();
}
