// The totals above the list, and a warning when silent sensors may make it look calm.

import { title } from "../../attacks.js";
import { h } from "../../dom.js";
import { compact, count, droppedShare, plural } from "../../format.js";
import { notice, tiles } from "../../parts.js";

export function drawSummary({ incidents, attack_types, sensor }, sensors) {
  const [commonest] = Object.entries(attack_types).sort(([, a], [, b]) => b - a);
  const silent = sensors.filter((member) => member.silent).length;
  return [
    silent > 0 &&
      notice(
        "warning",
        `${plural(silent, "sensor is", "sensors are")} silent. `,
        h("a", { href: "#/sensors" }, "See which"),
      ),
    tiles(
      { label: "Open", figure: count(incidents.open) },
      { label: "Acknowledged", figure: count(incidents.acknowledged) },
      { label: "Muted", figure: count(incidents.muted) },
      sensor
        ? {
            label: `Packets, ${droppedShare(sensor.counts)} dropped`,
            figure: compact(sensor.counts.offered),
          }
        : { label: "Most frequent", figure: commonest ? title(commonest[0]) : "None" },
    ),
  ];
}
