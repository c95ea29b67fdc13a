"""Plays the project's own capture through the detector, as if it had just been recorded."""

import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

from elmwatch.capture.files import CaptureFiles
from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle
from elmwatch.pipeline import PacketDetector
from elmwatch.view import SECOND
from elmwatch_service.traffic import SAMPLE_SECONDS, Sample, Traffic

CAPTURE = Path(__file__).with_name("demo.pcap.gz")


def play_demo(bundle: Bundle) -> tuple[list[Incident], Traffic]:
    capture = CaptureFiles(CAPTURE)
    packets = np.concatenate(list(capture))
    packets["time"] += int(time.time() * SECOND) - packets["time"].max()
    detector = PacketDetector(bundle)
    incidents = detector.run([packets])

    times = np.sort(packets["time"]) / SECOND
    moments = np.arange(times[-1], times[0] - SAMPLE_SECONDS, -SAMPLE_SECONDS)[::-1].tolist()
    history = [Sample(at, int(np.searchsorted(times, at, "right")), 0) for at in moments]
    counts = detector.counts() | asdict(capture.counts)
    return incidents, Traffic(CAPTURE.name, True, bundle.name, counts, history)
