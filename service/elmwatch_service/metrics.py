"""Prometheus metrics, read from the service's parts when they are asked for."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from elmwatch.capture.counts import Counts
from elmwatch_service.service import Service
from elmwatch_service.store import StoreError
from elmwatch_service.store.search import totals

PACKET_COUNTS = [field.name for field in fields(Counts)]


def create_registry(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_ServiceCollector(service))
    return registry


def _counter(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"elmwatch_{name}", meaning, value)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"elmwatch_{name}", meaning, value)


def _labelled(
    kind: Any, name: str, meaning: str, labels: str, values: Mapping[Any, float]
) -> Metric:
    family = kind(f"elmwatch_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key if isinstance(key, tuple) else [key], value)
    return family


class _ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        yield _gauge("ready", "1 when /readyz answers 200.", not self._service.problems())
        yield from self._sensor()
        yield from self._store()
        yield from self._followers()

    def _sensor(self) -> Iterator[Metric]:
        if not (traffic := self._service.traffic()):
            return
        yield _gauge("sensor_up", "1 while packets are being captured.", traffic.up)
        for name, count in traffic.counts.items():
            if name in PACKET_COUNTS:
                yield _counter(f"packets_{name}", f"Packets {name}.", count)
        others = {name: n for name, n in traffic.counts.items() if name not in PACKET_COUNTS}
        yield _labelled(CounterMetricFamily, "detector", "The detector's counts.", "count", others)

    def _store(self) -> Iterator[Metric]:
        store, recorder = self._service.store, self._service.sensed
        yield _gauge("incidents_waiting", "Incidents not yet stored.", recorder.waiting)
        yield _counter("incidents_lost", "Reports lost while the store failed.", recorder.lost)
        with suppress(StoreError):  # the other metrics matter most when the store is damaged
            yield _counter("incidents", "Incidents ever stored.", store.latest().number)
            labels = "attack_type status origin"
            stored = totals(store.database, *labels.split())
            yield _labelled(
                GaugeMetricFamily, "incidents_stored", "Incidents held.", labels, stored
            )

    def _followers(self) -> Iterator[Metric]:
        outputs = self._service.outputs.counts()
        backlog = {name: counts["backlog"] for name, counts in outputs.items()}
        yield _labelled(
            GaugeMetricFamily, "output_backlog", "Incidents to send.", "output", backlog
        )
        results = {
            (name, result): counts[result]
            for name, counts in outputs.items()
            for result in ("sent", "failed", "refused")
        }
        yield _labelled(
            CounterMetricFamily, "output_deliveries", "Attempts.", "output result", results
        )
        blocks = self._service.blocker.counts()
        yield _labelled(CounterMetricFamily, "blocks", "Decisions to block.", "result", blocks)
        for name, count in self._service.fleet.counts().items():
            if name in ("connected", "backlog"):
                yield _gauge(f"fleet_{name}", f"The link to the broker: {name}.", count)
            else:
                yield _counter(f"fleet_{name}", f"Messages {name}.", count)
        silent = {sensor.name: sensor.silent for sensor in self._service.fleet.sensors()}
        yield _labelled(GaugeMetricFamily, "sensor_silent", "1 if unheard.", "sensor", silent)
