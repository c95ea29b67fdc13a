// The fleet's sensors, the silent ones first.

import { change } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, moment } from "../format.js";
import { region } from "../live.js";
import { actionColumn, badge, button, card, empty, heading, table, tiles } from "../parts.js";

export function sensorsPage() {
  const fleet = region(drawFleet);
  return {
    content: [heading("Sensors", "Other machines that report to this service"), fleet],
    async load() {
      fleet.show((await get("sensors")).sensors);
    },
  };
}

function state({ silent, health }) {
  if (silent) return badge("danger", "Silent");
  return health.ready === false ? badge("warning", "Not ready") : badge("good", "Reporting");
}

const forget = ({ name }) =>
  button(
    "Forget",
    () =>
      change("DELETE", `sensors/${encodeURIComponent(name)}`, "Forgotten until it reports again."),
    { "data-key": `forget-${name}` },
  );

const counter =
  (name) =>
  ({ health }) =>
    count(health.counts?.[name] ?? 0);

function drawFleet(sensors) {
  if (sensors.length === 0) {
    return h(
      "div.card",
      empty("sensor", "No sensors report here", [
        "To watch several machines, give each the same ",
        h("code", "ELMWATCH_NATS_URL"),
        " and start this one with ",
        h("code", "ELMWATCH_FLEET_ROLE=centre"),
        ".",
      ]),
    );
  }
  const silent = sensors.filter((sensor) => sensor.silent).length;
  return [
    tiles(
      { label: "Reporting", figure: count(sensors.length - silent) },
      { label: "Silent", figure: count(silent), tone: silent > 0 && "danger" },
    ),
    card(
      {
        title: "Fleet",
        note: "A silent sensor that is still running sends its incidents when it is back",
      },
      table(
        [
          [
            "Sensor",
            ({ name }) =>
              h("a", { href: `#/incidents?${new URLSearchParams({ sensor: name })}` }, name),
          ],
          ["State", state],
          ["Last heard", (sensor) => moment(sensor.last_heard), "time"],
          ["Interface", ({ health }) => health.interface],
          ["Model", ({ health }) => health.model],
          ["Packets", counter("offered"), "number"],
          ["Dropped", counter("dropped"), "number"],
          actionColumn((sensor) => sensor.silent && forget(sensor)),
        ],
        sensors.toSorted((a, b) => b.silent - a.silent),
      ),
    ),
  ];
}
