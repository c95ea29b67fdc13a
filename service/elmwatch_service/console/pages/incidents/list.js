// The list of incidents. Its filters and page are in the address, so a view can be shared.

import { setAcknowledged } from "../../actions.js";
import { get } from "../../api.js";
import { incidentTable, ORIGINS, statusBadge } from "../../columns.js";
import { h, icon } from "../../dom.js";
import { clock, date, moment, now } from "../../format.js";
import { region } from "../../live.js";
import { button, empty, heading } from "../../parts.js";
import { barTimeline, extent, laneTimeline } from "../../timeline.js";
import { filterControls } from "./filters.js";
import { drawSummary } from "./summary.js";

const PAGE_SIZE = 25;
const LANES_SECONDS = 3600;

/** The list as it was last filtered, for an incident's page to lead back to. */
export let listAddress = "#/incidents";

export function incidentsPage(query) {
  listAddress = `#/incidents?${query}`;
  const { address, last, cursors, ...filters } = Object.fromEntries(query);
  const trail = cursors?.split(",") ?? []; // of every page so far, to find the way back
  const isFiltered = query.size > 0;
  let newestShown = Infinity;

  function go(changes) {
    const next = Object.entries({ ...Object.fromEntries(query), cursors: "", ...changes });
    location.hash = `#/incidents?${new URLSearchParams(next.filter(([, value]) => value))}`;
  }

  const summary = region(drawSummary);
  const timeline = region(({ lanes, bars }) =>
    lanes ? laneTimeline(lanes) : barTimeline(...bars, address, go),
  );
  const controls = filterControls(query, go);
  const list = region((incidents, next, hasSensor) => {
    if (incidents.length === 0) return isFiltered ? nothingMatches() : nothingYet(hasSensor);
    const rows = incidentTable(incidents, COLUMNS, ({ number }) => number > newestShown);
    newestShown = Math.max(...incidents.map(({ number }) => number));
    return h(
      "div",
      rows,
      (next || cursors) &&
        h(
          "footer.row.spread.pager",
          h("span.soft", `Page ${trail.length + 1}`),
          h(
            "div.row",
            button("Newer", () => go({ cursors: trail.slice(0, -1).join() }), {
              disabled: !cursors,
            }),
            button("Older", () => go({ cursors: [...trail, next].join() }), { disabled: !next }),
          ),
        ),
    );
  });

  return {
    content: [
      heading("Incidents"),
      summary,
      timeline,
      h("section.card", { "aria-label": "Incidents" }, controls.form, list),
    ],
    async load(status) {
      summary.show(status, (await get("sensors")).sensors);
      controls.offer(Object.keys(status.attack_types));
      const wanted = last ? { ...filters, since: now() - last } : filters;
      const [page, { since, until, step, buckets }] = await Promise.all([
        get("incidents", { ...wanted, address, limit: PAGE_SIZE, cursor: trail.at(-1) }),
        get("timeline", wanted),
      ]);
      const [first, latest] = extent(page.incidents);
      const areFew =
        page.incidents.length > 0 && !page.next && !cursors && latest - first <= LANES_SECONDS;
      timeline.show(
        areFew
          ? { lanes: page.incidents }
          : { bars: [since - (since % step), until - (until % step), step, buckets] },
      );
      list.show(page.incidents, page.next, Boolean(status.sensor));
    },
  };
}

function reported({ reported_at, first_seen, origin, sensor }) {
  const day = date(reported_at);
  const isOldTraffic = ["upload", "posted"].includes(origin) && date(first_seen) !== day;
  return [
    day === date(now()) ? clock(reported_at) : moment(reported_at),
    h(
      "small",
      origin === "fleet" ? sensor : ORIGINS[origin],
      isOldTraffic && ` of ${date(first_seen)}`,
    ),
  ];
}

function statusCell(incident) {
  const isOpen = incident.status === "open";
  const label = isOpen ? "Acknowledge" : "Reopen";
  const onclick = () => setAcknowledged(incident, isOpen);
  return h(
    "div.status",
    statusBadge(incident),
    incident.status !== "muted" &&
      h(
        "button.button.quiet",
        { title: label, "aria-label": label, "data-key": incident.id, onclick },
        icon(isOpen ? "check" : "undo"),
      ),
  );
}

const COLUMNS = [
  ["Reported", reported, "time"],
  ["Status", statusCell],
];

const nothingMatches = () =>
  empty(
    "search",
    "No incident matches",
    "Try a longer time or fewer filters.",
    h("a.button", { href: "#/incidents" }, "Clear filters"),
  );

const nothingYet = (hasSensor) =>
  empty(
    "alert",
    "No incidents yet",
    hasSensor
      ? "The sensor is watching. Incidents appear here as they are raised."
      : [
          "This service watches no interface. Start it with ",
          h("code", "--interface"),
          ", post flow records to it, or drop a capture file on this page.",
        ],
  );
