"""Addresses as kernels hold them: two 64-bit halves, with IPv4 mapped into ::ffff:0:0/96."""

from ipaddress import IPv6Address, ip_address

IPV4_PREFIX = 0xFFFF << 32


def address_halves(text: str) -> tuple[int, int]:
    address = ip_address(text)
    number = int(address) | (IPV4_PREFIX if address.version == 4 else 0)
    return divmod(number, 1 << 64)


def address_text(high: int, low: int) -> str:
    address = IPv6Address(int(high) << 64 | int(low))
    return str(address.ipv4_mapped or address)
