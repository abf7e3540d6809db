// The flow diagram: what comes before one item or user and what comes after, joined by ribbons.
import { h } from "./dom.js";
import { card, empty, link } from "./parts.js";
import { count } from "./words.js";

const LINKS = 6; // on each side
const [ROW, THICKEST, THINNEST] = [100, 32, 3]; // in the ribbons' own units

// For each chain: its title, the column that counts passages and its noun, and the two sides.
const CHAINS = {
  item: ["Before and after", "people", "user",
    ["previous-items", "previous_item_id", "Adopted before"], ["next-items", "next_item_id", "Adopted after"]],
  user: ["Following and followers", "items", "item",
    ["following", "leader_id", "Follows"], ["followers", "follower_id", "Followed by"]],
};

export function flowCard({ ask, clock }, kind, id, name) {
  const [title, weight, noun, before, after] = CHAINS[kind];
  const rowsOf = async ([question]) =>
    (await ask(question, { [`${kind}_id`]: id, k: LINKS })).results.toSorted((a, b) => b[weight] - a[weight]);
  return card(title, `How many ${noun}s went each way, and their typical delay`, async () => {
    const [earlier, later] = await Promise.all([before, after].map(rowsOf));
    const most = Math.max(1, ...[...earlier, ...later].map((row) => row[weight]));
    const side = (when, [, column, label], rows) => {
      const draw = (row) => h("li", link(kind, row[column], row.title),
        h("span.detail", count(row[weight], noun), row.delay != null && ` · ${clock.length(row.delay)} ${when}`));
      return h(`div.side.${when}`, { role: "group", "aria-label": label }, h("h3", label),
        rows.length ? h("div.links", h("ol", rows.map(draw)), ribbons(rows.map((row) => row[weight] / most))) : empty("None yet."));
    };
    return h("div.flow", side("earlier", before, earlier), h("div.centre", h("bdi", name)), side("later", after, later));
  });
}

/** One ribbon from each row, gathered into a bundle at the middle of the far edge. */
function ribbons(shares) {
  const widths = shares.map((share) => Math.max(THINNEST, THICKEST * share));
  const height = ROW * shares.length;
  let bundle = (height - widths.reduce((sum, width) => sum + width)) / 2;
  const paths = widths.map((width, row) => {
    const [from, to] = [ROW * (row + 0.5) - width / 2, bundle];
    bundle += width;
    const back = `C50 ${to + width} 50 ${from + width} 0 ${from + width}`;
    return h("path", { d: `M0 ${from}C50 ${from} 50 ${to} 100 ${to}v${width}${back}z` });
  });
  return h("div.ribbons", h("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true }, paths));
}
