// The pieces that several pages are made of.

import { h, icon } from "./dom.js";

export const badge = (tone, text) => h("span.badge", { class: tone }, text);
export const notice = (tone, ...content) => h("p.notice", { class: tone }, content);
export const mono = (text) => h("span.mono", text);

const titled = (tag, title, note) => h("div", h(tag, title), note && h("p.soft", note));

export const heading = (title, note, ...actions) =>
  h("header.row.spread", titled("h1", title, note), h("div.row", actions));

export const card = ({ title, note, aside }, ...content) =>
  h("section.card", h("header.row.spread", titled("h2", title, note), aside), content);

export const empty = (symbol, title, advice, action) =>
  h("div.empty", icon(symbol), h("h2", title), h("p", advice), action);

export const button = (label, onclick, { symbol, ...attributes } = {}) =>
  h(
    "button.button",
    { type: "button", "data-key": label, onclick, ...attributes },
    symbol && icon(symbol),
    label,
  );

export const tiles = (...items) =>
  h(
    "dl.tiles",
    items.map(({ label, figure, note, tone }) =>
      h(
        "div.card.padded",
        { class: tone },
        h("dt", label),
        h("dd.figure", figure),
        note && h("dd.soft", note),
      ),
    ),
  );

/** Names and values side by side. Those without a value are left out. */
export const facts = (values) =>
  h(
    "dl.facts.padded",
    Object.entries(values).map(([name, value]) =>
      value ? h("div", h("dt", name), h("dd", value)) : null,
    ),
  );

/** A column is `[title, row => content, class]`. */
export function table(columns, rows, rowAttributes = () => ({})) {
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const cells = (row) =>
    columns.map(([, content, kind]) => h("td", { class: kind }, content(row) ?? ""));
  const body = rows.map((row) => h("tr", rowAttributes(row), cells(row)));
  return h("div.scroller", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

export const actionColumn = (content) => [h("span.unseen", "Actions"), content, "number"];

/** `choices` are `[value, text]` pairs. */
export const options = (choices, chosen) =>
  choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));

/** Check nodes from the top down. A step's `level` and `mark` are shares of its gauge. */
export function chain(steps) {
  const share = (value) => `${100 * Math.min(1, Math.max(0, value))}%`;
  return h(
    "ol.chain",
    steps.map(({ title, note, level, mark, result, tone }, index) =>
      h(
        "li",
        { class: tone },
        h("span.step", { "aria-hidden": "true" }, index + 1),
        h("div", title, h("small", note)),
        h(
          "div.gauge",
          h("i", { style: { width: share(level) } }),
          mark && h("b", { style: { left: share(mark) } }),
        ),
        h("div.number", result),
      ),
    ),
  );
}

export function toast(tone, text) {
  const message = notice(tone, text);
  document.getElementById("toasts").append(message);
  setTimeout(() => message.remove(), tone === "good" ? 4000 : 9000);
}
