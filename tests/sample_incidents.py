"""Incidents for tests of what comes after detection."""

from dataclasses import replace

from elmwatch.incidents.incident import Check, Incident, Reason, SampleFlow

START = 1_499_442_958.0  # 2017-07-07 15:55:58 UTC


def sample_flow(**changes):
    flow = SampleFlow(START, 1.5, "TCP", "203.0.113.7", 34855, "192.0.2.10", 22, 8, 6, 820, 1199)
    return replace(flow, **changes)


def sample_incident(id="first", **changes):
    incident = Incident(
        id=id,
        attack_type="ssh_bruteforce",
        model="live",
        source="203.0.113.7",
        target="192.0.2.10",
        target_port=22,
        protocol="TCP",
        sources=1,
        targets=1,
        ports=1,
        flows=40,
        packets=560,
        bytes=80_760,
        first_seen=START,
        last_seen=START + 20,
        raised_at=START + 2.125,
        score=1.25,
        evidence="40 alike connections in 20 s",
        reasons=(Reason("pair_flows", "flows between the two hosts", 40.0, 2.0),),
        walk=(Check("port_scan", -1.0, 0.0), Check("ssh_bruteforce", 1.25, 0.5)),
        samples=(sample_flow(),),
        proven_sources=("203.0.113.7",),
    )
    return replace(incident, **changes)
