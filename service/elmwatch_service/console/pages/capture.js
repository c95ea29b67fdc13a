// Checking a capture file, chosen here or dropped on any page.

import { uploadCapture } from "../api.js";
import { incidentTable } from "../columns.js";
import { h } from "../dom.js";
import { bytes, count, moment, plural } from "../format.js";
import { refresh, region } from "../live.js";
import { button, card, empty, heading, notice, toast } from "../parts.js";
import { laneTimeline } from "../timeline.js";

let latest = null; // {name, result | problem}, kept while the user looks at other pages
let limit = Infinity;

const isBusy = () => latest && !latest.result && !latest.problem;

async function check(file) {
  if (isBusy()) return toast("warning", `Wait until ${latest.name} has been checked.`);
  latest = { name: file.name };
  location.hash = "#/capture";
  refresh();
  try {
    // The service would refuse it too, but a browser that is still sending may miss the answer.
    if (file.size > limit)
      throw new Error(
        `It is over the limit of ${bytes(limit)}. Run elmwatch detect on it instead.`,
      );
    latest.result = await uploadCapture(file);
  } catch (error) {
    latest.problem = error.message;
  }
  refresh();
}

export function learnUploadLimit(captureBytes) {
  limit = captureBytes;
}

export function acceptDroppedCaptures() {
  const mayDrop = (event) =>
    event.dataTransfer.types.includes("Files") && !document.getElementById("shell").hidden;
  const hint = (isShown) => document.body.classList.toggle("dragging", isShown);
  addEventListener("dragover", (event) => {
    if (!mayDrop(event)) return;
    event.preventDefault();
    hint(true);
  });
  addEventListener("dragleave", () => hint(false));
  addEventListener("drop", (event) => {
    if (!mayDrop(event)) return;
    event.preventDefault();
    hint(false);
    const { files } = event.dataTransfer;
    if (files.length === 1) check(files[0]);
    else toast("warning", "Drop one capture at a time.");
  });
}

export function capturePage() {
  const chooser = h("input", { type: "file", hidden: true, onchange: choose });
  function choose() {
    check(chooser.files[0]);
    chooser.value = ""; // so that the same file can be chosen again
  }
  const dropzone = region(() =>
    h(
      "div.card.dropzone",
      empty(
        "upload",
        "Drop a capture here",
        `pcap or pcapng, plain or gzipped, up to ${bytes(limit)}. Only packet headers are read.`,
        button("Choose a file", () => chooser.click(), { class: "primary" }),
      ),
    ),
  );
  const outcome = region(drawOutcome);
  outcome.ariaLive = "polite";
  return {
    content: [
      heading(
        "Check a capture",
        "Its incidents join the list. It never affects the sensor or causes a block.",
      ),
      chooser,
      dropzone,
      outcome,
    ],
    load() {
      dropzone.show(limit);
      outcome.show(latest);
    },
  };
}

function drawOutcome(upload) {
  if (!upload) return null;
  if (upload.problem)
    return notice("danger", h("strong", upload.name), ` was not checked. ${upload.problem}`);
  if (!upload.result) return h("label.card.padded.field", `Checking ${upload.name}`, h("progress"));
  const { incidents, packets, model, warnings } = upload.result;
  const unread = packets.offered - packets.processed;
  const note = `${plural(packets.processed, "packet")} judged by the ${model} model${unread ? `, ${count(unread)} ignored or malformed` : ""}`;
  const findings = card(
    { title: `${plural(incidents.length, "incident")} in ${upload.name}`, note },
    incidents.length === 0
      ? empty(
          "check",
          "Nothing found",
          "No traffic in this capture looks like an attack that the model knows.",
        )
      : incidentTable(incidents, [
          ["First seen", (incident) => moment(incident.first_seen), "time"],
        ]),
  );
  return [
    warnings.map((warning) => notice("warning", warning)),
    incidents.length > 0 && laneTimeline(incidents),
    findings,
  ];
}
