// A view's address, such as #/item?id=x&at=2024-03-01T12:00:00Z.

/** A query string of the values that are given. */
export const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export function current() {
  const [, view, rest] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(rest)), view };
}

/** The address of a view. It keeps the replay's moment, unless given another. */
export function href({ view = "", ...values }) {
  const rest = String(query({ ...values, at: "at" in values ? values.at : current().at }));
  return `#/${view}${rest && "?"}${rest}`;
}

/** Refining a search or a replay replaces its entry in the history, so Back leaves it at once. */
export const go = (route, refining) => location[refining ? "replace" : "assign"](href(route));
