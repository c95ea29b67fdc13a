"""The one path from packets or flow records to incidents, for files, uploads, sensor and trainer.

    packets → FlowWatcher ┐
             flow records ┴→ views → HostContext → the bundle's hierarchy → Grouping → incidents

A bundle that was trained on flow records gets packets metered into such records first. A detector
is used by one thread at a time, and its methods give the incidents that are new or have grown.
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
FlaggedRows = Grouping


class RecordDetector:
    """Views to verdicts and incidents, with a context of its own."""

    def __init__(self, bundle: Bundle) -> None:
        self._context, self._grouping = HostContext(), Grouping(bundle)
        self.use(bundle)

    def use(self, bundle: Bundle) -> None:
        self._places, self._bundle = places_of(bundle.columns), bundle
        self._grouping.use(bundle)

    def add(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Incident]]:
        """Each view's node (-1 for benign) and score, and the incidents."""
        inputs = self._context.describe(views, self._places)
        nodes, scores = self._bundle.judge(inputs)
        return nodes, scores, self._grouping.add(views, inputs, nodes, scores)

    def incidents(self, batch: Any) -> list[Incident]:
        return self.add(_as_views(batch))[2]

    def counts(self) -> dict[str, int]:
        return self._context.counts()


class TableJudge:
    """Metered rows to incidents, by a bundle that was trained on a table and needs no context."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._grouping = bundle, Grouping(bundle)

    def use(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._grouping.use(bundle)

    def incidents(self, frame: Any) -> list[Incident]:
        from elmwatch.prediction.rows import place_frame

        return self._grouping.add(*place_frame(self._bundle, frame))

    def counts(self) -> dict[str, int]:
        return {}


class PacketDetector:
    def __init__(self, bundle: Bundle) -> None:
        self._dialect = bundle.dialect
        self.meter = meter_for(bundle.dialect)
        self._judge = TableJudge(bundle) if bundle.dialect in METERED else RecordDetector(bundle)

    def use(self, bundle: Bundle) -> None:
        """Judge with another bundle from now on. Flows, context and incidents go on."""
        if bundle.dialect != self._dialect:
            raise InputError(
                f"The sensor meters for a {self._dialect} model, and {bundle.name} is a "
                f"{bundle.dialect} one. Restart it to change the kind of model."
            )
        self._judge.use(bundle)

    def run(self, packets: Iterable[np.ndarray]) -> list[Incident]:
        """All the incidents in a whole capture. Decoding, metering and judging overlap."""
        return self.judge(ahead(metered(self.meter, ahead(packets))))

    def add(self, packets: np.ndarray) -> list[Incident]:
        return self.judge(self.meter.add(packets))

    def tick(self, now: int) -> list[Incident]:
        return self.judge(self.meter.tick(now))

    def finish(self) -> list[Incident]:
        return self.judge(self.meter.finish())

    def judge(self, metered: Iterable[Any]) -> list[Incident]:
        """The second half of the work, which may run on another thread than the meter's half."""
        return latest(incident for batch in metered for incident in self._judge.incidents(batch))

    def counts(self) -> dict[str, int]:
        return self.meter.counts() | self._judge.counts()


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


def metered(meter: Meter, packets: Iterable[np.ndarray]) -> Iterator[Any]:
    for batch in packets:
        yield from meter.add(batch)
    yield from meter.finish()


def views_of(packets: Iterable[np.ndarray], dialect: str) -> Iterator[np.ndarray]:
    """The views that a `live` or `records` bundle is shown of these packets."""
    return map(_as_views, metered(meter_for(dialect), packets))


def latest(incidents: Iterable[Incident]) -> list[Incident]:
    """Each incident as it was last reported, in the order in which they were raised."""
    return list({incident.id: incident for incident in incidents}.values())


def _as_views(batch: Any) -> np.ndarray:
    if isinstance(batch, np.ndarray):
        return batch
    from elmwatch.records.views import to_views

    return to_views(batch, METERED[0])
