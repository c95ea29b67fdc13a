// The mutes and blocks in force.

import { askToBlock, askToMute, BLOCKING_IS_OFF, change } from "../actions.js";
import { get } from "../api.js";
import { attackName } from "../attacks.js";
import { h } from "../dom.js";
import { count, moment } from "../format.js";
import { region } from "../live.js";
import { actionColumn, badge, button, card, empty, heading, mono, table } from "../parts.js";

export function responsesPage() {
  const mutes = region(drawMutes);
  const blocks = region(drawBlocks);
  return {
    content: [
      heading(
        "Mutes & blocks",
        "A mute quiets incidents that you expect. A block drops an address's packets.",
      ),
      mutes,
      blocks,
    ],
    async load() {
      const [muted, blocked] = await Promise.all([get("mutes"), get("blocks")]);
      mutes.show(muted.mutes);
      blocks.show(blocked);
    },
  };
}

const orAny = (value, draw) => (value ? draw(value) : h("span.soft", "Any"));
const removal = (label, path, success) =>
  button(label, () => change("DELETE", path, success), { "data-key": path });

const drawMutes = (mutes) =>
  card(
    {
      title: "Mutes",
      note: "Muted incidents are still stored and counted",
      aside: button("New mute…", () => askToMute(), { symbol: "mute" }),
    },
    mutes.length === 0
      ? empty(
          "mute",
          "Nothing is muted",
          "Mute traffic that you expect, such as that of your own vulnerability scanner.",
        )
      : table(
          [
            ["Attack type", (mute) => orAny(mute.attack_type, attackName)],
            ["Source", (mute) => orAny(mute.source, mono), "tight"],
            ["Target", (mute) => orAny(mute.target, mono), "tight"],
            ["Note", (mute) => mute.note],
            ["Incidents", (mute) => count(mute.incidents), "number"],
            ["Expires", (mute) => (mute.expires_at ? moment(mute.expires_at) : "Never"), "time"],
            actionColumn((mute) =>
              removal("Unmute", `mutes/${mute.id}`, "Mute removed. Its incidents are open again."),
            ),
          ],
          mutes,
        ),
  );

function drawBlocks({ mode, blocks }) {
  if (mode === "off")
    return card({ title: "Blocks" }, empty("block", "Nothing is blocked", BLOCKING_IS_OFF));
  return card(
    {
      title: ["Blocks ", mode === "dry-run" && badge("warning", "Dry run")],
      note:
        mode === "dry-run"
          ? "These addresses would be blocked. Nothing is dropped."
          : "They protect this host and what it routes",
      aside: button("New block…", () => askToBlock(mode), { symbol: "block" }),
    },
    blocks.length === 0
      ? empty(
          "block",
          "Nothing is blocked",
          "Attackers whose addresses cannot be forged are blocked automatically.",
        )
      : table(
          [
            ["Address", (block) => mono(block.address), "tight"],
            ["Reason", (block) => block.reason],
            ["Expires", (block) => moment(block.expires_at), "time"],
            actionColumn((block) =>
              removal("Unblock", `blocks/${encodeURIComponent(block.address)}`, "Unblocked."),
            ),
          ],
          blocks,
        ),
  );
}
