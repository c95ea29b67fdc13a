"""What both back ends ask of a Linux packet socket: its link type, its filter and its drops."""

import ctypes
import re
import socket
import struct

from elmwatch.capture.links import LINK_ETHERNET, LINK_RADIOTAP, LINK_RAW
from elmwatch.errors import InputError

SOL_PACKET = 263
SNAP_LENGTH = 256  # enough for the headers of TCP in IPv6 in a tunnel over IPv6
_PACKET_STATISTICS, _SO_ATTACH_FILTER = 6, 26

_LOOPBACK = 772
_LINK_OF_HARDWARE = {1: LINK_ETHERNET, _LOOPBACK: LINK_ETHERNET, 803: LINK_RADIOTAP}

# A BPF instruction: operation, jump if true, jump if false, constant.
Instruction = tuple[int, int, int, int]
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_PACKET_TYPE, _OUTGOING = 0xFFFFF004, 4
# Loopback shows each packet twice: going out, and coming in.
_SKIP_OUTGOING = [
    (_LOAD, 0, 0, _PACKET_TYPE),
    (_JUMP_IF_EQUAL, 0, 1, _OUTGOING),
    (_RETURN, 0, 0, 0),
]


def link_type(interface: str) -> int:
    return _LINK_OF_HARDWARE.get(_hardware(interface), LINK_RAW)


def filter_program(interface: str, bpf: str | None) -> list[Instruction]:
    """The user's filter, changed so that the kernel hands over headers only, and only once."""
    program = _compile(bpf, link_type(interface)) if bpf else [(_RETURN, 0, 0, SNAP_LENGTH)]
    program = [
        (operation, true, false, min(constant, SNAP_LENGTH) if operation == _RETURN else constant)
        for operation, true, false, constant in program
    ]
    return _SKIP_OUTGOING + program if _hardware(interface) == _LOOPBACK else program


def attach_filter(receiver: socket.socket, program: list[Instruction]) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    where = struct.pack("HP", len(program), ctypes.addressof(code))
    receiver.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, where)


def take_drops(receiver: socket.socket) -> int:
    """How many packets the kernel had no room for since the last call."""
    return int(struct.unpack("II", receiver.getsockopt(SOL_PACKET, _PACKET_STATISTICS, 8))[1])


def _hardware(interface: str) -> int:
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as probe:
        probe.bind((interface, 0))
        return int(probe.getsockname()[3])


def _compile(bpf: str, link: int) -> list[Instruction]:
    from scapy.arch.common import compile_filter, free_filter
    from scapy.error import Scapy_Exception

    if re.search(r"\bvlan\b", bpf):
        raise InputError(
            "Linux removes VLAN tags before a filter sees them, so 'vlan' would never match. "
            "Leave it out: the rest of the filter applies to tagged traffic too."
        )
    try:
        compiled = compile_filter(bpf, linktype=link)
    except ImportError as error:
        raise InputError("A capture filter needs libpcap. Install it, or tcpdump.") from error
    except Scapy_Exception as error:
        raise InputError(f"{error}. See `man pcap-filter` for the syntax.") from error
    steps = compiled.bf_insns[: compiled.bf_len]
    program = [(step.code, step.jt, step.jf, step.k & 0xFFFFFFFF) for step in steps]
    free_filter(compiled)
    return program
