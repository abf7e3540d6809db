// The pieces that every view is made of.
import { h } from "./dom.js";
import { href } from "./route.js";

export const empty = (text) => h("p.empty", text);
export const skeleton = () => h("div.skeleton", { role: "status", "aria-label": "Loading" });

export const failure = (error, retry) =>
  h("div.empty", { role: "alert" }, h("p.error", error.message), h("button", { onclick: retry }, "Try again"));

/** A whole page that has only one thing to say. */
export const notice = (title, ...body) => h("section.card.notice", h("h1", title), body);

export const heading = (kind, title, detail, figures = {}) =>
  h("div.heading",
    h("div.title", h("p.kind", kind), h("h1", h("bdi", title)), detail && h("p.detail", detail)),
    h("dl", Object.entries(figures).map(([name, value]) => h("div", h("dt", name), h("dd", value)))));

/** A titled panel that loads, and fails, by itself. */
export function card(title, note, load, control) {
  const body = h("div.body");
  async function fill() {
    body.ariaBusy = true;
    body.replaceChildren(skeleton());
    body.replaceChildren(h("div", await load().catch((error) => failure(error, fill))));
    body.ariaBusy = false;
  }
  fill();
  const top = h("div.top", h("div", h("h2", title), h("p.detail", note)), control);
  return h("section.card", { "aria-label": title }, top, body);
}

/** The way to an item's or a user's page. */
export const link = (view, id, title) =>
  h("a.name", { href: href({ view, id }), title: title ? `${title} (${id})` : id }, h("bdi", title || id));

/** A numbered list of what `draw` makes of each row, or the reason why there is none. */
export const ranking = (rows, draw, otherwise) =>
  rows.length ? h("ol.ranking", rows.map((row, index) => h("li", draw(row, index)))) : empty(otherwise);

export const meter = (value, most) => h("meter", { value, max: most || 1, "aria-hidden": true });

export const unknown = (kind, id) =>
  notice(`No such ${kind}`, h("p", `The log holds no ${kind} with the id “`, h("bdi", id), "”."),
    h("a", { href: href({ view: "search", q: id }) }, "Search for it"));
