"""A slow and obvious meter: it keeps every packet, and works each column out from lists."""

import math
import statistics
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from elmwatch.capture.packet import ACK, CWR, ECE, FIN, ICMP, PSH, RST, SYN, TCP, UDP, URG

SECOND = 1_000_000
TIMEOUT = 120 * SECOND
FLAGS = {
    "fin": FIN,
    "syn": SYN,
    "rst": RST,
    "psh": PSH,
    "ack": ACK,
    "urg": URG,
    "ece": ECE,
    "cwr": CWR,
}


@dataclass
class Flow:
    source: tuple
    target: tuple
    connection_start: int
    packets: list

    def is_forward(self, packet):
        return packet.source[0] == self.source[0]


def corrected_rows(packets):
    flows, latest, names = [], {}, {}
    for packet in packets:
        key = frozenset([packet.source, packet.target]), packet.protocol
        old = latest.get(key)
        ends = [packet.source, packet.target]
        if packet.flags & SYN and packet.flags & ACK:
            ends.reverse()
        new = Flow(*ends, packet.time, [])
        if old and not (packet.flags & SYN and _is_closed(old)):
            first = old.packets[0]
            if packet.time - first.time > TIMEOUT:
                is_recent = packet.time - old.packets[-1].time <= TIMEOUT
                if packet.protocol == TCP or (packet.protocol == UDP and is_recent):
                    new = Flow(old.source, old.target, old.connection_start, [])
            elif packet.icmp_type == first.icmp_type or packet.icmp_code == first.icmp_code:
                new = old
        if new is not old:
            latest[key] = new
            flows.append((new, names.setdefault(key, (new.source, new.target))))
        new.packets.append(packet)
    return [_corrected_row(flow, name) for flow, name in flows]


def published_rows(packets):
    flows, latest = [], {}
    for packet in packets:
        if packet.protocol == ICMP:
            packet = packet._replace(protocol=0)
        elif "." in packet.source[0]:
            packet = packet._replace(payload=max(packet.payload, 26 - packet.header))
        key = frozenset([packet.source, packet.target]), packet.protocol
        old = latest.get(key)
        if old and packet.time - old.packets[0].time <= TIMEOUT:
            old.packets.append(packet)
            if packet.flags & FIN:
                del latest[key]
        else:
            ends = (old.source, old.target) if old else (packet.source, packet.target)
            latest[key] = Flow(*ends, 0, [packet])
            flows.append(latest[key])
    return [_published_row(flow) for flow in flows if len(flow.packets) > 1]


def _is_closed(flow):
    state = "open"
    for count, packet in enumerate(flow.packets[1:], 2):
        closers = {flow.is_forward(each) for each in flow.packets[:count] if each.flags & FIN}
        if packet.flags & FIN:
            if state == "open":
                state = "one FIN"
            elif state == "one FIN" and len(closers) == 2:
                state = "two FINs"
        elif packet.flags & RST or (packet.flags & ACK and state == "two FINs"):
            state = "closed"
    return state == "closed"


def _summary(stem, values):
    variance = statistics.variance(values) if len(values) > 1 else 0
    summary = {"total": sum(values), "mean": statistics.mean(values or [0]), "variance": variance}
    summary |= {"std": variance**0.5, "min": min(values or [0]), "max": max(values or [0])}
    return {f"{stem}_{name}": value for name, value in summary.items()}


def _gaps(packets):
    return [after.time - before.time for before, after in pairwise(packets)]


def _over(above, below, otherwise=0):
    return above / below if below else otherwise


def _count(packets, flag):
    return sum(bool(packet.flags & flag) for packet in packets)


def _activity(packets):
    active, idle, since = [], [], packets[0].time
    for before, after in pairwise(packets):
        if after.time - before.time > 5 * SECOND:
            idle.append(after.time - before.time)
            active.append(before.time - since)
            since = after.time
    return _summary("active", [spell for spell in active if spell]) | _summary("idle", idle)


def _bulks(flow, is_forward):
    runs, others_time = [], -1
    for packet in (packet for packet in flow.packets if packet.payload):
        if flow.is_forward(packet) != is_forward:
            others_time = packet.time
        elif runs and others_time <= runs[-1][0].time and packet.time - runs[-1][-1].time <= SECOND:
            runs[-1].append(packet)
        else:
            runs.append([packet])
    return [run for run in runs if len(run) >= 4]


def _shared_row(flow, sides, name):
    duration, (addresses, ports) = sum(_gaps(flow.packets)), zip(*name, strict=True)
    row = {
        "flow_id": "-".join(map(str, [*addresses, *ports, flow.packets[0].protocol])),
        "src_ip": flow.source[0],
        "src_port": flow.source[1],
        "dst_ip": flow.target[0],
        "dst_port": flow.target[1],
        "protocol": flow.packets[0].protocol,
        "timestamp": datetime(1970, 1, 1) + timedelta(microseconds=flow.packets[0].time),
        "flow_duration": duration,
        **_summary("flow_iat", _gaps(flow.packets)),
    }
    for side, packets in sides.items():
        lengths = [packet.payload for packet in packets]
        row |= _summary(f"{side}_packet_length", lengths) | _summary(f"{side}_iat", _gaps(packets))
        row[f"{side}_packets"], row[f"{side}_bytes"] = len(packets), sum(lengths)
        row[f"{side}_header_length"] = sum(packet.header for packet in packets)
        row[f"{side}_packets_per_s"] = _over(len(packets), duration / SECOND)
        row[f"{side}_segment_size_avg"] = _over(sum(lengths), len(packets))
    return row


def _corrected_row(flow, name):
    packets, first = flow.packets, flow.packets[0]
    sides = {
        "fwd": [packet for packet in packets if flow.is_forward(packet)],
        "bwd": [packet for packet in packets if not flow.is_forward(packet)],
    }
    row, lengths = _shared_row(flow, sides, name), [packet.payload for packet in packets]
    seconds, is_icmp = row["flow_duration"] / SECOND, first.protocol == ICMP
    row |= _summary("packet_length", lengths) | _activity(packets)
    row |= {f"{name}_flags": _count(packets, flag) for name, flag in FLAGS.items()}
    row |= {
        "flow_bytes_per_s": _over(sum(lengths), seconds, -1),
        "flow_packets_per_s": _over(len(packets), seconds, -1),
        "down_up_ratio": _over(len(sides["bwd"]), len(sides["fwd"])),
        "average_packet_size": statistics.mean(lengths),
        "fwd_init_window": first.window if flow.is_forward(first) else 0,
        "bwd_init_window": next((packet.window for packet in sides["bwd"] if packet.window), 0),
        "icmp_type": first.icmp_type if is_icmp else -1,
        "icmp_code": first.icmp_code if is_icmp else -1,
        "connection_time": 0 if is_icmp else packets[-1].time - flow.connection_start,
    }
    silences = sum(gap > SECOND for gap in _gaps(packets))
    for side, own in sides.items():
        bulks = _bulks(flow, side == "fwd")
        bulk_bytes = sum(packet.payload for bulk in bulks for packet in bulk)
        bulk_seconds = sum(sum(_gaps(bulk)) for bulk in bulks) / SECOND
        spoke_first = own and own[0] is first
        row |= {f"{side}_{name}_flags": _count(own, flag) for name, flag in FLAGS.items()}
        row |= {
            f"{side}_bulk_bytes": _over(bulk_bytes, len(bulks)),
            f"{side}_bulk_packets": _over(sum(map(len, bulks)), len(bulks)),
            f"{side}_bulk_rate": _over(bulk_bytes, bulk_seconds),
            f"subflow_{side}_packets": _over(len(own), silences),
            f"subflow_{side}_bytes": _over(row[f"{side}_bytes"], silences),
            f"{side}_data_packets": sum(packet.payload > 0 for packet in own),
            f"{side}_header_min": min(packet.header for packet in own) if spoke_first else 0,
        }
    return row


def _published_row(flow):
    packets, (first, *rest) = flow.packets, flow.packets
    sides = {
        "fwd": [first, *filter(flow.is_forward, rest)],
        "bwd": [packet for packet in rest if not flow.is_forward(packet)],
    }
    name = sorted([flow.source, flow.target], key=lambda end: end[0])
    row, lengths = _shared_row(flow, sides, name), [packet.payload for packet in packets]
    seconds, is_tcp = row["flow_duration"] / SECOND, first.protocol == TCP
    row |= _summary("packet_length", [first.payload, *lengths])
    row |= _activity(packets[:-1] if packets[-1].flags & FIN else packets)
    shown = {"fin": RST, "syn": PSH, "rst": ECE, "psh": SYN, "ack": ACK, "urg": FIN, "cwr": URG}
    shown |= {"ece": CWR, "fwd_psh": PSH, "fwd_urg": URG, "bwd_psh": 0, "bwd_urg": 0}
    row |= {f"{name}_flags": _count([first], flag) for name, flag in shown.items()}
    for side in sides:
        row |= {f"{side}_bulk_{what}": 0 for what in ("bytes", "packets", "rate")}
        row |= {f"subflow_{side}_{unit}": row[f"{side}_{unit}"] for unit in ("bytes", "packets")}
    return row | {
        "flow_bytes_per_s": _over(sum(lengths), seconds, math.inf if any(lengths) else math.nan),
        "flow_packets_per_s": _over(len(packets), seconds, math.inf),
        "down_up_ratio": len(sides["bwd"]) // len(sides["fwd"]),
        "average_packet_size": (sum(lengths) + first.payload) / len(packets),
        "fwd_header_length_copy": row["fwd_header_length"],
        "fwd_init_window": first.window if is_tcp else -1,
        "bwd_init_window": sides["bwd"][-1].window if is_tcp and sides["bwd"] else -1,
        "fwd_data_packets": sum(packet.payload > 0 for packet in sides["fwd"][1:]),
        "fwd_header_min": min(packet.header for packet in sides["fwd"]),
    }
