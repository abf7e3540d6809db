// What was really adopted after a replay's moment, to set beside what was predicted.
import { h } from "./dom.js";
import { card, link, ranking } from "./parts.js";

export const ANSWERS = 10; // predicted, and as many real ones to compare with
const BASKET = 1000; // the most adoptions at one instant that are looked at

/** For `of`, a user or an item: a card of the next adoptions on the `other` side, and their ids. */
export function outcome({ ask, clock, now, replay, route }, of, other) {
  async function next() {
    if (!replay) return [];
    const { results } = await ask("adoptions", { ...of, k: BASKET, after: route.at, at: null });
    // A basket has no order, so the one that holds the last place is kept whole.
    return results.filter((row, place) => place < ANSWERS || row.timestamp === results[ANSWERS - 1].timestamp);
  }
  const draw = (row) => {
    const delay = h("span.detail", `after ${clock.length(clock.read(row.timestamp) - now)}`);
    return other === "item" ? h("div.lines", link(other, row.item_id, row.title), delay) : [link(other, row.user_id), delay];
  };
  const title = other === "item" ? "Really adopted next" : "Who really adopted it next";
  const load = async () => ranking(await next(), draw, "The log holds no later adoption.");
  const panel = replay && card(title, `The next ${ANSWERS}, with ties`, load);
  if (panel) panel.classList.add("real");
  return { card: panel, ids: async () => new Set((await next()).map((row) => row[`${other}_id`])) };
}

/** The labels of one prediction: whether it came true, and whether it is only a fallback. */
export const badges = (row, hit) => [
  row.fallback && h("span.badge", { title: "Filled in with what is rising overall" }, "Fallback"),
  hit && h("span.badge.hit", "✓ Came true"),
];
