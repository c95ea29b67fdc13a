"""The one path from packets or flow records to incidents, for files, uploads, sensor and trainer.

    packets → FlowWatcher ┐
             flow records ┴→ views → HostContext → the bundle's hierarchy → Grouping → incidents

A bundle that was trained on flow records or on a table gets packets metered into such rows first.
A detector is used by one thread at a time, and gives the incidents that are new or have grown.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from elmwatch.ahead import ahead
from elmwatch.context.hosts import HostContext, places_of
from elmwatch.errors import InputError
from elmwatch.incidents.grouping import Grouping
from elmwatch.incidents.incident import Incident
from elmwatch.meter.watch import FlowWatcher
from elmwatch.model.bundle import Bundle

if TYPE_CHECKING:
    from elmwatch.meter.rows import RowMeter

LIVE, RECORDS = "live", "records"
METERED = ("corrected", "cicids2017")  # the dialects of tables that packets can be turned into

Meter: TypeAlias = "FlowWatcher | RowMeter"
Verdicts: TypeAlias = tuple[np.ndarray, np.ndarray, list[Incident]]  # nodes, scores and incidents


class RecordDetector:
    """Views to verdicts and incidents, with a context of its own."""

    def __init__(self, bundle: Bundle) -> None:
        self._context, self._grouping = HostContext(), Grouping(bundle)
        self.use(bundle)

    def use(self, bundle: Bundle) -> None:
        self._places, self._bundle = places_of(bundle.columns), bundle
        self._grouping.use(bundle)

    def add(self, batch: Any) -> Verdicts:
        """`batch` is what a meter gives. A verdict's node is -1 for benign."""
        return self._conclude(*self._prepare(batch))

    def run(self, batches: Iterable[Any]) -> list[Incident]:
        """All the incidents in a whole input. Each stage has a thread, so that all cores work."""
        prepared = ahead(map(self._prepare, ahead(batches)))
        return latest(incident for each in prepared for incident in self._conclude(*each)[2])

    def counts(self) -> dict[str, int]:
        return self._context.counts()

    def _prepare(self, batch: Any) -> tuple[np.ndarray, np.ndarray]:
        views = _as_views(batch)
        return views, self._context.describe(views, self._places)

    def _conclude(self, views: np.ndarray, inputs: np.ndarray) -> Verdicts:
        nodes, scores = self._bundle.judge(inputs)
        return nodes, scores, self._grouping.add(views, inputs, nodes, scores)


class RowDetector(RecordDetector):
    """The same for a bundle that was trained on a table, whose inputs are a row's own columns."""

    def use(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._grouping.use(bundle)

    def _prepare(self, batch: Any) -> tuple[np.ndarray, np.ndarray]:
        from elmwatch.prediction.rows import describe_frame

        return describe_frame(self._bundle, batch)


class PacketDetector:
    def __init__(self, bundle: Bundle) -> None:
        self._dialect, self._meter = bundle.dialect, meter_for(bundle.dialect)
        self._detector = (RowDetector if bundle.dialect in METERED else RecordDetector)(bundle)

    def use(self, bundle: Bundle) -> None:
        """Judge with another bundle from now on. Flows, context and incidents go on."""
        if bundle.dialect != self._dialect:
            raise InputError(
                f"The sensor meters for a {self._dialect} model, and {bundle.name} is a "
                f"{bundle.dialect} one. Restart it to change the kind of model."
            )
        self._detector.use(bundle)

    def run(self, packets: Iterable[np.ndarray]) -> list[Incident]:
        """All the incidents in a whole capture."""
        return self._detector.run(_metered(self._meter, ahead(packets)))

    def add(self, packets: np.ndarray) -> list[Incident]:
        return self._judge(self._meter.add(packets))

    def tick(self, now: int) -> list[Incident]:
        """Let time pass on a quiet link."""
        return self._judge(self._meter.tick(now))

    def finish(self) -> list[Incident]:
        return self._judge(self._meter.finish())

    def counts(self) -> dict[str, int]:
        return self._meter.counts() | self._detector.counts()

    def _judge(self, batches: Iterable[Any]) -> list[Incident]:
        return latest(incident for batch in batches for incident in self._detector.add(batch)[2])


def meter_for(dialect: str) -> Meter:
    if dialect == LIVE:
        return FlowWatcher()
    if dialect not in (RECORDS, *METERED):
        raise InputError(
            f"A model of {dialect} rows cannot judge packets, which do not give those columns. "
            f"Use {LIVE}, or a model of {' or '.join(METERED)} rows."
        )
    from elmwatch.meter.rows import RowMeter

    return RowMeter(METERED[0] if dialect == RECORDS else dialect)


def _metered(meter: Meter, packets: Iterable[np.ndarray]) -> Iterator[Any]:
    for batch in packets:
        yield from meter.add(batch)
    yield from meter.finish()


def views_of(packets: Iterable[np.ndarray], dialect: str) -> Iterator[np.ndarray]:
    """The views that a `live` or `records` bundle is shown of these packets."""
    return map(_as_views, _metered(meter_for(dialect), packets))


def latest(incidents: Iterable[Incident]) -> list[Incident]:
    """Each incident as it was last reported, in the order in which they were raised."""
    return list({incident.id: incident for incident in incidents}.values())


def _as_views(batch: Any) -> np.ndarray:
    if isinstance(batch, np.ndarray):
        return batch
    from elmwatch.records.views import to_views

    return to_views(batch, METERED[0])
