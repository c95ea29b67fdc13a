// New incidents over time. Picking a bar narrows the list to it.

import { attackName, colour, title } from "../../attacks.js";
import { barChart } from "../../charts.js";
import { h } from "../../dom.js";
import { count, duration, moment } from "../../format.js";
import { card } from "../../parts.js";

/** `first` and `last` are the starts of the outer bars. */
export function drawTimeline(first, last, step, buckets, address, go) {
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
