"""Joins two tap devices and holds each frame for a while, as not every kernel has netem."""

import fcntl
import os
import select
import struct
import sys
import time
from collections import deque

TUNSETIFF, TAP_WITHOUT_PREFIX = 0x400454CA, 0x1002


def open_tap(name):
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", name.encode(), TAP_WITHOUT_PREFIX))
    return tap


def relay(near, far, delay):
    held = deque()
    while True:
        wait = max(0, held[0][0] - time.monotonic()) if held else None
        for tap in select.select([near, far], [], [], wait)[0]:
            held.append(
                (time.monotonic() + delay, far if tap == near else near, os.read(tap, 2048))
            )
        while held and held[0][0] <= time.monotonic():
            os.write(*held.popleft()[1:])


if __name__ == "__main__":
    relay(open_tap(sys.argv[1]), open_tap(sys.argv[2]), float(sys.argv[3]))
