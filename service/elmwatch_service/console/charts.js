// Charts over time: stacked bars and lanes for incidents, and lines for rates.

import { h, svg } from "./dom.js";
import { clock, compact, date } from "./format.js";

const TICKS = 5;

/** The next round number whose half is round too, for the top of an axis. */
function ceiling(value) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((factor) => factor * magnitude).find((top) => top >= value);
}

function tickLabel(time, span) {
  if (span > 4 * 86400) return date(time);
  if (span > 12 * 3600) return `${date(time).slice(5)} ${clock(time).slice(0, 5)}`;
  return span > 900 ? clock(time).slice(0, 5) : clock(time);
}

const axis = (name, labels) =>
  h(
    `div.${name}`,
    { "aria-hidden": "true" },
    labels.map((label) => h("span", label)),
  );

function timeAxis(since, until) {
  const span = until - since;
  const ticks = Array.from({ length: TICKS }, (_, index) => since + (span * index) / (TICKS - 1));
  return axis(
    "x-axis",
    ticks.map((time) => tickLabel(time, span)),
  );
}

const frame = (since, until, top, plot) =>
  h("div.chart", axis("y-axis", [top, top / 2, 0].map(compact)), plot, timeAxis(since, until));

/** Each lane is `{name, tone, spans: [{start, end, label, href}]}`. */
export function laneChart(since, until, lanes) {
  const share = (seconds) => `${(100 * seconds) / (until - since)}%`;
  const draw = ({ start, end, label, href }) =>
    h("a", {
      href,
      title: label,
      "aria-label": label,
      style: { left: share(start - since), width: share(end - start) },
    });
  return h(
    "div.chart",
    lanes.map(({ name, tone, spans }) => [
      h("span.lane-name", name),
      h("div.lane", { class: tone }, spans.map(draw)),
    ]),
    timeAxis(since, until),
  );
}

/** Each bar is `{start, label, parts: [{tone, value}]}`. Those with parts can be picked. */
export function barChart(bars, step, onPick) {
  const top = ceiling(
    Math.max(...bars.map(({ parts }) => parts.reduce((sum, { value }) => sum + value, 0))),
  );
  const draw = ({ start, label, parts }) =>
    parts.length === 0
      ? h("span")
      : h(
          "button",
          {
            title: label,
            "aria-label": label,
            "data-key": `bar-${start}`,
            onclick: () => onPick(start),
          },
          parts.map(({ tone, value }) =>
            h("i", { class: tone, style: { height: `${(100 * value) / top}%` } }),
          ),
        );
  return frame(bars[0].start, bars.at(-1).start + step, top, h("div.plot.bars", bars.map(draw)));
}

/** Each line is `{tone, values}`, with a value for each of `times`. */
export function lineChart(label, times, lines) {
  const [since, until] = [times[0], times.at(-1)];
  const top = ceiling(Math.max(...lines.flatMap(({ values }) => values)));
  const draw = ({ tone, values }) => {
    const points = values
      .map((value, index) => `${(times[index] - since) / (until - since)},${1 - value / top}`)
      .join(" ");
    return svg(
      "g",
      { class: tone },
      svg("polygon", { points: `0,1 ${points} 1,1` }),
      svg("polyline", { points }),
    );
  };
  const attributes = {
    viewBox: "0 0 1 1",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  };
  return frame(since, until, top, svg("svg.plot", attributes, lines.map(draw)));
}
