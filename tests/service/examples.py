import struct
import time
from dataclasses import replace
from uuid import uuid4

import numpy as np

from elmwatch.incidents.incident import Check, Incident, Reason, SampleFlow
from elmwatch.model.bundle import Bundle
from elmwatch.model.encoding import FEATURE, NUMBER, Encoding
from elmwatch.model.layer import HiddenLayer
from elmwatch.model.node import CheckNode
from tests.capture.made import pcap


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


def save_udp_model(path, attack_type="udp_flood", dialect="live"):
    """A model that flags every UDP flow, so that a few datagrams raise an incident."""
    features = np.array([(0, NUMBER, 0, 0, 0, 1, 0, 1)], FEATURE)
    layer = HiddenLayer.dense(np.array([0]), np.array([[20.0]]), np.array([-10.0]))
    node = CheckNode(attack_type, layer, np.array([4], np.float32), -2.0, accuracy=1.0)
    Bundle("udp", dialect, Encoding(("is_udp",), {}, features), (node,), {"is_udp": 0}).save(path)
    return path


def udp_capture(flows=30):
    """One datagram from each of some ports of 192.0.2.7 to 198.51.100.20."""
    header = struct.pack("!BxH4xBB2x8B", 0x45, 28, 64, 17, 192, 0, 2, 7, 198, 51, 100, 20)
    return pcap([header + struct.pack("!3H2x", 20000 + n, 9, 8) for n in range(flows)], link=101)
