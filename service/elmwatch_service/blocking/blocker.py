"""Whom to block, and for how long."""

import logging
import threading
import time
from contextlib import ExitStack
from typing import Self

from elmwatch.errors import InputError
from elmwatch_service.blocking.firewall import Address, Block, DryRun, Nftables
from elmwatch_service.blocking.protected import Protected, parse_address
from elmwatch_service.outputs.follower import Follower
from elmwatch_service.settings import Settings
from elmwatch_service.store import Store, StoredIncident

log = logging.getLogger(__name__)

LONGEST_BLOCK_SECONDS = 30 * 24 * 3600
# An attack that ended longer ago blocks nobody: its address may have changed hands.
FRESH_SECONDS = 300


class Blocker(ExitStack):
    def __init__(self, settings: Settings, store: Store) -> None:
        super().__init__()
        self.mode = settings.blocking
        self._settings = settings
        self._firewall = Nftables() if self.mode == "on" else DryRun()
        self._lock = threading.Lock()
        self._counts = {"blocked": 0, "spared": 0}
        # Capture sees packets that the firewall drops, so an incident grows during a block. Only
        # traffic after the block has ended shows that the attacker is still at it.
        self._settled_until: dict[Address, float] = {}
        self._unblocked_at: dict[Address, float] = {}
        self._follower = None
        if self.mode != "off":
            self._resume()
            self._follower = Follower("blocking", store, self._consider, by="change")

    def __enter__(self) -> Self:
        if self._follower:
            self.enter_context(self._follower)
        return self

    def blocks(self) -> list[Block]:
        with self._lock:
            return sorted(self._firewall.blocks(), key=lambda block: -block.expires_at)

    def block(self, address: str, seconds: int | None = None, reason: str = "manual") -> Block:
        host = self._requested(address)
        seconds = self._settings.block_seconds if seconds is None else seconds
        if not 1 <= seconds <= LONGEST_BLOCK_SECONDS:
            raise InputError(
                f"A block lasts from 1 to {LONGEST_BLOCK_SECONDS:,} seconds (30 days)."
            )
        if not reason.isprintable():
            raise InputError("A block's reason must be one line of printable text.")
        if why := Protected(self._settings.allowlist).why(host):
            raise InputError(f"{host} is never blocked: it is {why}.")
        with self._lock:
            self._add([host], seconds, reason)
        return Block(str(host), time.time() + seconds, reason, self.mode == "dry-run")

    def unblock(self, address: str) -> bool:
        """Incidents that had already begun will not block the address again."""
        host = self._requested(address)
        with self._lock:
            if host not in (parse_address(block.address) for block in self._firewall.blocks()):
                return False
            self._firewall.remove(host)
            self._settled_until.pop(host, None)
            self._unblocked_at[host] = time.time()
        log.info("Unblocked %s", host)
        return True

    def counts(self) -> dict[str, int]:
        return self._counts | {"failed": self._follower.counts()["failed"] if self._follower else 0}

    def problems(self) -> list[str]:
        problem = self._follower and self._follower.outage.problem
        return [problem] if problem else []

    def _resume(self) -> None:
        """Takes over the blocks of an earlier run, and lifts those that are protected by now."""
        try:
            protected = Protected(self._settings.allowlist)
            for block in self._firewall.blocks():
                host = parse_address(block.address)
                if protected.why(host):
                    self._firewall.remove(host)
                else:
                    self._settled_until[host] = block.expires_at
        except OSError as error:
            raise InputError(f"Blocking cannot start: {error}") from error

    def _requested(self, address: str) -> Address:
        if self.mode == "off":
            raise InputError("Blocking is off. Set blocking to on or dry-run, and restart.")
        try:
            return parse_address(address)
        except ValueError:
            raise InputError(f"{address!r} is not one IPv4 or IPv6 address.") from None

    def _consider(self, incident: StoredIncident) -> None:
        # Anybody can write addresses into a record or a capture file, or forge them in packets.
        # Only a handshake that this host's own sensor saw proves who sent something.
        if incident.origin != "sensor" or incident.last_seen < time.time() - FRESH_SECONDS:
            return
        with self._lock:
            sources = [
                host
                for host in map(parse_address, incident.proven_sources)
                if incident.last_seen > self._settled_until.get(host, 0)
                and incident.first_seen > self._unblocked_at.get(host, 0)
            ]
            if sources and (attackers := self._without_protected(sources)):
                reason = f"{incident.attack_type}, incident {incident.id}"
                self._add(attackers, self._settings.block_seconds, reason)

    def _without_protected(self, sources: list[Address]) -> list[Address]:
        protected = Protected(self._settings.allowlist)
        spared = {host: why for host in sources if (why := protected.why(host))}
        for host, why in spared.items():
            log.warning("Did not block %s: it is %s", host, why)
        self._settle(list(spared), FRESH_SECONDS)
        self._counts["spared"] += len(spared)
        return [host for host in sources if host not in spared]

    def _add(self, hosts: list[Address], seconds: int, reason: str) -> None:
        self._firewall.add(hosts, seconds, reason)
        self._settle(hosts, seconds)
        self._counts["blocked"] += len(hosts)
        verb = "Blocked" if self.mode == "on" else "Would block"
        log.warning("%s %s for %d s: %s", verb, ", ".join(map(str, hosts)), seconds, reason)

    def _settle(self, hosts: list[Address], seconds: int) -> None:
        now = time.time()
        recent = {
            host: end for host, end in self._settled_until.items() if end > now - FRESH_SECONDS
        }
        self._settled_until = recent | dict.fromkeys(hosts, now + seconds)
