// One incident: what happened, why the model thinks so, and what can be done about it.

import { askToBlock, askToMute, setAcknowledged } from "../actions.js";
import { get } from "../api.js";
import { severity, technique, title } from "../attacks.js";
import { ORIGINS, source, statusBadge, target } from "../columns.js";
import { h } from "../dom.js";
import {
  bytes,
  count,
  duration,
  endpoint,
  measure,
  moment,
  plural,
  score,
  sentence,
} from "../format.js";
import { region } from "../live.js";
import { button, card, chain, empty, facts, heading, mono, table } from "../parts.js";
import { listAddress } from "./incidents/list.js";

export function incidentPage(id) {
  const header = region(drawHeader);
  const body = region((incident) =>
    incident
      ? [overview(incident), h("div.columns", reasons(incident), walk(incident)), samples(incident)]
      : empty(
          "search",
          "No such incident",
          "It may have been among the oldest, which the store deletes when it is full.",
        ),
  );
  return {
    content: [h("a.back", { href: listAddress }, "← Incidents"), header, body],
    async load(status) {
      const incident = await get(`incidents/${encodeURIComponent(id)}`).catch((error) => {
        if (error.status !== 404) throw error;
      });
      header.show(incident, status.blocking);
      body.show(incident);
    },
  };
}

function drawHeader(incident, blocking) {
  if (!incident) return null;
  const isOpen = incident.status === "open";
  return heading(
    h(
      "span.row",
      h("span", title(incident.attack_type)),
      severity(incident.attack_type),
      statusBadge(incident),
    ),
    [source(incident), " → ", target(incident)],
    incident.status === "muted"
      ? h("a.button", { href: "#/responses" }, "Show mutes")
      : [
          button(isOpen ? "Acknowledge" : "Reopen", () => setAcknowledged(incident, isOpen), {
            symbol: isOpen && "check",
            class: isOpen && "primary",
            "data-key": "acknowledge",
          }),
          button("Mute…", () => askToMute(incident), { symbol: "mute" }),
        ],
    button("Block…", () => askToBlock(blocking, incident), { symbol: "block" }),
  );
}

function overview(incident) {
  const link = (page, query, content) =>
    h("a", { href: `#/${page}?${new URLSearchParams(query)}` }, content);
  const end = (address, many) =>
    address ? link("incidents", { address }, mono(address)) : plural(many, "address", "addresses");
  const proven = incident.proven_sources.length;
  return h(
    "section.card",
    { "aria-label": "Evidence" },
    h("p.evidence", incident.evidence),
    facts({
      Source: end(incident.source, incident.sources),
      Target: end(incident.target, incident.targets),
      Service: `${incident.protocol}, ${incident.target_port ? `port ${incident.target_port}` : plural(incident.ports, "port")}`,
      "Proven by a handshake": proven ? plural(proven, "source") : "No source",
      "First seen": moment(incident.first_seen),
      "Last seen": moment(incident.last_seen),
      Flows: `${count(incident.flows)} in ${duration(incident.last_seen - incident.first_seen)}`,
      "Packets and payload": traffic(incident.packets, incident.bytes),
      Origin: ORIGINS[incident.origin],
      Sensor: link("incidents", { sensor: incident.sensor }, incident.sensor),
      Model: link("models", { name: incident.model }, incident.model),
      "ATT&CK technique": technique(incident.attack_type),
    }),
  );
}

const reasons = (incident) =>
  card(
    {
      title: "Why it was flagged",
      note: "The inputs that counted most, beside their medians in benign traffic",
    },
    incident.reasons.length === 0
      ? h("p.padded.soft", "No single input stands out.")
      : table(
          [
            ["Input", ({ meaning, column }) => [sentence(meaning), h("small", mono(column))]],
            ["Here", ({ value }) => h("strong", measure(value)), "number"],
            ["Usual", ({ usual }) => measure(usual), "number soft"],
          ],
          incident.reasons,
        ),
  );

function walk({ walk: checks }) {
  // Every threshold is in the middle of its gauge, so the bars compare at a glance.
  const reach =
    2.2 * Math.max(1, ...checks.map((check) => Math.abs(check.score - check.threshold)));
  const steps = checks.map((check, index) => {
    const hasFired = index === checks.length - 1;
    return {
      title: title(check.attack_type),
      note: hasFired ? "Fired" : "Passed",
      tone: hasFired ? "danger" : "neutral",
      level: 0.5 + (check.score - check.threshold) / reach,
      mark: 0.5,
      result: [score(check.score), h("small", `threshold ${score(check.threshold)}`)],
    };
  });
  return card(
    {
      title: "Walk through the check nodes",
      note: "The first node to reach its threshold names the attack",
    },
    chain(steps),
  );
}

const traffic = (packets, size) => `${plural(packets, "packet")}, ${bytes(size)}`;

const samples = (incident) =>
  card(
    {
      title: "Sample flows",
      note: `${count(incident.samples.length)} of ${count(incident.flows)}`,
    },
    table(
      [
        ["Start", (flow) => moment(flow.start), "time"],
        ["Protocol", (flow) => flow.protocol],
        ["Source", (flow) => mono(endpoint(flow.source, flow.source_port)), "tight"],
        ["Target", (flow) => mono(endpoint(flow.target, flow.target_port)), "tight"],
        ["Duration", (flow) => duration(flow.duration), "number"],
        ["Sent", (flow) => traffic(flow.sent_packets, flow.sent_bytes), "number"],
        ["Received", (flow) => traffic(flow.received_packets, flow.received_bytes), "number"],
      ],
      incident.samples,
    ),
  );
