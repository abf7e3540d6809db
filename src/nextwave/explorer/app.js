// From the address to a view, and what is shown instead when there can be none.
import { get, hasKey, setKey } from "./api.js";
import { clockOf } from "./clock.js";
import { h } from "./dom.js";
import { item } from "./item.js";
import { overview } from "./overview.js";
import { failure, notice, skeleton } from "./parts.js";
import { showTime } from "./replay.js";
import { current, href } from "./route.js";
import { search, showQuery } from "./search.js";
import { user } from "./user.js";

const VIEWS = new Map([["", [overview]], ["item", [item, "id"]], ["user", [user, "id"]], ["search", [search, "q"]]]);

const main = document.querySelector("main");
const home = () => h("a", { href: "#/" }, "Go to the overview");
let visit;

async function render(event) {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [route, focused] = [current(), document.activeElement];
  const inHeader = focused.matches("#search *, #time *");
  showQuery(route);
  document.getElementById("home").href = href({});
  main.ariaBusy = true;
  if (!main.children.length) main.append(skeleton());
  const content = await viewOf(route, signal).catch((error) =>
    error.status === 401 ? keyPrompt() : notice("This page could not be loaded", failure(error, render), home()));
  if (signal.aborted) return;
  main.replaceChildren(...[content].flat());
  main.ariaBusy = false;
  const title = Object.assign(main.querySelector("h1"), { tabIndex: -1 });
  document.title = `${title.textContent} · nextwave`;
  // A new view takes the keyboard with it, unless the user is still at the control that led here.
  if (inHeader) return;
  const control = main.querySelector("input") ?? (focused.id && main.querySelector(`#${focused.id}`));
  if (control) return control.focus();
  if (focused !== document.body) title.focus({ preventScroll: true });
  if (event?.type === "hashchange") scrollTo(0, 0);
}

async function viewOf(route, signal) {
  const [view, needed] = VIEWS.get(route.view) ?? [];
  if (!view || (needed && !route[needed])) return notice("No such page", home());
  const ask = (question, values) => get(question, { at: route.at, ...values }, signal);
  const [whole, then] = await Promise.all([ask("summary", { at: null }), route.at && ask("summary")]);
  if (!whole.adoptions) {
    showTime(null);
    return notice("No events yet", h("p", "Start the server with a log, or send events to it."),
      h("pre", "nextwave serve events.csv\nPOST /v1/events"), h("button", { onclick: render }, "Look again"));
  }
  const [clock, summary] = [clockOf(whole), then || whole];
  const [start, end, now] = [whole.start, whole.now, summary.now].map(clock.read);
  const page = { ask, route, clock, summary, start, end, now, horizon: summary.horizon, replay: !!route.at };
  showTime(page);
  return view(page);
}

function keyPrompt() {
  showTime(null);
  // A header can carry nothing but printable ASCII.
  const key = h("input", { type: "password", required: "", pattern: "[ -~]+", autocomplete: "off", "aria-label": "API key" });
  const onsubmit = (event) => {
    event.preventDefault();
    setKey(key.value.trim());
    render();
  };
  return notice("This server needs a key",
    h("p", "The read-only key is enough. It is kept in this tab until you close it."),
    hasKey() && h("p.error", { role: "alert" }, "The server refused that key."),
    h("form", { onsubmit }, key, h("button.primary", "Open")));
}

addEventListener("hashchange", render);
matchMedia("(prefers-color-scheme: dark)").onchange = render; // charts hold their colours
render();
