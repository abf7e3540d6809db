// What was really adopted after a replay's moment, to set beside what was predicted.
import { h } from "./dom.js";
import { card, link, ranking } from "./parts.js";

export const ANSWERS = 10; // predicted, and as many real ones to compare with

/** For `of`, a user or an item: a card of the next adoptions on the `other` side, and their ids. */
export function outcome({ ask, clock, now, replay, route }, of, other) {
  const next = async () =>
    replay ? (await ask("adoptions", { ...of, k: ANSWERS, after: route.at, at: null })).results : [];
  const draw = (row) => [
    link(other, row[`${other}_id`], other === "item" && row.title),
    h("span.detail", `after ${clock.length(clock.read(row.timestamp) - now)}`),
  ];
  const title = other === "item" ? "Really adopted next" : "Who really adopted it next";
  const load = async () => ranking(await next(), draw, "The log holds no later adoption.");
  const panel = replay && card(title, `The first ${ANSWERS} adoptions from this moment on`, load);
  if (panel) panel.classList.add("real");
  return { card: panel, ids: async () => new Set((await next()).map((row) => row[`${other}_id`])) };
}

/** The labels of one prediction: whether it came true, and whether it is only a fallback. */
export const badges = (row, hit) => [
  row.fallback && h("span.badge", { title: "Filled in with what is rising overall" }, "Fallback"),
  hit && h("span.badge.hit", "✓ Came true"),
];
