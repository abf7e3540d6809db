// Finding items and users: the box in the header, and the page of results.
import { h } from "./dom.js";
import { card, heading, link, ranking } from "./parts.js";
import { current, go } from "./route.js";
import { count } from "./words.js";

const RESULTS = 30;
const PAUSE = 250; // milliseconds without typing before a search starts

const form = document.forms.search;
let timer;

function submit(event) {
  event?.preventDefault();
  clearTimeout(timer);
  const q = form.q.value.trim();
  go(q ? { view: "search", q } : {}, current().view === "search");
}

form.onsubmit = submit;
form.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(submit, PAUSE);
};
form.onkeydown = (event) => {
  if (event.key !== "ArrowDown" || event.isComposing) return;
  event.preventDefault();
  document.querySelector("main a.name")?.focus();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input:not([type=range])")) return;
  event.preventDefault();
  form.q.select();
});

/** Make the box agree with the address, unless that would undo what is being typed. */
export function showQuery({ q = "" }) {
  if (document.activeElement !== form.q) form.q.value = q;
}

export async function search({ ask, route: { q } }) {
  const draw = (row) => [
    h("div.lines", link(row.kind, row.id, row.title), row.title && h("bdi.detail", row.id)),
    h("span.detail", count(row.adoptions, "adoption")),
    h("span.badge", row.kind),
  ];
  const load = async () => ranking((await ask("search", { q, k: RESULTS })).results, draw, "No id or title holds that text.");
  return [heading("Search", q), card("Results", `Exact ids first, then the most active, up to ${RESULTS}`, load)];
}
