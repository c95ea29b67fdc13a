"""The thread that moves packets from an interface through the detector."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from typing import Self

import numpy as np

from elmwatch.capture.live import open_interface
from elmwatch.capture.packet import PACKET, UDP
from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle
from elmwatch.pipeline import PacketDetector
from elmwatch.view import SECOND
from elmwatch_service.settings import Settings
from elmwatch_service.traffic import SAMPLE_SECONDS, SAMPLES_KEPT, Sample, Traffic

WAIT_SECONDS = 0.1
HELD_BACK = SECOND // 8  # the kernel may keep a packet this long, in a block that is not full
DRAIN_SECONDS = 0.4
CLOCK_JUMP = 2 * SECOND

log = logging.getLogger(__name__)


def _now() -> int:
    return time.time_ns() // 1000


def _clock_offset() -> int:
    return _now() - time.monotonic_ns() // 1000


def _load_kernels(bundle: Bundle) -> None:
    """Judges a made-up packet before we are ready, so that no real one waits for the compiler."""
    packet = np.zeros(1, PACKET)
    packet["time"], packet["protocol"] = _now(), UDP
    detector = PacketDetector(bundle)
    detector.add(packet)
    detector.finish()
    bundle.scores(np.zeros((len(bundle.columns), 1), np.float32))


class Sensor:
    def __init__(
        self, settings: Settings, bundle: Bundle, report: Callable[[list[Incident]], None]
    ) -> None:
        self.crash: str | None = None
        self._settings = settings
        self._name = str(settings.interface)
        self._bundle = bundle
        self._report = report
        self._history: deque[Sample] = deque(maxlen=SAMPLES_KEPT)
        self._counts: dict[str, int] = {}
        self._detector_lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sensor")

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._interface = stack.enter_context(
                open_interface(self._name, self._settings.filter, self._settings.capture)
            )
            _load_kernels(self._bundle)
            self._start_detector()
            self._take_counts()
            self._thread.start()
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._close()

    @property
    def problem(self) -> str | None:
        if self.crash or self._interface.is_up:
            return self.crash
        return f"The interface {self._name} is down or gone. Capture resumes when it is back."

    def traffic(self) -> Traffic:
        history = list(self._history)
        return Traffic(self._name, not self.problem, self._bundle.name, self._counts, history)

    def use(self, bundle: Bundle) -> None:
        """Swaps the model between two batches. Open flows stay, and packets wait in the ring."""
        with self._detector_lock:
            self._detector.use(bundle)
            self._bundle = bundle

    def _start_detector(self) -> None:
        self._offset = _clock_offset()
        self._detector = PacketDetector(self._bundle)

    def _run(self) -> None:
        try:
            is_busy = False
            while not self._stopping.is_set():
                is_busy = self._step(0 if is_busy else WAIT_SECONDS)
            deadline = time.monotonic() + DRAIN_SECONDS
            while self._step(HELD_BACK / SECOND) and time.monotonic() < deadline:
                pass
            self._report(self._detector.finish())
        except Exception as error:
            log.exception("The sensor has stopped.")
            self.crash = f"The sensor has stopped ({error!r}). Restart the service."

    def _step(self, timeout: float) -> bool:
        """Judges what has come or, if nothing has, lets time pass. Tells whether anything came."""
        asked_at, offered = _now(), self._interface.counts.offered
        packets = self._interface.read(timeout)
        # A batch is also empty when it held only frames that are not IP, with more behind them.
        is_busy = self._interface.counts.offered > offered
        with self._detector_lock:
            if abs(_clock_offset() - self._offset) > CLOCK_JUMP:
                self._restart_after_clock_jump()
            elif not is_busy:
                self._report(self._detector.tick(asked_at - HELD_BACK))
            if len(packets):
                # Packets from before a jump back would otherwise hold the clock in the future.
                if packets["time"].max() > (now := _now()):
                    np.minimum(packets["time"], now, out=packets["time"])
                self._report(self._detector.add(packets))
            self._take_counts()
        return is_busy

    def _restart_after_clock_jump(self) -> None:
        jump = (_clock_offset() - self._offset) / SECOND
        log.warning("The clock jumped by %+.0f s. Open flows were judged and forgotten.", jump)
        self._report(self._detector.finish())
        self._history.clear()
        del self._detector  # so that two sets of tables never take memory at once
        self._start_detector()

    def _take_counts(self) -> None:
        packets = self._interface.counts
        self._counts = self._detector.counts() | asdict(packets)
        now = _now() / SECOND
        if not self._history or now - self._history[-1].time >= SAMPLE_SECONDS:
            self._history.append(Sample(now, packets.offered, packets.dropped))
