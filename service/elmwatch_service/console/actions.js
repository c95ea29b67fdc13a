// What an operator can do about an incident: acknowledge, mute and block.

import { send } from "./api.js";
import { attackChoices } from "./attacks.js";
import { h } from "./dom.js";
import { refresh } from "./live.js";
import { button, notice, options, toast } from "./parts.js";

const SPANS = [
  [3600, "1 hour"],
  [86400, "1 day"],
  [604800, "1 week"],
];
export const BLOCKING_IS_OFF =
  "Blocking is off. To use it, start the service with ELMWATCH_BLOCKING=on, or dry-run to try it first.";

/** A request that needs no dialog. */
export async function change(method, path, success) {
  try {
    await send(method, path);
    toast("good", success);
  } catch (error) {
    toast("danger", error.message);
  }
  refresh();
}

export function setAcknowledged(incident, isAcknowledged) {
  const path = `incidents/${encodeURIComponent(incident.id)}/acknowledgement`;
  return isAcknowledged
    ? change("PUT", path, "Acknowledged.")
    : change("DELETE", path, "Reopened.");
}

export function askToMute(incident = {}) {
  const address = (name) =>
    h("input", { name, value: incident[name], placeholder: "Any, or an address or network" });
  ask(
    { verb: "Mute", title: "Mute incidents", path: "mutes", success: "Muted." },
    h("p.soft", "Incidents that match are still stored and counted, but reach no output."),
    field(
      "Attack type",
      h(
        "select",
        { name: "attack_type" },
        options([["", "Any"], ...attackChoices()], incident.attack_type),
      ),
    ),
    field("Source", address("source")),
    field("Target", address("target")),
    field(
      "Duration",
      h("select", { name: "seconds" }, options([...SPANS, ["", "Until removed"]], 86400)),
    ),
    field("Note", h("input", { name: "note", placeholder: "Why this traffic is expected" })),
  );
}

export function askToBlock(mode, incident) {
  if (mode === "off") return toast("warning", BLOCKING_IS_OFF);
  const address = incident && (incident.source ?? incident.proven_sources[0]);
  const isDryRun = mode === "dry-run";
  const success = isDryRun ? "Listed. This is a dry run, so nothing is dropped." : "Blocked.";
  ask(
    {
      verb: "Block",
      title: "Block an address",
      tone: "danger",
      path: "blocks",
      success,
      fixed: { incident: incident?.id },
    },
    h(
      "p.soft",
      isDryRun
        ? "Blocking is in a dry run: the address is listed, and nothing is dropped."
        : "The service's host drops this address's packets, both those to itself and those it routes.",
    ),
    incident &&
      !incident.proven_sources.includes(address) &&
      notice(
        "warning",
        "No completed handshake proves this source. If it is forged, a block cuts off a bystander.",
      ),
    field("Address", h("input", { name: "address", value: address, required: true })),
    field("Duration", h("select", { name: "seconds" }, options([["", "As configured"], ...SPANS]))),
  );
}

const field = (label, control) => h("label.field", label, control);

/** A dialog that posts its fields, and stays open with the reason if they are refused. */
function ask({ verb, title, tone, path, success, fixed }, ...content) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h("button.button.primary", { class: tone }, verb);
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "form.stack",
      { onsubmit, autocomplete: "off" },
      h("h2", title),
      content,
      problem,
      h(
        "div.row",
        button("Cancel", () => dialog.close()),
        confirm,
      ),
    ),
  );

  async function onsubmit(event) {
    event.preventDefault();
    const fields = Object.fromEntries(
      [...new FormData(event.target)].map(([name, text]) => [name, text.trim()]),
    );
    confirm.disabled = true;
    try {
      await send("POST", path, { ...fields, ...fixed, seconds: Number(fields.seconds) });
      dialog.close();
      toast("good", success);
      refresh();
    } catch (error) {
      problem.textContent = error.message;
      confirm.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
