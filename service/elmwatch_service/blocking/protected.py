"""Addresses that are never blocked, as losing them would cut this host off."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address
from pathlib import Path

from elmwatch_service.blocking.firewall import Address
from elmwatch_service.blocking.programs import run

# Behind a local cache, the first file names only the cache, and the others name its upstreams.
RESOLVER_FILES = (
    Path("/etc/resolv.conf"),
    Path("/run/systemd/resolve/resolv.conf"),
    Path("/run/NetworkManager/no-stub-resolv.conf"),
    Path("/run/dnsmasq/resolv.conf"),
)


def parse_address(text: str) -> Address:
    """One spelling for each host: without a zone, and IPv4 never mapped into IPv6."""
    address = ip_address(text.strip().partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


class Protected:
    """The host's network as it is now. Make a new one for each decision, as DHCP changes it."""

    def __init__(self, allowlist: Sequence[IPv4Network | IPv6Network]) -> None:
        self._allowlist = allowlist
        self._roles: dict[Address, str] = {}
        for role, addresses in (
            ("a resolver of this host", _resolvers()),
            ("a gateway of this host", _gateways()),
            ("an address of this host", _own_addresses()),
        ):
            for text in addresses:
                with suppress(ValueError):  # the resolver skips a bad line too
                    self._roles[parse_address(text)] = role

    def why(self, address: Address) -> str | None:
        if address.is_loopback or address.is_unspecified or address.is_multicast:
            return "not the address of another host"
        if any(address in network for network in self._allowlist):
            return "on the allowlist"
        return self._roles.get(address)


def _own_addresses() -> Iterator[str]:
    for interface in run("ip", "address", "show"):
        for entry in interface.get("addr_info", []):
            yield entry.get("local", "")


def _gateways() -> Iterator[str]:
    for route in run("ip", "route", "show", "table", "all"):
        for hop in route.get("nexthops", [route]):
            yield hop.get("gateway") or hop.get("via", {}).get("host", "")
    for interface in run("ip", "address", "show"):
        for entry in interface.get("addr_info", []):
            yield entry.get("address", "")  # the far end of a point-to-point link


def _resolvers() -> Iterator[str]:
    for path in RESOLVER_FILES:
        with suppress(FileNotFoundError):
            text = path.read_text(errors="replace")
            yield from re.findall(r"^\s*nameserver\s+([^\s#;]+)", text, re.MULTILINE)
