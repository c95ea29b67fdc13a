"""An incident as an alert in Suricata's EVE format, which most log pipelines already parse."""

import hashlib
from datetime import UTC, datetime
from typing import Any

from communityid import PROTO_TCP, PROTO_UDP, CommunityID, FlowTuple

from elmwatch.incidents.attacks import describe_attack
from elmwatch.incidents.incident import Incident, SampleFlow

PORT_PROTOCOLS = {"TCP": PROTO_TCP, "UDP": PROTO_UDP}
FLOW_ID_BITS = 51  # as in Suricata, so that JavaScript holds the number exactly


def eve_alert(
    incident: Incident, *, host: str | None = None, interface: str | None = None
) -> dict[str, Any]:
    """EVE describes one flow, so the first sample stands for all; "elmwatch" has the totals."""
    flow = incident.samples[0]
    fields = {
        "timestamp": _timestamp(incident.raised_at),
        "flow_id": _flow_id(incident),
        "in_iface": interface,
        "host": host,
        "event_type": "alert",
        "src_ip": flow.source,
        "src_port": flow.source_port,
        "dest_ip": flow.target,
        "dest_port": flow.target_port,
        "proto": flow.protocol,
        "community_id": _community_id(flow),
        "alert": _signature(incident.attack_type),
        "flow": {
            "pkts_toserver": flow.sent_packets,
            "pkts_toclient": flow.received_packets,
            "bytes_toserver": flow.sent_bytes,
            "bytes_toclient": flow.received_bytes,
            "start": _timestamp(flow.start),
        },
        "elmwatch": {
            "id": incident.id,
            "attack_type": incident.attack_type,
            "model": incident.model,
            "score": incident.score,
            "evidence": incident.evidence,
            "flows": incident.flows,
            "packets": incident.packets,
            "bytes": incident.bytes,
            "sources": incident.sources,
            "targets": incident.targets,
            "ports": incident.ports,
            "first_seen": _timestamp(incident.first_seen),
            "last_seen": _timestamp(incident.last_seen),
        },
    }
    return {name: value for name, value in fields.items() if value is not None}


def _signature(attack_type: str) -> dict[str, Any]:
    attack = describe_attack(attack_type)
    signature: dict[str, Any] = {
        "action": "allowed",  # a block stops later traffic, never the flows that raised the alert
        "gid": 1,
        "signature_id": attack.signature_id,
        "rev": 1,
        "signature": f"ELMWATCH {attack.title}",
        "category": attack.category.name,
        "severity": attack.category.severity,
    }
    if attack.technique:
        signature["metadata"] = {
            "mitre_tactic_id": [attack.technique.tactic_id],
            "mitre_technique_id": [attack.technique.id],
        }
    return signature


def _timestamp(seconds: float) -> str:
    # Not isoformat(): consumers expect six digits of fraction and no colon in the offset.
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f%z")


def _flow_id(incident: Incident) -> int:
    return int.from_bytes(hashlib.sha256(incident.id.encode()).digest()) % (1 << FLOW_ID_BITS)


def _community_id(flow: SampleFlow) -> str | None:
    """None outside TCP and UDP: ICMP's id needs the message type, which a flow does not keep."""
    if flow.protocol not in PORT_PROTOCOLS:
        return None
    ends = flow.source, flow.target, flow.source_port, flow.target_port
    return CommunityID().calc(FlowTuple(PORT_PROTOCOLS[flow.protocol], *ends))
