// An incident's fields as they read in a table, and on its own page.

import { attackName, severity } from "./attacks.js";
import { h } from "./dom.js";
import { count, endpoint, plural } from "./format.js";
import { badge, mono, table } from "./parts.js";

export const STATUSES = { open: "Open", acknowledged: "Acknowledged", muted: "Muted" };
export const ORIGINS = {
  sensor: "Live capture",
  fleet: "Fleet",
  upload: "Uploaded capture",
  posted: "Posted records",
  demo: "Demo",
};

export const statusBadge = ({ status }) =>
  badge(status === "open" ? "good" : "neutral", STATUSES[status]);
export const source = (incident) =>
  incident.source ? mono(incident.source) : plural(incident.sources, "source");

export function target({ target, targets, target_port }) {
  if (target) return mono(endpoint(target, target_port));
  return plural(targets, "target") + (target_port ? `, port ${target_port}` : "");
}

export const addressOf = (incident) => `#/incidents?${new URLSearchParams({ id: incident.id })}`;

const COLUMNS = [
  [
    "Incident",
    (incident) => [
      h("a", { href: addressOf(incident) }, attackName(incident.attack_type)),
      h("small", incident.evidence),
    ],
  ],
  ["Severity", (incident) => severity(incident.attack_type)],
  ["Source", source, "tight"],
  ["Target", target, "tight target"],
  ["Flows", (incident) => count(incident.flows), "number"],
];

export function incidentTable(incidents, moreColumns, isFresh = () => false) {
  const row = (incident) => ({
    class: `${incident.status === "open" ? "" : "handled"} ${isFresh(incident) ? "fresh" : ""}`,
    onclick(event) {
      const isSelecting = !getSelection().isCollapsed;
      if (!isSelecting && !event.target.closest("a, button")) location.hash = addressOf(incident);
    },
  });
  return h("div.incidents", table([...COLUMNS, ...moreColumns], incidents, row));
}
