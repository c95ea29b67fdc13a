import time
from dataclasses import replace
from uuid import uuid4

from elmwatch.incidents.incident import Check, Incident, Reason, SampleFlow


def make_incident(**changes):
    now = time.time()
    source = changes.get("source") or "192.0.2.7"
    target = changes.get("target") or "198.51.100.20"
    incident = Incident(
        id=uuid4().hex,
        attack_type="port_scan",
        model="live",
        source=source,
        target=target,
        target_port=None,
        protocol="TCP",
        sources=1,
        targets=1,
        ports=1000,
        flows=1000,
        packets=1010,
        bytes=0,
        first_seen=now - 4,
        last_seen=now,
        raised_at=now - 3,
        score=1.4,
        evidence="1,000 ports in 4 s, 99% unanswered",
        reasons=(Reason("pair_ports", "distinct ports tried on this host", 1000.0, 1.0),),
        walk=(Check("syn_flood", -0.8, 0.1), Check("port_scan", 1.4, 0.2)),
        samples=(SampleFlow(now - 4, 0.0, "TCP", source, 40000, target, 22, 1, 0, 0, 0),),
        proven_sources=(),
    )
    return replace(incident, **changes)
