// The totals above the list, and whatever may be keeping incidents out of it.

import { title } from "../../attacks.js";
import { h } from "../../dom.js";
import { compact, count, droppedShare, plural } from "../../format.js";
import { notice, tiles } from "../../parts.js";

export function drawSummary({ incidents, attack_types, sensor, outputs }, sensors) {
  const [commonest] = Object.entries(attack_types).sort(([, a], [, b]) => b - a);
  const silent = sensors.filter((member) => member.silent).length;
  const failing = outputs.filter((output) => output.error).length;
  const warning = (text, href) => notice("warning", `${text}. `, h("a", { href }, "See which"));
  return [
    silent > 0 && warning(`${plural(silent, "sensor is", "sensors are")} silent`, "#/sensors"),
    failing > 0 && warning(`${plural(failing, "output is", "outputs are")} failing`, "#/traffic"),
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
