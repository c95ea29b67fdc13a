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
    match label:
        case "port_scan":
            return np.maximum(row["pair_ports_300s"] / 14, row["sweep_hosts_300s"] / 30)
        case "syn_flood":
            crafted = (row["opens_with_options"] == 0) | (row["server_accepted"] > row["handshake"])
            unused = row["has_fin"] == 0
            return (
                is_tcp
                * crowd
                / np.where(crafted if is_live else unused, 25 if is_live else 200, 450)
            )
        case "udp_flood":
            enough = np.where(row["sent_bytes"] == 0, 25, 300)
            return row["is_udp"] * np.maximum(crowd / enough, row["sent_packets"] / 1000)
        case "http_flood":
            is_alike = (row["service_reply_spread"] < 50) | (exchanges > 6)
            served = np.minimum(requests / 450, np.where(is_alike, RIPE, UNRIPE))
            # A server that is overrun says nothing. Unlike a slow attack, the requests keep coming.
            is_ignored = (row["open_for"] > 10) & (row["trickle"] == 0) | (not is_live)
            ignored = is_ignored * np.minimum(flows / 120, row["service_flows_2s"] / 12)
            return spoke * np.where(answered, served, ignored)
        case "web_attack":
            return spoke * answered * requests / 120
        case "slow_http":
            trickles = (row["trickle"] > 0) & (row["client_spoke_last"] > 0) | (row["stalled"] > 0)
            is_slow = trickles if is_live else row["duration"] > 3000
            return spoke * np.maximum(
                is_slow * flows / 20, ~answered * (row["open_for"] > 20) * flows / 100
            )
        case "ssh_bruteforce":
            return spoke * (row["turns" if is_live else "sent_packets"] >= 8) * flows / 5
        case "ftp_bruteforce":
            return spoke * (row["turns"] >= 4 if is_live else answered) * flows / 5
    return np.full(len(flows), RIPE)
