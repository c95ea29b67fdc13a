"""What each CICFlowMeter makes of a packet, before it looks for the packet's flow."""

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.capture.packet import ICMP, ICMP6, IGMP, SCTP, TCP, UDP
from elmwatch.compiled import Record, helper

_LEAST_IPV4_PAYLOAD = 26  # Ethernet pads a shorter one; an IPv6 packet is long enough anyway


@helper
def see_as_corrected(packet: Record) -> None:
    if packet.protocol in (TCP, UDP, SCTP):
        return
    packet.payload = packet.header = 0
    if packet.protocol not in (ICMP, ICMP6, IGMP):
        packet.protocol = 0


@helper
def see_as_2017(packet: Record) -> None:
    if packet.protocol in (TCP, UDP):
        # The published rows count padding. We work it out, as a host sees its own frames unpadded.
        if packet.source_high == 0 and packet.source_low >= IPV4_PREFIX:
            packet.payload = max(packet.payload, _LEAST_IPV4_PAYLOAD - packet.header)
        return
    # Both are 0 unless this is an ICMP error that quotes TCP or UDP.
    ports, sizes = packet.sequence, packet.acknowledged
    packet.source_port, packet.target_port = ports >> 16, ports & 0xFFFF
    packet.protocol, packet.header, packet.payload = sizes >> 24, sizes >> 16 & 0xFF, sizes & 0xFFFF
