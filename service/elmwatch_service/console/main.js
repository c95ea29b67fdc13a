// Signs in, and shows the page that the address names.
//
// A page is a function of the address. It returns its `content` and `load(status)`, which is
// called at once and then whenever something may have changed.

import { ApiError, get, token } from "./api.js";
import { learnAttacks } from "./attacks.js";
import { fill, h } from "./dom.js";
import { keepListening, keepLoading, region } from "./live.js";
import { acceptDroppedCaptures, capturePage, learnUploadLimit } from "./pages/capture.js";
import { incidentPage } from "./pages/incident.js";
import { incidentsPage } from "./pages/incidents/list.js";
import { modelsPage } from "./pages/models.js";
import { responsesPage } from "./pages/responses.js";
import { sensorsPage } from "./pages/sensors.js";
import { trafficPage } from "./pages/traffic.js";
import { empty, notice } from "./parts.js";

const PAGES = new Map([
  [
    "incidents",
    (query) => (query.has("id") ? incidentPage(query.get("id")) : incidentsPage(query)),
  ],
  ["traffic", trafficPage],
  ["responses", responsesPage],
  ["sensors", sensorsPage],
  ["models", modelsPage],
  ["capture", capturePage],
]);

const byId = (id) => document.getElementById(id);
const signInForm = byId("sign-in");
let visit = new AbortController(); // ends the loading of the page that is shown
let page;

const banners = region((problems, warnings) => [
  problems.map((text) => notice("danger", text)),
  warnings.map((text) => notice("warning", text)),
]);
banners.role = "alert";

function navigate() {
  const [, name, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const section = name || "incidents";
  page = PAGES.get(section)?.(new URLSearchParams(query)) ?? {
    content: empty(
      "search",
      "No such page",
      "The address may be mistyped.",
      h("a", { href: "#/" }, "Go to the incidents"),
    ),
    load() {},
  };
  for (const link of document.querySelectorAll(".sidebar nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · elmwatch`;
  }
  banners.show([], []);
  fill(byId("page"), h("div.stack", banners, page.content));
  if (document.activeElement === document.body) byId("page").focus({ preventScroll: true });
  scrollTo(0, 0);
  resume();
}

function resume() {
  visit.abort();
  // A browser gives a host only six connections, so a tab out of sight gives up its stream.
  if (document.hidden) return;
  visit = new AbortController();
  const { signal } = visit;
  keepLoading(() => load(signal), signal);
  keepListening(signal);
}

async function load(signal) {
  try {
    const status = await get("status");
    if (signal.aborted) return;
    learnAttacks(status.attacks);
    learnUploadLimit(status.limits.capture_bytes);
    await page.load(status);
    if (signal.aborted) return;
    showShell(true, status.problems, status.warnings);
  } catch (error) {
    if (!(error instanceof ApiError)) reportError(error);
    if (signal.aborted) return;
    if (error.status === 401) askForToken();
    else showShell(error.status !== 0, [error.message]);
  }
}

function showShell(isConnected, problems, warnings = []) {
  signInForm.hidden = true;
  byId("shell").hidden = false;
  byId("sign-out").hidden = !token.get();
  byId("connection").className = `state ${isConnected ? "good" : "danger"}`;
  const word = isConnected ? "Live" : "Offline";
  if (byId("connection").textContent !== word) byId("connection").textContent = word; // it is read aloud
  banners.show(problems, warnings);
}

function askForToken() {
  visit.abort();
  if (token.get())
    signInForm.querySelector(".problem").textContent = "The service does not accept that token.";
  token.forget();
  document.querySelector("dialog")?.close();
  byId("shell").hidden = true;
  signInForm.hidden = false;
  signInForm.token.focus();
}

signInForm.addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(signInForm.token.value.trim());
  signInForm.reset();
  navigate();
});

byId("sign-out").addEventListener("click", () => {
  token.forget();
  location.reload(); // leaves no data in the page
});

byId("theme").addEventListener("click", () => {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (localStorage.getItem("theme") ?? systemTheme) === "dark" ? "light" : "dark";
  if (theme === systemTheme) localStorage.removeItem("theme");
  else localStorage.setItem("theme", theme);
  applyTheme();
});

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme");
}

byId("skip").addEventListener("click", () => byId("page").focus());
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", resume);
acceptDroppedCaptures();
applyTheme();
navigate();
