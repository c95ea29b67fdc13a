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
DELIVERIES = ("sent", "failed", "refused")


def create_registry(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_ServiceCollector(service))
    return registry


def _metric(name: str, meaning: str, values: float | Mapping[Any, float], *labels: str) -> Metric:
    """A counter if the name ends in _total. With labels, `values` maps theirs to numbers."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"elmwatch_{name}", meaning, labels=labels)
    for key, value in values.items() if isinstance(values, Mapping) else [((), values)]:
        family.add_metric(key if isinstance(key, tuple) else [key], value)
    return family


class _ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        yield _metric("ready", "1 when /readyz answers 200.", not self._service.problems())
        yield from self._sensor()
        with suppress(StoreError):  # the others matter most when the store is damaged
            yield from self._store()
            yield from self._outputs()
            yield from self._fleet()

    def _sensor(self) -> Iterator[Metric]:
        if not (traffic := self._service.traffic()):
            return
        yield _metric("sensor_up", "1 while packets are being captured.", traffic.up)
        counts, recorder = dict(traffic.counts), self._service.sensed
        for name in PACKET_COUNTS:
            yield _metric(f"packets_{name}_total", f"Packets {name}.", counts.pop(name))
        yield _metric("detector_total", "The detector's counts.", counts, "count")
        yield _metric("incidents_waiting", "Incidents not yet stored.", recorder.waiting)
        yield _metric("incidents_lost_total", "Reports lost to a failing store.", recorder.lost)

    def _store(self) -> Iterator[Metric]:
        store, labels = self._service.store, ("attack_type", "status", "origin")
        yield _metric("incidents_total", "Incidents ever stored.", store.latest().number)
        held = totals(store.database, *labels)
        yield _metric("incidents_stored", "Incidents in the store.", held, *labels)

    def _outputs(self) -> Iterator[Metric]:
        outputs = self._service.outputs.counts().items()
        backlog = {name: counts["backlog"] for name, counts in outputs}
        yield _metric("output_backlog", "Incidents still to send.", backlog, "output")
        results = {(name, key): counts[key] for name, counts in outputs for key in DELIVERIES}
        yield _metric("output_deliveries_total", "Attempts to send.", results, "output", "result")
        blocks = self._service.blocker.counts()
        yield _metric("blocks_total", "Decisions to block an address.", blocks, "result")

    def _fleet(self) -> Iterator[Metric]:
        for name, count in self._service.fleet.counts().items():
            suffix = "" if name in ("connected", "backlog") else "_total"
            yield _metric(f"fleet_{name}{suffix}", f"The link to the broker: {name}.", count)
        silent = {sensor.name: sensor.silent for sensor in self._service.fleet.sensors()}
        yield _metric("sensor_silent", "1 if the centre no longer hears it.", silent, "sensor")
