"""Waiting for another thread or process, with patience enough for a busy machine."""

import time


def eventually(probe, seconds=60):
    """Gives the probe's first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"still {answer!r} after {seconds} s"
        time.sleep(0.05)
    return answer
