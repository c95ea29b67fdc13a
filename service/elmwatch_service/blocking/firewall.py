"""The blocks in force. The kernel holds them, so they expire even if elmwatch has crashed."""

import time
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address
from typing import Any

from elmwatch_service.blocking.programs import run

Address = IPv4Address | IPv6Address

TABLE = {"family": "inet", "name": "elmwatch"}
IN_TABLE = {"family": "inet", "table": "elmwatch"}
PRIORITY = -10  # ahead of ordinary filter chains
MOST_BLOCKS = 65_536  # for each IP version
COMMENT_BYTES = 120


@dataclass(frozen=True, slots=True)
class Block:
    address: str
    expires_at: float
    reason: str
    dry_run: bool


class Nftables:
    def blocks(self) -> list[Block]:
        _apply()
        listing = run("nft", "list", "table", *TABLE.values())["nftables"]
        entries = [entry for item in listing for entry in item.get("set", {}).get("elem", [])]
        # A bare address, with no timeout, is one that somebody added by hand.
        timed = [entry["elem"] for entry in entries if isinstance(entry, dict)]
        now = time.time()
        return [
            Block(entry["val"], now + entry.get("expires", 0), entry.get("comment", ""), False)
            for entry in timed
        ]

    def add(self, addresses: list[Address], seconds: int, reason: str) -> None:
        comment = reason.encode()[:COMMENT_BYTES].decode(errors="ignore")
        commands = []
        for address in addresses:
            commands += _removal(address)  # adding alone would keep an earlier timeout
            commands.append({"add": _element(address, timeout=seconds, comment=comment)})
        _apply(*commands)

    def remove(self, address: Address) -> None:
        _apply(*_removal(address))


class DryRun:
    """Remembers what the firewall would hold."""

    def __init__(self) -> None:
        self._blocks: dict[str, Block] = {}

    def blocks(self) -> list[Block]:
        return [block for block in self._blocks.values() if block.expires_at > time.time()]

    def add(self, addresses: list[Address], seconds: int, reason: str) -> None:
        new = [Block(str(address), time.time() + seconds, reason, True) for address in addresses]
        self._blocks = {block.address: block for block in (self.blocks() + new)[-MOST_BLOCKS:]}

    def remove(self, address: Address) -> None:
        self._blocks.pop(str(address), None)


def _element(address: Address, **details: object) -> dict[str, Any]:
    entry = {"elem": {"val": str(address), **details}}
    return {"element": IN_TABLE | {"name": f"blocked_v{address.version}", "elem": [entry]}}


def _removal(address: Address) -> list[dict[str, Any]]:
    # Deleting what is absent is an error, so add it first.
    return [{"add": _element(address)}, {"delete": _element(address)}]


def _apply(*commands: dict[str, Any]) -> None:
    """One transaction. It declares our table too, as reloading the firewall may remove it."""
    run("nft", "-f", "-", given={"nftables": [*_declarations(), *commands]})


def _declarations() -> list[dict[str, Any]]:
    commands: list[dict[str, Any]] = [{"add": {"table": TABLE}}]
    for version in (4, 6):
        kind = {"type": f"ipv{version}_addr", "flags": ["timeout"], "size": MOST_BLOCKS}
        commands.append({"add": {"set": IN_TABLE | {"name": f"blocked_v{version}"} | kind}})
    for hook in ("input", "forward"):
        chain = IN_TABLE | {"name": hook}
        base = {"type": "filter", "hook": hook, "prio": PRIORITY, "policy": "accept"}
        commands += [{"add": {"chain": chain | base}}, {"flush": {"chain": chain}}]
        for protocol, version in (("ip", 4), ("ip6", 6)):
            source = {"payload": {"protocol": protocol, "field": "saddr"}}
            match = {"match": {"op": "==", "left": source, "right": f"@blocked_v{version}"}}
            rule = {"chain": hook, "expr": [match, {"drop": None}]}
            commands.append({"add": {"rule": IN_TABLE | rule}})
    return commands
