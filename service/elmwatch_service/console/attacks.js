// How an attack type is shown. The service knows the titles, severities and ATT&CK techniques.

import { h } from "./dom.js";
import { badge } from "./parts.js";

const COLOURS = 9;
const SEVERITIES = { 1: ["danger", "High"], 2: ["warning", "Medium"], 3: ["neutral", "Low"] };

let known = new Map();

export function learnAttacks(attacks) {
  known = new Map(Object.entries(attacks));
}

export const title = (type) => known.get(type)?.title ?? type;
export const technique = (type) => known.get(type)?.technique?.id;
export const attackChoices = (types = [...known.keys()]) =>
  types.map((type) => [type, title(type)]).sort(([, a], [, b]) => a.localeCompare(b));

// One data set's types have consecutive signature ids, so their colours differ and never change.
export const colour = (type) => `series-${((known.get(type)?.signature_id ?? 1) + 7) % COLOURS}`;
export const attackName = (type) => h("span.state", { class: colour(type) }, title(type));
export const severity = (type) =>
  known.has(type) && badge(...SEVERITIES[known.get(type).category.severity]);
