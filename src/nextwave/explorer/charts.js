// Charts over time, drawn by uPlot.
import { h } from "./dom.js";

const TICK_GAPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8].flatMap((ten) => [ten, 2 * ten, 5 * ten]);
const FONT = "12px system-ui, sans-serif";
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** One of the style sheet's colours, as the theme has it now. */
export const ink = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const line = (colour, more) =>
  ({ stroke: ink(colour), width: 2, spanGaps: true, points: { show: false }, ...more });

export const bars = (colour) =>
  ({ fill: ink(colour), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.8, 40] }) });

/**
 * `layers` are uPlot series, each with its `data` as [times, values]. `describe(time, values)` gives
 * the tip under the pointer. A chart without it is a sparkline, and has no axes.
 */
export function chart(clock, { label, layers, describe, span, floor = 0, ...more }) {
  const tip = h("div.tip", { hidden: "" });
  const box = h(describe ? "time-plot.chart" : "time-plot.spark", { role: "img", "aria-label": label });
  const axis = { show: !!describe, stroke: ink("muted"), font: FONT, ticks: { show: false } };
  const options = {
    series: [{}, ...layers],
    legend: { show: false },
    padding: describe ? [10, 24, 0, 0] : [3, 5, 3, 0],
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    cursor: { show: !!describe, y: false, points: { show: false }, drag: { x: false } },
    scales: {
      x: { time: !clock.steps, range: span },
      y: { range: (_, __, most) => [floor, floor + 1.05 * Math.max(most - floor, 1)] },
    },
    axes: [
      { ...axis, size: 24, gap: 10, space: 80, grid: { show: false },
        values: (_, times, __, ___, gap) => times.map((time) => clock.tick(time, gap)) },
      { ...axis, size: 44, space: 26, incrs: TICK_GAPS, grid: { stroke: ink("line"), width: 1 },
        values: (_, values) => values.map(compact.format) },
    ],
    hooks: { setCursor: [(plot) => describe && point(plot, tip, describe)] },
    ...more,
  };
  return Object.assign(box, { options, data: uPlot.join(layers.map(({ data }) => data)), tip });
}

/** Holds a plot for as long as it is on the page, at the size that the style sheet gives it. */
class Plot extends HTMLElement {
  #plot;
  #watcher = new ResizeObserver(() => this.#plot.setSize(this.#size()));
  #size = () => ({ width: this.clientWidth, height: this.clientHeight });

  connectedCallback() {
    this.#plot = new uPlot({ ...this.options, ...this.#size() }, this.data, this);
    this.#plot.over.append(this.tip);
    this.#watcher.observe(this);
  }

  disconnectedCallback() {
    this.#watcher.disconnect();
    this.#plot.destroy();
  }
}
customElements.define("time-plot", Plot);

function point(plot, tip, describe) {
  const { idx, left } = plot.cursor;
  const [time, ...values] = plot.data.map((column) => column[idx]);
  tip.hidden = idx == null;
  if (tip.hidden) return;
  const [what, when] = describe(time, values);
  tip.replaceChildren(h("b", what), h("span", when));
  const room = plot.over.clientWidth - tip.offsetWidth;
  tip.style.left = `${Math.max(0, Math.min(left - tip.offsetWidth / 2, room))}px`;
}

/** What the marks mean: {mark: words}. Marks without words are left out. */
export const legend = (marks) =>
  h("ul.legend", Object.entries(marks).map(([mark, words]) => words && h(`li.${mark}`, words)));
