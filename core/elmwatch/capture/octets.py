"""Numbers out of byte arrays. The caller has checked that the bytes are there.

Unsigned indices spare numba's test for negative ones, so each reader compiles to a single load.
"""

import numpy as np

from elmwatch.compiled import helper


@helper
def byte(data: np.ndarray, at: int) -> int:
    return np.int64(data[np.uint64(at)])  # type: ignore[return-value]


@helper
def big16(data: np.ndarray, at: int) -> int:
    return byte(data, at) << 8 | byte(data, at + 1)


@helper
def big32(data: np.ndarray, at: int) -> int:
    return big16(data, at) << 16 | big16(data, at + 2)


@helper
def big64(data: np.ndarray, at: int) -> np.uint64:
    return np.uint64(big32(data, at) << 32 | big32(data, at + 4))


@helper
def little16(data: np.ndarray, at: int) -> int:
    return byte(data, at) | byte(data, at + 1) << 8


@helper
def little32(data: np.ndarray, at: int) -> int:
    return little16(data, at) | little16(data, at + 2) << 16


@helper
def ordered16(data: np.ndarray, at: int, big_endian: bool) -> int:
    return big16(data, at) if big_endian else little16(data, at)


@helper
def ordered32(data: np.ndarray, at: int, big_endian: bool) -> int:
    return big32(data, at) if big_endian else little32(data, at)
