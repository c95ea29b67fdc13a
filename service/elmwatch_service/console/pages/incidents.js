// The list of incidents. Its filters and page are in the address, so a view can be shared.

import { setAcknowledged } from "../actions.js";
import { get } from "../api.js";
import { attackChoices, attackName, colour, title } from "../attacks.js";
import { barChart } from "../charts.js";
import { incidentTable, ORIGINS, statusBadge, STATUSES } from "../columns.js";
import { fill, h, icon } from "../dom.js";
import { clock, count, date, duration, moment, now } from "../format.js";
import { region } from "../live.js";
import { button, card, empty, heading, options, tiles } from "../parts.js";

const PAGE_SIZE = 25;
const RANGES = [["", "Any time"], ["3600", "Last hour"], ["86400", "Last 24 hours"], ["604800", "Last 7 days"], ["2592000", "Last 30 days"]];

export function incidentsPage(query) {
  const { address, last, cursors, ...filters } = Object.fromEntries(query);
  const trail = cursors?.split(",") ?? []; // of every page so far, to find the way back
  const isFiltered = query.size > 0;
  let newestShown = Infinity;

  function go(changes) {
    const next = Object.entries({ ...Object.fromEntries(query), cursors: "", ...changes });
    location.hash = `#/incidents?${new URLSearchParams(next.filter(([, value]) => value))}`;
  }

  const summary = region(drawSummary);
  const timeline = region((...data) => drawTimeline(...data, address, go));
  const controls = filterControls(query, go);
  const list = region((incidents, next, hasSensor) => {
    if (incidents.length === 0) return isFiltered ? nothingMatches() : nothingYet(hasSensor);
    const rows = incidentTable(incidents, COLUMNS, ({ number }) => number > newestShown);
    newestShown = Math.max(...incidents.map(({ number }) => number));
    return h("div", rows, (next || cursors) && h("footer.row.spread.pager",
      h("span.soft", `Page ${trail.length + 1}`),
      h("div.row",
        button("Newer", () => go({ cursors: trail.slice(0, -1).join() }), { disabled: !cursors }),
        button("Older", () => go({ cursors: [...trail, next].join() }), { disabled: !next })),
    ));
  });

  return {
    content: [
      heading("Incidents", null, h("a.button", { href: "#/capture" }, icon("upload"), "Check a capture")),
      summary,
      timeline,
      h("section.card", { "aria-label": "Incidents" }, controls.form, list),
    ],
    async load(status) {
      summary.show(status.incidents, status.attack_types);
      controls.offer(Object.keys(status.attack_types));
      const wanted = last ? { ...filters, since: now() - last } : filters;
      const [page, { since, until, step, buckets }] = await Promise.all([
        get("incidents", { ...wanted, address, limit: PAGE_SIZE, cursor: trail.at(-1) }),
        get("timeline", wanted),
      ]);
      timeline.show(since - (since % step), until - (until % step), step, buckets);
      list.show(page.incidents, page.next, Boolean(status.sensor));
    },
  };
}

function drawSummary({ open, acknowledged, muted }, types) {
  const [commonest] = Object.entries(types).sort(([, a], [, b]) => b - a);
  return tiles(
    { label: "Open", figure: count(open) },
    { label: "Acknowledged", figure: count(acknowledged) },
    { label: "Muted", figure: count(muted) },
    { label: "Most frequent", figure: commonest ? title(commonest[0]) : "None" },
  );
}

function drawTimeline(first, last, step, buckets, address, go) {
  const countsAt = new Map(buckets.map(({ start, counts }) => [start, Object.entries(counts)]));
  const since = Math.max(first, last - 365 * step); // an address can ask for any span
  const bars = Array.from({ length: Math.max(1, (last - since) / step + 1) }, (_, index) => {
    const start = since + index * step;
    const counts = countsAt.get(start) ?? [];
    const label = `${moment(start)}: ${counts.map(([type, value]) => `${title(type)} ${count(value)}`).join(", ")}`;
    return { start, label, parts: counts.map(([type, value]) => ({ tone: colour(type), value })) };
  });
  const types = [...new Set(buckets.flatMap(({ counts }) => Object.keys(counts)))].sort();
  return card(
    {
      title: "Timeline",
      note: `New incidents in steps of ${duration(step)}${address ? ", for all addresses" : ""}`,
      aside: h("div.row.legend", types.map(attackName)),
    },
    barChart(bars, step, (start) => go({ last: "", since: start, until: start + step - 0.001 })),
  );
}

function filterControls(query, go) {
  const select = (name, label, choices) =>
    h("select", { name, "aria-label": label, "data-key": name, onchange: ({ target }) => choose(name, target.value) },
      options(choices, query.get(name)));
  const choose = (name, value) => go(name === "last" ? { last: value, since: "", until: "" } : { [name]: value });
  const chip = (text, cleared) => button(`${text} ×`, () => go(cleared), { title: "Remove this filter" });

  const search = h("input", {
    type: "search", placeholder: "Source or target address", "aria-label": "Address", "data-key": "address",
    value: query.get("address"), onchange: () => go({ address: search.value.trim() }),
  });
  const types = select("attack_type", "Attack type", []);
  const form = h("search.row.filters.padded",
    search,
    types,
    select("status", "Status", [["", "Any status"], ...Object.entries(STATUSES)]),
    select("origin", "Origin", [["", "Any origin"], ...Object.entries(ORIGINS)]),
    query.has("since")
      ? chip(`From ${moment(query.get("since"))}`, { since: "", until: "" })
      : select("last", "Time", RANGES),
    query.has("sensor") && chip(`Sensor ${query.get("sensor")}`, { sensor: "" }),
  );

  function offer(stored) {
    const chosen = query.get("attack_type");
    const choices = [["", "Any type"], ...attackChoices([...new Set([...stored, chosen].filter(Boolean))])];
    if (choices.length !== types.length) fill(types, options(choices, chosen)); // refilling closes an open list
  }
  return { form, offer };
}

function reported({ reported_at, first_seen, origin, sensor }) {
  const day = date(reported_at);
  const isOldTraffic = ["upload", "posted"].includes(origin) && date(first_seen) !== day;
  return [
    day === date(now()) ? clock(reported_at) : moment(reported_at),
    h("small", origin === "fleet" ? sensor : ORIGINS[origin], isOldTraffic && ` of ${date(first_seen)}`),
  ];
}

const acknowledgeButton = (incident) =>
  h("button.button.quiet",
    { title: "Acknowledge", "aria-label": "Acknowledge", "data-key": `incident-${incident.id}`, onclick: () => setAcknowledged(incident, true) },
    icon("check"));

const COLUMNS = [
  ["Reported", reported, "time"],
  ["Status", (incident) => h("div.status", statusBadge(incident), incident.status === "open" && acknowledgeButton(incident))],
];

const nothingMatches = () =>
  empty("search", "No incident matches", "Try a longer time or fewer filters.", h("a.button", { href: "#/incidents" }, "Clear filters"));

const nothingYet = (hasSensor) =>
  empty("alert", "No incidents yet", hasSensor
    ? "The sensor is watching. Incidents appear here as they are raised."
    : ["This service watches no interface. Start it with ", h("code", "--interface"), ", post flow records to it, or drop a capture file on this page."]);
