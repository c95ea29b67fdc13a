import gzip
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.l2 import Dot1Q

import elmwatch
from elmwatch.meter.features import DIALECTS
from elmwatch.tables.columns import COLUMNS
from tests.capture.frames import ETHER, INNER, SEGMENT, V4, V6
from tests.capture.made import pcap

BACK = IP(src=V4.dst, dst=V4.src)
FRAMES = [ETHER / INNER, ETHER / Dot1Q() / BACK / TCP(sport=80, dport=1024), ETHER / V6 / SEGMENT]


@pytest.fixture
def capture(tmp_path):
    path = tmp_path / "traffic.pcap"
    path.write_bytes(pcap(FRAMES))
    return path


def test_a_tag_in_one_direction_makes_one_flow_and_ipv6_is_metered(capture):
    rows = elmwatch.flows(capture).select("Flow ID", "Total Fwd Packet", "Total Bwd packets")
    assert rows.rows() == [
        ("192.0.2.1-192.0.2.2-1024-80-6", 1, 1),
        ("2001:db8::1-2001:db8::2-1024-80-6", 1, 0),
    ]


def test_in_2017_an_icmp_error_counts_as_the_packet_that_it_quotes(capture):
    error = ETHER / BACK / ICMP(type=3, code=3) / V4 / UDP(sport=5, dport=6) / bytes(30)
    capture.write_bytes(pcap([error, error]))
    columns = " Source IP", " Source Port", " Protocol", "Total Length of Fwd Packets"
    assert elmwatch.flows(capture, "cicids2017").select(columns).rows() == [(V4.dst, 5, 17, 60)]


@pytest.mark.parametrize("name", ["flows.csv", "flows.csv.gz", "flows.parquet"])
def test_the_command_writes_what_python_gives(run, capture, name):
    output = capture.with_name(name)
    assert run("flows", capture, "-o", output).returncode == 0
    is_csv = "csv" in name
    written = pl.read_csv(output, try_parse_dates=True) if is_csv else pl.read_parquet(output)
    assert_frame_equal(written, elmwatch.flows(capture), check_exact=True)


def test_a_pipe_to_standard_output_in_the_published_spelling(run, capture):
    first = pcap(FRAMES[:1])
    capture.write_bytes(gzip.compress(first + first[24:]))  # two packets at one instant
    with capture.open("rb") as pipe:
        header, row = run("flows", "-", "--dialect", "cicids2017", stdin=pipe).stdout.splitlines()
    assert header.startswith("Flow ID, Source IP,") and header.count(" Fwd Header Length,") == 2
    assert ",2023-11-14 22:13:20,0,2,0,200," in row and ",Infinity,Infinity," in row


def test_a_capture_without_flows_gives_the_header_alone(run, capture):
    capture.write_bytes(pcap([bytes(ETHER / INNER)[:30]]))
    result = run("flows", capture)
    assert result.stdout.splitlines() == [",".join(elmwatch.flows(capture).columns)]
    assert "Malformed packets that were skipped: 1" in result.stderr


def test_writing_flows_early_is_announced(capture, caplog):
    assert len(elmwatch.flows(capture, max_flows=1)) > 1
    assert "--max-flows" in caplog.text


@pytest.mark.parametrize("name", ["old.csv", "old.parquet"])
def test_bad_input_leaves_the_old_output(run, capture, name):
    output, notes = capture.with_name(name), capture.with_name("notes.txt")
    output.write_text("old")
    notes.write_text("not packets")
    result = run("flows", notes, "-o", output)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "notes.txt is not a capture" in result.stderr
    assert output.read_text() == "old" and len(list(capture.parent.iterdir())) == 3


def test_a_capture_is_never_overwritten(run, capture):
    other = capture.with_name("other.pcap")
    other.write_bytes(capture.read_bytes())
    for output in (capture, other):
        assert run("flows", capture, "-o", output).returncode == 2
        assert output.read_bytes() == pcap(FRAMES)


def column_table():
    lines = []
    for name, column in COLUMNS.items():
        spellings = zip(DIALECTS.values(), (column.current, column.published), strict=True)
        cells = [f"`{cell}`" if name in written else "" for written, cell in spellings]
        if any(cells):
            lines.append(f"| {' | '.join([*cells, column.unit, column.meaning])} |\n")
    return "".join(lines)


def test_the_manual_lists_the_columns_as_they_are_defined():
    manual = (Path(__file__).parents[2] / "docs" / "flows.md").read_text(encoding="utf-8")
    assert column_table() in manual, f"docs/flows.md should hold:\n{column_table()}"
