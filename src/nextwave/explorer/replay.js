// The time control, which shows any view as of a past moment.
import { divide } from "./clock.js";
import { current, go } from "./route.js";

const STOPS = 500; // at most, along the slider
const PAUSE = 250; // milliseconds, so that a held arrow key asks once

const form = document.forms.time;
const { state, slider, moment, latest } = form.elements;
let timer;

function travel(at) {
  clearTimeout(timer);
  timer = setTimeout(() => go({ ...current(), at }, at && current().at), PAUSE);
}

form.onsubmit = (event) => event.preventDefault();
latest.onclick = () => {
  go({ ...current(), at: null });
  slider.focus();
};

/** Set the control to a page's moment, or hide it if there is no page. */
export function showTime(page) {
  form.hidden = !page;
  if (!page) return;
  const { clock, start, end, now, replay } = page;
  const { size, first, last } = divide(clock, start, end, STOPS);
  const show = (time) => {
    slider.ariaValueText = clock.moment(time);
    if (document.activeElement === moment) return;
    moment.value = clock.steps ? time : clock.write(time).slice(0, size < 60 ? 19 : 16);
  };
  form.classList.toggle("replay", replay);
  state.value = replay ? "Replay" : "Latest";
  latest.disabled = !replay;
  moment.type = clock.steps ? "number" : "datetime-local";
  document.getElementById("zone").textContent = clock.steps ? "step" : "UTC";
  Object.assign(slider, { min: first, max: last, step: size, value: replay ? now : last });
  show(now);
  slider.oninput = () => show(Math.min(slider.valueAsNumber, end));
  slider.onchange = () => travel(slider.valueAsNumber < last ? clock.write(slider.valueAsNumber) : null);
  moment.onchange = () => {
    const time = clock.read(moment.value);
    // A date passes through years such as 0002 while it is typed.
    if (moment.value && time >= first) travel(time <= end ? clock.write(time) : null);
  };
}
