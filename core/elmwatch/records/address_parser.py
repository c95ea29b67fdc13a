"""A column of addresses as text to their halves, in one compiled pass."""

import numpy as np
import polars as pl

from elmwatch.addresses import IPV4_PREFIX
from elmwatch.compiled import helper, kernel
from elmwatch.tables.faults import refuse_first

_COLON, _DOT, _PERCENT, _ZERO, _A = b":.%0a"
_INVALID = -1


def parse_addresses(column: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    cells = column.fill_null("")
    text = np.frombuffer(cells.str.join("").cast(pl.Binary).item(), np.uint8)
    halves = np.empty((2, len(cells)), np.uint64)
    valid = _parse(text, cells.str.len_bytes().to_numpy(writable=True), halves)
    refuse_first(pl.Series(~valid), column, "is not an IP address. Correct it")
    return halves[0], halves[1]


@kernel
def _parse(text: np.ndarray, lengths: np.ndarray, halves: np.ndarray) -> np.ndarray:
    valid, groups, stop = np.empty(len(lengths), np.bool_), np.empty(8, np.uint64), 0
    for row in range(len(lengths)):
        start, stop = stop, stop + lengths[row]
        ipv4 = _ipv4(text, start, stop)
        valid[row] = ipv4 != _INVALID or _ipv6(text, start, stop, groups)
        if ipv4 != _INVALID:
            halves[0, row], halves[1, row] = 0, IPV4_PREFIX | ipv4
        else:
            halves[0, row], halves[1, row] = _joined(groups, 0), _joined(groups, 4)
    return valid


@helper
def _ipv4(text: np.ndarray, start: int, stop: int) -> int:
    address = octet = digits = dots = 0
    for place in range(start, stop):
        digit = text[place] - np.int64(_ZERO)
        if 0 <= digit <= 9 and digits < 3:
            octet, digits = 10 * octet + digit, digits + 1
        elif text[place] == _DOT and digits and octet < 256:
            address, octet, digits, dots = address << 8 | octet, 0, 0, dots + 1
        else:
            return _INVALID
    return address << 8 | octet if dots == 3 and digits and octet < 256 else _INVALID


@helper
def _ipv6(text: np.ndarray, start: int, stop: int, groups: np.ndarray) -> bool:
    """Fills the eight groups, and says whether the text was an address."""
    for place in range(start, stop - 1):
        if text[place] == _PERCENT:  # an interface's name follows
            stop = place
            break
    count, gap, place = 0, -1, start
    if stop - start >= 2 and text[start] == _COLON and text[start + 1] == _COLON:
        gap, place = 0, start + 2
    while place < stop:
        ipv4 = _ipv4(text, place, stop)
        if count <= 6 and ipv4 != _INVALID:
            groups[count], groups[count + 1], count = ipv4 >> 16, ipv4 & 0xFFFF, count + 2
            break
        first, group = place, 0
        while place < stop and _hexadecimal(text[place]) != _INVALID:
            group, place = group << 4 | _hexadecimal(text[place]), place + 1
        ends_well = place == stop or (text[place] == _COLON and place + 1 < stop)
        if count == 8 or not (1 <= place - first <= 4 and ends_well):
            return False
        groups[count], count, place = group, count + 1, place + 1
        if place < stop and text[place] == _COLON and gap < 0:
            gap, place = count, place + 1
    if gap < 0 or count == 8:
        return gap < 0 and count == 8
    zeros = 8 - count
    for index in range(7, gap - 1, -1):
        groups[index] = groups[index - zeros] if index >= gap + zeros else np.uint64(0)
    return True


@helper
def _hexadecimal(character: int) -> int:
    digit, letter = character - np.int64(_ZERO), (character | 0x20) - np.int64(_A)
    return digit if 0 <= digit <= 9 else letter + 10 if 0 <= letter < 6 else _INVALID  # type: ignore[return-value]


@helper
def _joined(groups: np.ndarray, first: int) -> np.uint64:
    half = np.uint64(0)
    for index in range(first, first + 4):
        half = half << np.uint64(16) | groups[index]
    return half
