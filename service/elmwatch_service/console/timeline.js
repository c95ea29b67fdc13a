// Incidents over time: counted in bars when they are many, and one by one in lanes when few.

import { attackName, colour, title } from "./attacks.js";
import { barChart, laneChart } from "./charts.js";
import { addressOf } from "./columns.js";
import { h } from "./dom.js";
import { count, date, duration, moment } from "./format.js";
import { card } from "./parts.js";

/** From the first packet of any incident to the last. */
export const extent = (incidents) => [
  Math.min(...incidents.map((incident) => incident.first_seen)),
  Math.max(...incidents.map((incident) => incident.last_seen)),
];

/** On the traffic's own clock, however old that is. */
export function laneTimeline(incidents) {
  const [first, last] = extent(incidents);
  const margin = Math.max(2, (last - first) / 25);
  const span = (incident) => ({
    start: incident.first_seen,
    end: incident.last_seen,
    label: `${moment(incident.first_seen)}: ${incident.evidence}`,
    href: addressOf(incident),
  });
  const inOrder = incidents.toSorted((a, b) => a.first_seen - b.first_seen);
  const lanes = [...Map.groupBy(inOrder, (incident) => incident.attack_type)].map(
    ([type, group]) => ({ name: title(type), tone: colour(type), spans: group.map(span) }),
  );
  return card(
    { title: "Timeline", note: `Traffic from ${date(first)}` },
    laneChart(first - margin, last + margin, lanes),
  );
}

/** By the time of reporting. `first` and `last` are the starts of the outer bars. */
export function barTimeline(first, last, step, buckets, address, go) {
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
