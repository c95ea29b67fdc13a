// Keeps what is shown up to date. An event is only a cue to load again, so that filters and
// order stay the service's business and a missed event costs nothing.

import { followEvents } from "./api.js";
import { fill, h } from "./dom.js";

const POLL_MS = 5000; // counters and blocks change without an event
const PAUSE_MS = 700; // a burst of events makes one load
const RECONNECT_MS = 2000;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let wake = () => {};

/** Loads the page's data again, as after a change that the user made. */
export const refresh = () => wake();

/** Runs `load` now, on events and every few seconds, one run at a time, until `signal` aborts. */
export async function keepLoading(load, signal) {
  while (!signal.aborted) {
    const woken = new Promise((resolve) => (wake = resolve));
    await load();
    await Promise.race([woken, sleep(POLL_MS)]);
  }
}

export async function keepListening(signal) {
  let timer = null;
  const soon = () => (timer ??= setTimeout(() => ((timer = null), refresh()), PAUSE_MS));
  while (!signal.aborted) {
    await followEvents(soon, signal).catch(soon); // the load reports what went wrong
    await sleep(RECONNECT_MS);
  }
}

/** A part of a page. It is drawn again only when its data differ, which keeps selected text. */
export function region(draw) {
  const element = h("div.stack");
  let shown;
  element.show = (...data) => {
    // Replacing a button while it is held down would swallow the click.
    if (element.matches(":active")) return void setTimeout(refresh, PAUSE_MS);
    const next = JSON.stringify(data);
    if (next !== shown) fill(element, draw(...data));
    shown = next;
  };
  return element;
}
