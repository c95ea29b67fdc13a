"""Which of an attack's views show enough to carry its label.

The first probes of a scan look like any failed connection, and the first requests of a flood like
any script's. A node taught to fire on those would fire on ordinary traffic. So they are taught as
benign, and those in between are not taught at all. This shapes labels only: no rule here detects.
"""

from collections.abc import Mapping

import numpy as np

from elmwatch.pipeline import LIVE

RIPE, UNRIPE = 1.0, 0.6


def ripeness(label: str, row: Mapping[str, np.ndarray], dialect: str) -> np.ndarray:
    """How much each row shows, as a share of what an analyst would want to see."""
    flows, is_tcp, is_live = row["service_flows_300s"], row["is_tcp"] > 0, dialect == LIVE
    spoke, answered = is_tcp & (row["sent_bytes"] > 0), row["received_bytes"] > 0
    crowd = np.maximum(row["listener_flows_30s"], row["target_flows_2s"])
    exchanges = row["turns"] / 2 if is_live else row["sent_packets"] / 3
    requests = flows * np.maximum(exchanges - 3, 1)
    has_ended = (row["has_fin"] + row["has_reset"] > 0) | (not is_live)
    is_kept_busy = (exchanges > 8) & ((row["pace"] > 3) | (not is_live))
    keeps_coming = row["service_flows_2s"] / np.maximum(12, row["service_flows_30s"] / 20)
    match label:
        case "port_scan":
            # A flow log does not tell a ping from the ICMP error that a victim sends back.
            is_probe = is_tcp | (row["is_udp"] > 0) | is_live
            return is_probe * np.maximum(row["pair_ports_300s"] / 14, row["sweep_hosts_300s"] / 30)
        case "syn_flood":
            if not is_live:
                return is_tcp * crowd / np.where(row["has_fin"] > 0, 450, 200)
            crafted = (row["opens_with_options"] == 0) | (row["server_accepted"] > row["handshake"])
            unused = row["service_fruitless_share_30s"] > 80
            return is_tcp * crowd * np.where(crafted, 1 / 25, unused / 450)
        case "udp_flood":
            enough = np.where(row["sent_bytes"] == 0, 25, 300)
            return row["is_udp"] * np.maximum(crowd / enough, row["sent_packets"] * flows / 1000)
        case "http_flood":
            is_alike = (
                has_ended & (row["service_reply_spread"] < 15) & (row["service_flows_2s"] > 12)
            )
            served = np.minimum(requests / 450, np.where(is_alike | is_kept_busy, RIPE, UNRIPE))
            # A server that is overrun says nothing. Unlike a slow attack, the requests keep coming.
            is_ignored = (row["open_for"] > 10) & (row["trickle"] == 0) | (not is_live)
            ignored = is_ignored * np.minimum(flows / 120, keeps_coming)
            return spoke * np.where(answered, served, ignored)
        case "web_attack":
            is_repeating = is_kept_busy & ((row["repeated_replies"] > 25) | (not is_live))
            is_alike = (row["service_reply_spread"] < 20) | is_repeating
            return spoke * answered * np.minimum(requests / 120, np.where(is_alike, RIPE, UNRIPE))
        case "slow_http":
            trickles = (row["trickle"] > 0) & (row["client_spoke_last"] > 0)
            is_slow = trickles | (row["stalled"] > 0) if is_live else row["duration"] > 3000
            # After a reply, a trickle may be a WebSocket's heartbeat.
            enough = np.where(answered & (row["stalled"] == 0) & is_live, 120, 20)
            is_mute = ~answered & (row["open_for"] > np.where(keeps_coming > 1, 20, 10))
            return spoke * flows * np.maximum(is_slow / enough, is_mute / 100)
        case "ssh_bruteforce" | "ftp_bruteforce":
            # Until the answer to a password has come, a guess looks like a login.
            steps = row["turns" if is_live else "sent_packets"]
            has_guessed = steps >= (8 if label == "ssh_bruteforce" else 4)
            return spoke * answered * has_guessed * (has_ended | (row["open_for"] > 3)) * flows / 5
    return np.full(len(flows), RIPE)
