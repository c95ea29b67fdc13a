// The controls above the list. Each changes the address, by way of `go`.

import { attackChoices } from "../../attacks.js";
import { ORIGINS, STATUSES } from "../../columns.js";
import { fill, h } from "../../dom.js";
import { moment } from "../../format.js";
import { button, options } from "../../parts.js";

const RANGES = [
  ["", "Any time"],
  ["3600", "Last hour"],
  ["86400", "Last 24 hours"],
  ["604800", "Last 7 days"],
  ["2592000", "Last 30 days"],
];

export function filterControls(query, go) {
  const select = (name, label, choices) =>
    h(
      "select",
      {
        name,
        "aria-label": label,
        "data-key": name,
        onchange: ({ target }) => choose(name, target.value),
      },
      options(choices, query.get(name)),
    );
  const choose = (name, value) =>
    go(name === "last" ? { last: value, since: "", until: "" } : { [name]: value });
  const chip = (text, cleared) =>
    button(`${text} ×`, () => go(cleared), { title: "Remove this filter" });

  const search = h("input", {
    type: "search",
    placeholder: "Source or target address",
    "aria-label": "Address",
    "data-key": "address",
    value: query.get("address"),
    onchange: () => go({ address: search.value.trim() }),
  });
  const types = select("attack_type", "Attack type", [["", "Any type"]]);
  const form = h(
    "search.row.filters.padded",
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
    const choices = [
      ["", "Any type"],
      ...attackChoices([...new Set([...stored, chosen].filter(Boolean))]),
    ];
    if (choices.length !== types.length) fill(types, options(choices, chosen)); // refilling closes an open list
  }
  return { form, offer };
}
