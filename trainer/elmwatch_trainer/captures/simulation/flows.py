"""Many flows written side by side, a step at a time, as the packets that a sensor would see."""

from typing import Any, Self

import numpy as np

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.capture.packet import ACK, FIN, ICMP, PACKET, PSH, RST, SYN, TCP
from elmwatch.view import SECOND

MOST_SEGMENTS = 12  # of one message; a longer one comes in offloaded segments
_EPOCH = 1_700_000_000


class Dice(np.random.Generator):
    def __init__(self, seed: Any) -> None:
        super().__init__(np.random.PCG64(seed))

    def between(self, low: float, high: float, size: Any = None) -> Any:
        """Evenly spread over the orders of magnitude."""
        return np.exp(self.uniform(np.log(low), np.log(high), size))

    def count(self, low: float, high: float, size: Any = None) -> Any:
        return np.rint(self.between(low, high, size)).astype(np.int64)

    def chance(self, share: Any, size: Any = None) -> Any:
        return self.random(size) < share

    def pick(self, *options: Any) -> Any:
        return options[self.integers(len(options))]

    def around(self, middle: Any, spread: float, size: Any) -> Any:
        return np.maximum(1, np.rint(middle * self.lognormal(0, spread, size)))


class Flows:
    """Arguments are one value for all flows or one for each, and `where` picks flows."""

    def __init__(
        self,
        dice: Dice,
        starts: np.ndarray,
        clients: Any,
        servers: Any,
        ports: Any,
        protocol: int = TCP,
    ) -> None:
        self.dice, self.count, self.protocol = dice, len(starts), protocol
        self.now, self.alive = starts.astype(float), np.ones(self.count, bool)
        self.clients, self.servers, self.ports = map(self._each, (clients, servers, ports))
        self.client_ports: Any = dice.integers(dice.pick(1024, 32_768), 65_536, self.count)
        self.syn_header = dice.pick(20, 28, 32, 32, 40, 40, 40, 44)
        trip = dice.pick(dice.between(1e-4, 2e-3), dice.between(2e-3, 0.25))
        trips = trip * dice.lognormal(0, dice.pick(0.05, 0.7), self.count)
        near = dice.pick(0.02, 0.98)  # the sensor is at one end
        self._delays = trips * near, trips * (1 - near)  # before a client's, and a server's, answer
        self._segment, self._acking = dice.pick(1400, 1448, 1460, 30_000), dice.pick(0.1, 0.6, 1)
        self._losing, self._splitting = dice.pick(0, 0, 0.01, 0.1), dice.pick(0, 0, 0, 0, 0.2, 1)
        self._has_spoken = np.zeros(self.count, bool)
        self._parts: list[tuple[np.ndarray, ...]] = []

    def send(
        self, by_client: Any, flags: Any = 0, size: Any = 0, wait: Any = None, where: Any = True
    ) -> None:
        """One packet, by default as an answer to the other end."""
        wait = np.where(by_client, *self._delays) if wait is None else wait
        rows = np.flatnonzero(self.alive & where)
        self.now[rows] += self._each(wait)[rows]
        self._add(rows, self.now[rows], *(self._each(x)[rows] for x in (by_client, flags, size)))

    def connect(self, refused: Any = False, silent: Any = False, lost: Any = False) -> Self:
        """A handshake, as a real stack makes it. Flows that are refused or unanswered end here.

        Where the first SYN is `lost`, a later one gets through.
        """
        self.send(True, SYN, wait=0)
        self.send(True, SYN, wait=1.01, where=lost)
        self.send(True, SYN, wait=2, where=lost & self.dice.chance(0.5, self.count))
        for pause in self.dice.pick((1.01, 2, 4), (1.01, 1, 1, 2), (3, 6), ()):
            self.send(True, SYN, wait=pause, where=silent)
        self.alive &= ~self._each(silent)
        self.send(False, RST | ACK, where=refused)
        self.alive &= ~self._each(refused)
        self.send(False, SYN | ACK)
        self.send(True, ACK)
        return self

    def say(self, sizes: Any, waits: Any = 0.0, where: Any = True) -> Self:
        """Messages of shape (flows, steps): the client's are above 0, the server's below."""
        sizes = np.rint(np.atleast_2d(sizes) * (self.alive & where)[:, None]).astype(np.int64)
        delays = np.where(sizes > 0, self._delays[0][:, None], self._delays[1][:, None])
        turns = np.diff(np.sign(sizes), prepend=0) != 0
        times = self.now[:, None] + np.cumsum(
            (waits + delays * turns + 3e-5) * (sizes != 0), axis=1
        )
        self.now = times[:, -1].copy()
        rows, steps = np.nonzero(sizes)
        times, by_client, sizes = (
            times[rows, steps],
            sizes[rows, steps] > 0,
            abs(sizes[rows, steps]),
        )
        if self.protocol != TCP:
            self._add(rows, times, by_client, 0 * sizes, sizes)
            return self
        segment = np.maximum(self._segment, -(-sizes // MOST_SEGMENTS))
        in_two = self.dice.chance(self._splitting, len(sizes)) & (
            sizes > 200
        )  # headers, then a body
        segment = np.where(in_two, np.minimum(segment, sizes * 2 // 3), segment)
        counts, self._has_spoken[rows] = -(-sizes // segment), True
        of = np.repeat(np.arange(len(sizes)), counts)
        nth = np.arange(len(of)) - (np.cumsum(counts) - counts)[of]
        payloads = np.minimum(segment[of], sizes[of] - nth * segment[of])
        self._add(rows[of], times[of] + nth * 1e-6, by_client[of], 0 * of + (PSH | ACK), payloads)
        lost = np.flatnonzero(self.dice.chance(self._losing, len(of)))
        again = of[lost]
        self._add(
            rows[again],
            times[again] + 0.25,
            by_client[again],
            0 * lost + (PSH | ACK),
            payloads[lost],
        )
        of = of[self.dice.chance(self._acking, len(of))]
        self._add(rows[of], times[of] + 2e-5, ~by_client[of], 0 * of + ACK, 0 * of)
        return self

    def ask(
        self,
        requests: Any,
        replies: Any,
        thinking: Any = 0.0,
        working: Any = 0.0,
        where: Any = True,
    ) -> Self:
        """Requests of shape (flows,) or (flows, steps), each with its reply."""
        parts = (np.asarray(x, float) for x in (requests, replies, thinking, working))
        shaped = np.broadcast_arrays(
            np.zeros((self.count, 1)), *(x[:, None] if x.ndim == 1 else x for x in parts)
        )
        _, requests, replies, thinking, working = shaped
        sizes = np.stack([requests, -replies * (requests > 0)], axis=2).reshape(self.count, -1)
        return self.say(sizes, np.stack([thinking, working], axis=2).reshape(sizes.shape), where)

    def stall(self, where: Any = True) -> None:
        """The client says that it can take no more."""
        self.send(True, ACK, size=-1, where=where)

    def close(self, after: Any = 0.0, by_client: Any = None, where: Any = True) -> Self:
        by_client = self.dice.chance(0.6) if by_client is None else by_client
        self.now += after
        if self.dice.chance(0.2):  # as TLS says goodbye
            self.say([self.dice.pick(24, 31, -24)], where=where & self._has_spoken)
        if self.dice.chance(0.15):
            self.send(by_client, RST | ACK, where=where)
        else:
            self.send(by_client, FIN | ACK, where=where)
            self.send(np.logical_not(by_client), FIN | ACK, where=where)
            self.send(by_client, self.dice.pick(ACK, ACK, ACK, RST), where=where)
        return self

    def packets(self) -> np.ndarray:
        rows, times, by_client, flags, sizes = map(np.concatenate, zip(*self._parts, strict=True))
        packets = np.zeros(len(rows), PACKET)
        packets["time"] = (_EPOCH + times) * SECOND
        ends = self.clients[rows] | IPV4_PREFIX, self.servers[rows] | IPV4_PREFIX
        packets["source_low"], packets["target_low"] = np.where(by_client, ends, ends[::-1])
        if self.protocol == ICMP:
            packets["icmp_type"] = 8 * by_client
        else:
            ports = self._each(self.client_ports)[rows], self.ports[rows]
            packets["source_port"], packets["target_port"] = np.where(by_client, ports, ports[::-1])
        packets["protocol"], packets["flags"] = self.protocol, flags
        packets["payload"], packets["window"], packets["acknowledged"] = (
            np.maximum(sizes, 0),
            sizes >= 0,
            1,
        )
        later_header = 32 if self.syn_header >= 40 else 20
        tcp_header = np.where(flags & SYN, self.syn_header, later_header)
        packets["header"] = tcp_header if self.protocol == TCP else 8
        return packets

    def _add(self, *columns: np.ndarray) -> None:
        self._parts.append(columns)

    def _each(self, value: Any) -> np.ndarray:
        return np.broadcast_to(value, self.count)
