// A model's hierarchy: its check nodes in the order in which a flow meets them.

import { change } from "../actions.js";
import { get } from "../api.js";
import { colour, title } from "../attacks.js";
import { h } from "../dom.js";
import { count, percent, plural, score } from "../format.js";
import { region } from "../live.js";
import { button, card, chain, empty, heading, mono, tiles } from "../parts.js";

const INPUTS_NAMED = 3;

export function modelsPage(query) {
  const hierarchy = region(({ active, models }) => {
    const name = query.get("name") ?? active;
    const model = models.find((candidate) => candidate.name === name);
    return [
      h(
        "nav.row.tabs",
        { "aria-label": "Models" },
        models.map((other) =>
          h(
            "a.button",
            {
              href: `#/models?${new URLSearchParams({ name: other.name })}`,
              "aria-current": other === model && "true",
            },
            other.name,
            other.name === active && h("span.soft", "in use"),
          ),
        ),
      ),
      model
        ? drawModel(model)
        : empty("tree", "No such model here", "It may be that of another sensor."),
    ];
  });
  const reload = button("Reload the model in use", () =>
    change("POST", "models/reload", "Reloaded from its file."),
  );
  return {
    content: [
      heading(
        "Models",
        "Each is a hierarchy of extreme learning machines, one for each attack type",
        reload,
      ),
      hierarchy,
    ],
    async load() {
      hierarchy.show(await get("models"));
    },
  };
}

function drawModel({ dialect, columns, nodes }) {
  const steps = nodes.map((node) => ({
    title: h("strong", title(node.attack_type)),
    note: [
      `${plural(node.neurons, "neuron")}, mostly on `,
      mono(node.columns.slice(0, INPUTS_NAMED).join(", ")),
    ],
    tone: colour(node.attack_type),
    level: node.accuracy,
    result: [percent(node.accuracy), h("small", `threshold ${score(node.threshold)}`)],
  }));
  return [
    tiles(
      { label: "Dialect", figure: dialect },
      { label: "Check nodes", figure: count(nodes.length) },
      { label: "Neurons", figure: count(nodes.reduce((sum, node) => sum + node.neurons, 0)) },
      { label: "Inputs", figure: count(columns.length) },
    ),
    card(
      {
        title: "Hierarchy",
        note: "In order of balanced accuracy on validation data. The first node to fire names the attack.",
      },
      chain(steps),
      h("p.pager.soft", "A flow that passes every node is benign."),
    ),
  ];
}
