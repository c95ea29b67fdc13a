"""The one path from packets or flow records to incidents, for files, uploads and the sensor.

    packets → FlowWatcher ┐
             flow records ┴→ views → HostContext → the bundle's hierarchy → Grouping → incidents

A detector is used by one thread at a time. Its methods give the incidents that are new or grew.
"""

from collections.abc import Iterable

import numpy as np

from elmwatch.context.hosts import HostContext, places_of
from elmwatch.errors import InputError
from elmwatch.incidents.grouping import Grouping
from elmwatch.incidents.incident import Incident
from elmwatch.meter.watch import FlowWatcher
from elmwatch.model.bundle import Bundle

FlaggedRows = Grouping


class ViewJudge:
    """Views to verdicts and incidents, with a context of its own."""

    def __init__(self, bundle: Bundle) -> None:
        self.context, self._grouping = HostContext(), Grouping(bundle)
        self.use(bundle)

    def use(self, bundle: Bundle) -> None:
        self._places, self._bundle = places_of(bundle.columns), bundle
        self._grouping.use(bundle)

    def add(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Incident]]:
        """Each view's node (-1 for benign) and score, and the incidents."""
        inputs = self.context.describe(views, self._places)
        nodes, scores = self._bundle.judge(inputs)
        return nodes, scores, self._grouping.add(views, inputs, nodes, scores)


RecordDetector = ViewJudge


class PacketDetector:
    def __init__(self, bundle: Bundle) -> None:
        self._watcher, self._judge = FlowWatcher(), ViewJudge(bundle)

    def use(self, bundle: Bundle) -> None:
        self._judge.use(bundle)

    def add(self, packets: np.ndarray) -> list[Incident]:
        return self._judged(self._watcher.add(packets))

    def tick(self, now: int) -> list[Incident]:
        return self._judged(self._watcher.tick(now))

    def finish(self) -> list[Incident]:
        return self._judged(self._watcher.finish())

    def counts(self) -> dict[str, int]:
        return self._watcher.counts() | self._judge.context.counts()

    def _judged(self, batches: Iterable[np.ndarray]) -> list[Incident]:
        return latest(incident for views in batches for incident in self._judge.add(views)[2])


def latest(incidents: Iterable[Incident]) -> list[Incident]:
    """Each incident as it was last reported, in the order in which they were raised."""
    return list({incident.id: incident for incident in incidents}.values())
