// What the sensor has seen and lost, and how the outputs keep up.

import { lineChart } from "../charts.js";
import { h } from "../dom.js";
import { compact, count, droppedShare, sentence } from "../format.js";
import { region } from "../live.js";
import { badge, card, empty, facts, heading, table, tiles } from "../parts.js";

export function trafficPage() {
  const sensor = region(drawSensor);
  const outputs = region(drawOutputs);
  return {
    content: [
      heading("Traffic", "What this service's own sensor sees, and where its incidents go"),
      sensor,
      outputs,
    ],
    load(status) {
      sensor.show(status.sensor);
      outputs.show(status.outputs);
    },
  };
}

function drawSensor(sensor) {
  if (!sensor) {
    return h(
      "div.card",
      empty("pulse", "No interface is being watched", [
        "Start the service with ",
        h("code", "--interface eth0"),
        " to see packet rates and drops here.",
      ]),
    );
  }
  const { counts, history } = sensor;
  const rates = (name) =>
    history
      .slice(1)
      .map(
        (sample, index) =>
          (sample[name] - history[index][name]) / (sample.time - history[index].time),
      );
  const [offered, dropped] = [rates("offered"), rates("dropped")];
  const legend = h(
    "div.row.legend",
    h("span.state.good", "Offered"),
    h("span.state.danger", "Dropped"),
  );
  return [
    tiles(
      {
        label: "Interface",
        figure: sensor.interface,
        note: sensor.up ? "Up" : "Down",
        tone: !sensor.up && "danger",
      },
      {
        label: "Packets a second",
        figure: compact(offered.at(-1) ?? 0),
        note: `Recent peak ${compact(Math.max(0, ...offered))}`,
      },
      { label: "Packets offered", figure: compact(counts.offered), note: "Since the start" },
      {
        label: "Dropped",
        figure: compact(counts.dropped),
        note: `${droppedShare(counts)} of those offered`,
        tone: counts.dropped > 0 && "danger",
      },
    ),
    card(
      {
        title: "Packets a second",
        note: "Dropped packets came faster than the sensor could take them",
        aside: legend,
      },
      offered.length < 2
        ? empty("pulse", "Measuring", "The chart appears after a few seconds.")
        : lineChart(
            "Packets offered and dropped each second",
            history.slice(1).map(({ time }) => time),
            [
              { tone: "danger", values: dropped },
              { tone: "good", values: offered },
            ],
          ),
    ),
    card(
      {
        title: "Counters",
        note: "Each packet offered is processed, ignored, malformed or dropped",
      },
      facts(
        Object.fromEntries(
          Object.entries(counts).map(([name, value]) => [sentence(name), count(value)]),
        ),
      ),
    ),
  ];
}

const OUTPUTS = { eve: "EVE file", syslog: "Syslog", webhook: "Webhook", fleet: "Fleet" };

const drawOutputs = (outputs) =>
  card(
    { title: "Outputs", note: "One that fails catches up from the store" },
    outputs.length === 0
      ? empty(
          "sensor",
          "No outputs are set",
          "Incidents can also go to an EVE file, to syslog and to a webhook.",
        )
      : table(
          [
            ["Output", ({ name }) => OUTPUTS[name] ?? name],
            [
              "State",
              ({ error }) =>
                error ? [badge("danger", "Failing"), h("small", error)] : badge("good", "Working"),
            ],
            ["Incidents waiting", ({ behind }) => count(behind), "number"],
          ],
          outputs,
        ),
  );
