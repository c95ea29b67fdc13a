"""What the scenes are made of: hosts, arrivals, and the steps that protocols have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from elmwatch.capture.packet import ACK, RST, SYN
from elmwatch_trainer.captures.simulation.flows import Dice, Flows

SERVER, CLIENT, ATTACKER = 10 << 24, 11 << 24, 12 << 24  # the first address of each range
MOST_FLOWS = 4000


@dataclass
class Scene:
    dice: Dice
    port: int  # of the service that is visited or attacked
    client: int = CLIENT  # the first of the visitors

    def arrivals(self, rate: float, most: int = MOST_FLOWS, seconds: float = 900) -> np.ndarray:
        """Start times: at random, on a timer, or in bursts."""
        dice = self.dice
        count = int(np.clip(rate * dice.between(seconds / 10, seconds), 30, most))
        gaps = dice.exponential(1 / rate, count) if dice.chance(0.6) else np.full(count, 1 / rate)
        times, burst = np.cumsum(gaps), dice.pick(1, 1, 1, dice.count(2, 16))
        return np.sort(times[np.arange(count) // burst * burst] + dice.uniform(0, 0.02, count))

    def hosts(self, first: int, population: int, count: int) -> np.ndarray:
        """Hosts that are all as active, or of which a few are favourites."""
        if population < 200 or self.dice.chance(0.6):
            return first + self.dice.integers(population, size=count)
        return first + (population * self.dice.random(count) ** 1.6).astype(np.int64)


Play: TypeAlias = Callable[[Scene], list[Flows]]


def service_port(dice: Dice) -> int:
    return int(
        dice.pick(dice.integers(20, 1024), dice.integers(20, 1024), dice.count(1024, 60_000))
    )


def secure(flows: Flows, share: float = 0.4, spread: float = 0.0) -> Flows:
    """A TLS handshake, in some of the scenes."""
    dice = flows.dice
    if dice.chance(share):
        hello = dice.around(dice.pick(517, dice.count(150, 2000)), spread, flows.count)
        flows.ask(hello, dice.count(150, 6000) + dice.integers(dice.pick(1, 3), size=flows.count))
        flows.ask(dice.count(60, 350), dice.count(50, 600))
    return flows


def steps(counts: Any, values: Any) -> np.ndarray:
    """Keeps the first `counts` of each flow's values, which have the shape (flows, steps)."""
    return values * (np.arange(values.shape[1]) < np.reshape(counts, (-1, 1)))


def open_ssh(flows: Flows) -> int:
    """Banners, the key exchange and the request to log in. Gives the size of a refusal."""
    dice = flows.dice
    banners = [dice.integers(14, 48), -dice.integers(20, 50)][:: dice.pick(1, -1)]
    offers = [dice.count(250, 1600), -dice.count(500, 1200)][:: dice.pick(1, 1, -1)]
    flows.say(banners, dice.between(1e-3, 0.04)).say(offers, dice.between(1e-4, 0.01))
    if dice.chance(0.25):
        flows.ask(24, dice.count(150, 1050))
    flows.ask(
        dice.pick(48, 80, 144, 272, 1208), dice.count(280, 1600), working=dice.between(2e-3, 0.1)
    )
    padding, refusal = dice.pick(44, 48, 52, 64, 68), dice.pick(44, 52, 60, 64, 68, 84, 100)
    flows.say([16]).ask(padding, padding, dice.pick(0, 0.04))
    if dice.chance(0.7):
        flows.ask(padding + 16, dice.pick(refusal, refusal, dice.count(50, 500)))
    return int(refusal)


def greet(flows: Flows) -> Flows:
    return flows.say([-flows.dice.count(18, 320)], flows.dice.between(1e-3, 0.1))


def visits(
    scene: Scene, rate: float, clients: int, servers: int = 1, most: int = MOST_FLOWS, **kind: int
) -> Flows:
    starts = scene.arrivals(rate, most)
    ends = (
        scene.hosts(scene.client, clients, len(starts)),
        scene.hosts(SERVER, servers, len(starts)),
    )
    return Flows(scene.dice, starts, *ends, scene.port, **kind)


def failing(flows: Flows, share: float) -> Flows:
    """Some servers are down, and now and then any connection fails."""
    dice = flows.dice
    down = (flows.servers != SERVER) & dice.chance(share, 1000)[flows.servers % 1000]
    down |= dice.chance(dice.pick(0, 0, 0.02), flows.count)
    closed = dice.chance(0.5)
    lost = (_hiccup(flows, 20) > 0) & dice.chance(dice.uniform(0.2, 1), flows.count)
    return flows.connect(refused=down & closed, silent=down & (not closed), lost=lost)


def falling_behind(flows: Flows) -> Flows:
    """In some of the scenes, the server or the link stalls for a while."""
    flows.now += np.minimum(_hiccup(flows, 20), flows.dice.between(1, 8))
    return flows


def cut_off(flows: Flows) -> Flows:
    """In some of the scenes, a restart ends all the flows that are under way."""
    ended = _hiccup(flows, 2) > 0
    flows.close(where=ended).alive &= ~ended
    return flows


def _hiccup(flows: Flows, longest: float) -> np.ndarray:
    """For each flow, the seconds by which it lies inside a short spell of trouble."""
    since = flows.now - flows.dice.choice(flows.now)
    length = flows.dice.between(longest / 10, longest) * flows.dice.chance(0.25)
    return np.maximum(0, np.minimum(since, length - since))


def attempts(
    scene: Scene, rate: float, sources: int = 1, most: int = MOST_FLOWS, **kind: int
) -> Flows:
    starts = scene.arrivals(rate, most)
    attackers = ATTACKER + scene.dice.integers(sources, size=len(starts))
    return Flows(scene.dice, starts, attackers, SERVER, scene.port, **kind)


def few(dice: Dice) -> int:
    return int(dice.pick(1, 1, 1, dice.count(2, 40)))


def half_open(flows: Flows, flags: int, answered: Any, is_open: Any, size: int = 0) -> None:
    """Segments that a tool wrote itself. Its own system knows nothing of them, and may reset."""
    dice = flows.dice
    flows.send(True, flags, size, wait=0)
    accepted = answered & is_open & (flags & (SYN | ACK) == SYN)
    flows.send(False, np.where(accepted, SYN | ACK, RST | ACK * (not flags & ACK)), where=answered)
    if dice.chance(0.5):
        flows.send(True, RST, where=accepted)
    elif dice.chance(0.6):
        for pause in (1.02, 2, 4):
            flows.send(False, SYN | ACK, wait=pause, where=accepted)
