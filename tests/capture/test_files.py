import gzip
import io
import os
import struct
import threading
import tracemalloc

import pytest

from elmwatch.capture.files import CaptureFiles, is_capture
from elmwatch.errors import InputError
from tests.capture.frames import ETHER, INNER
from tests.capture.made import START, block, interface, packet_block, pcap, read, section

FRAME = bytes(ETHER / INNER)
PCAP = pcap([FRAME] * 10)
PCAPNG = (
    section() + interface() + b"".join(packet_block(FRAME, START + 1000 * n) for n in range(10))
)
TIMES = [START + 1000 * n for n in range(10)]


def times(source, **options):
    return read(source, **options)[0]["time"].tolist()


@pytest.mark.parametrize(
    "content", [PCAP, PCAPNG, *map(gzip.compress, (PCAP, PCAPNG))], ids=range(4)
)
def test_a_file_is_known_by_its_content_not_its_name(tmp_path, content):
    path = tmp_path / "traffic.pcap"
    path.write_bytes(content)
    assert is_capture(path)
    assert times(path) == times(content, batch_size=3) == TIMES


@pytest.mark.parametrize("content", [PCAP, gzip.compress(PCAPNG)], ids=["pcap", "gzip"])
def test_a_pipe_that_trickles_is_read_whole_and_left_open(content):
    reading, writing = os.pipe()

    def trickle():
        with os.fdopen(writing, "wb", buffering=0) as pipe:
            pipe.writelines(content[at : at + 1] for at in range(len(content)))

    threading.Thread(target=trickle).start()
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        assert times(pipe) == TIMES
        assert not pipe.closed


def test_records_that_straddle_reads_and_batches_are_kept():
    frames = [FRAME + bytes(size * 37 % 9000) for size in range(1000)]
    batches = list(CaptureFiles(io.BytesIO(pcap(frames)), batch_size=300))
    assert [len(batch) for batch in batches] == [300, 300, 300, 100]
    assert [time for batch in batches for time in batch["time"]] == list(
        range(START, START + 10**6, 1000)
    )


def test_rotated_files_are_read_in_order_of_time(tmp_path, caplog):
    for number in range(12):
        (tmp_path / f"trace{number}").write_bytes(pcap([FRAME], start=START + number * 10**7))
    (tmp_path / "trace12").write_bytes(pcap([]))
    (tmp_path / "trace13").touch()
    assert times(sorted(tmp_path.iterdir())) == [START + number * 10**7 for number in range(12)]
    assert caplog.messages == [f"{tmp_path}/trace13 is empty, and was skipped."]


def test_files_that_overlap_in_time_get_a_warning(tmp_path, caplog):
    for name in "ab":
        (tmp_path / name).write_bytes(pcap([FRAME] * 2000))
    assert len(times(sorted(tmp_path.iterdir()))) == 4000
    assert "b overlaps" in caplog.text


@pytest.mark.parametrize("content", [PCAP, PCAPNG, gzip.compress(PCAP)], ids=["pcap", "ng", "gzip"])
def test_files_joined_by_cat_are_read_through(content):
    assert times(content * 2) == TIMES * 2


@pytest.mark.parametrize(
    ("content", "packets", "warning"),
    [
        (PCAP[:-1], 9, "is cut off after packet 9"),
        (PCAPNG[:-1], 9, "is cut off after packet 9"),
        (gzip.compress(PCAP, 0)[:-20], 9, "is cut off after packet 9"),
        (gzip.compress(PCAP)[:-8] + bytes(8), 10, "damaged gzip data after packet 10"),
        (PCAP + struct.pack("<4I", 1, 0, 2**32 - 1, 60), 10, "impossible length field after"),
        (PCAP + bytes(4096), 10, "impossible length field after packet 10"),
        (PCAPNG + struct.pack("<3I", 6, 2**32 - 4, 0), 10, "impossible length field after"),
        (PCAPNG + interface(147) + packet_block(FRAME, index=1), 10, "unknown link type 147"),
        (PCAPNG + block(3, b"\x9a\0\0\0" + FRAME), 11, "1 packets have no usable time"),
    ],
    ids=range(9),
)
def test_a_faulty_file_gives_its_whole_packets_and_a_warning(content, packets, warning, caplog):
    assert len(times(content)) == packets
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "is not a capture"),
        (gzip.compress(b"a,b\n1,2\n"), "is not a capture"),
        (PCAP[:20], "is cut off before its first packet"),
        (pcap([FRAME], link=147), "link type 147"),
        (section() + interface(147) + packet_block(FRAME), "link type 147"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_pcapng_clocks_have_their_own_resolution_and_offset():
    binary_and_offset = b"\x09\0\1\0\x8a\0\0\0" + b"\x0e\0\x08\0" + struct.pack("<q", 100)
    content = section() + interface() + interface(1, binary_and_offset)
    content += packet_block(FRAME, 1536) + packet_block(FRAME, 1536, index=1)
    assert times(content) == [1536, 101_500_000]


def test_a_gzip_bomb_is_refused_at_once_or_read_in_fixed_memory():
    read(PCAPNG)
    zeros = io.BytesIO(gzip.compress(pcap([])) + gzip.compress(bytes(1 << 24)) * 1000)
    with pytest.raises(InputError, match="impossible length"):
        read(zeros)
    assert zeros.tell() < 1 << 20
    filler = gzip.compress(PCAPNG) + gzip.compress(block(99, bytes(8 << 20))) * 32
    tracemalloc.start()
    assert times(filler) == TIMES
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 << 20
