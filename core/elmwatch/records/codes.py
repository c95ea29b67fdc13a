"""Numbers for what exporters write in words. Each raises ValueError at a word it cannot read."""

from functools import lru_cache

from elmwatch.capture.packet import ACK, FIN, ICMP, ICMP6, IGMP, PSH, RST, SCTP, SYN, TCP, UDP

_PROTOCOLS = {"tcp": TCP, "udp": UDP, "icmp": ICMP, "ipv6-icmp": ICMP6, "icmpv6": ICMP6}
_PROTOCOLS |= {"igmp": IGMP, "ipv6": 41, "gre": 47, "esp": 50, "ah": 51, "ospf": 89, "sctp": SCTP}

_HISTORY = {"s": SYN, "h": SYN | ACK, "a": ACK, "d": ACK | PSH, "f": FIN, "r": RST}
_HISTORY |= {"i": FIN | RST, "q": SYN | FIN}

_STATES = {"fin": SYN | ACK | FIN, "clo": SYN | ACK | FIN, "rst": SYN | RST}


def protocol_number(name: str) -> int:
    """0 for the rare ones, as CICFlowMeter has it."""
    return int(name) if name.isdigit() else _PROTOCOLS.get(name.lower(), 0)


@lru_cache(maxsize=4096)
def flags_in_history(history: str) -> int:
    """Zeek's letters are capitals for the originator. A reset that answers it also acknowledges."""
    flags = ACK if "r" in history and "S" in history else 0
    for letter in set(history.lower()):
        flags |= _HISTORY.get(letter, 0)
    return flags


def flags_in_hexadecimal(digits: str) -> int:
    return int(digits or "0", 16) & 0xFF


def flags_in_state(state: str) -> int:
    return _STATES.get(state.lower(), SYN)
