"""However a table was saved, it gives the same rows, or a message that says where it is wrong."""

import csv
import gzip
import io
import json
import math
import os
import re
import threading
import tracemalloc
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elmwatch.errors import InputError
from elmwatch.tables import source
from elmwatch.tables.reading import open_table
from elmwatch.tables.source import TooLarge
from tests.tables.made import as_csv, as_lines, as_parquet, as_zeek_log, cic, eve, kdd, read, zeek

ROWS = [cic(fwd_bytes=1234 * n, flow_iat_mean=n / 8, fwd_init_window=-n) for n in range(1, 31)]
CSV = as_csv(ROWS)
HEADER, *LINES = CSV.splitlines(keepends=True)


def grouped(thousands, decimals):
    marks = str.maketrans(",.", thousands + decimals)
    return lambda cell: cell if isinstance(cell, str) else f"{cell:,}".translate(marks)


def decimal_comma(cell):
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


SAVED = {
    "semicolons and decimal commas": as_csv(ROWS, delimiter=";", cell=decimal_comma),
    "quoted decimal commas": as_csv(ROWS, cell=decimal_comma),
    "thousands with points": as_csv(ROWS, delimiter=";", cell=grouped(".", ",")),
    "thousands with commas": as_csv(ROWS, cell=grouped(",", ".")),
    "thousands with spaces": as_csv(ROWS, delimiter=";", cell=grouped("\xa0", ",")),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "spaces around cells": CSV.replace(b",", b" , "),
    "byte-order mark": b"\xef\xbb\xbf" + CSV,
    "CRLF": CSV.replace(b"\n", b"\r\n"),
    "CR": CSV.replace(b"\n", b"\r"),
    "no last line end": CSV.rstrip(),
    "capitals": HEADER.upper() + b"".join(LINES),
    "snake case": HEADER.lower().replace(b" ", b"_") + b"".join(LINES),
    "empty rows": b"\n" + HEADER + b"\n".join(LINES) + b"," * 93 + b"\n  \n\n",
    "title rows": b"sep=,\nFlows of Monday" + b"," * 93 + b"\nBy,someone\n\n" + CSV,
    "repeated header": HEADER + b"".join(LINES[:9]) + HEADER + b"".join(LINES[9:]),
    "trailing separator": CSV.replace(b"\n", b",\n"),
    "columns reversed": as_csv([dict(reversed(row.items())) for row in ROWS]),
    "gzip": gzip.compress(CSV),
    "JSON Lines": as_lines(ROWS),
    "JSON Lines with gaps": as_lines(ROWS).replace(b"\n", b"\r\n\r\n"),
    "JSON numbers in quotes": as_lines([{k: str(v) for k, v in row.items()} for row in ROWS]),
    "JSON keys in two cases": as_lines(ROWS[:9]) + as_lines(ROWS[9:]).replace(b"Fwd", b"FWD"),
    "JSON array": json.dumps(ROWS, indent=2).encode(),
    "JSON records": json.dumps({"records": ROWS}).encode(),
    "Parquet": as_parquet(ROWS),
    "gzipped Parquet": gzip.compress(as_parquet(ROWS)),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "HEAD_SIZE", 6000)
    monkeypatch.setattr(source, "BLOCK_SIZE", 1500)


def assert_is_the_clean_table(readable):
    clean = read(CSV)
    assert clean["fwd_bytes"].to_list() == [1234 * n for n in range(1, 31)]
    assert read(readable, clean.columns).rows() == clean.rows()


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_the_same(form):
    assert open_table(SAVED[form]).dialect.name == "corrected"
    assert_is_the_clean_table(SAVED[form])


@pytest.mark.parametrize("form", ["CR", "CRLF", "empty rows", "repeated header", "JSON Lines"])
def test_the_size_of_a_block_changes_nothing(form, small_blocks):
    assert len(list(open_table(SAVED[form]).batches())) > 1
    assert_is_the_clean_table(SAVED[form])


@pytest.mark.parametrize("note", ["", "},{"])
def test_a_large_json_document_is_read_in_slices(note):
    rows = [{"size": n, "note": f"{n:500}{note}".replace(" ", "x")} for n in range(5000)]
    document = json.dumps({"records": rows, "more": [{}, {}]}).encode()
    assert read(document).to_dicts() == rows
    with pytest.raises(InputError, match=f"near character {len(document) - 7}"):
        read(document.replace(b"[{}, {}]", b"[?, {}]"))


def test_a_block_never_ends_inside_a_quoted_cell(small_blocks):
    rows = [{"size": n, "note": f'line\n"{n}",\n' * 9 + "end"} for n in range(200)]
    assert read(as_csv(rows)).to_dicts() == rows


@pytest.mark.parametrize("form", ["gzip", "Parquet"])
def test_a_path_a_stream_and_a_pipe_read_the_same(form, tmp_path):
    path, pipe, stream = tmp_path / "flows [1].dat", tmp_path / "pipe", io.BytesIO(SAVED[form])
    path.write_bytes(SAVED[form])
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=(SAVED[form],), daemon=True).start()
    for readable in (path, str(path), stream, pipe):
        assert_is_the_clean_table(readable)
    assert not stream.closed


@pytest.mark.parametrize("write", [as_csv, as_lines, lambda rows: json.dumps(rows).encode()])
def test_nan_and_infinity_pass_through(write):
    rows = [cic(flow_bytes_per_s=rate) for rate in (math.nan, math.inf, -math.inf)]
    nan, *infinities = read(write(rows))["flow_bytes_per_s"]
    assert math.isnan(nan)
    assert infinities == [math.inf, -math.inf]


def test_spellings_of_odd_numbers():
    cells = {"Infinity": math.inf, "": None, "NA": None, "0xc0a8": 49320, "\N{MINUS SIGN}1": -1}
    table = as_csv([cic(fwd_bytes=cell) for cell in cells])
    assert read(table)["fwd_bytes"].to_list() == list(cells.values())


@pytest.mark.parametrize(
    "spelling",
    [
        "2023-11-14T23:13:20+01:00",
        "2023-11-14T22:13:20.000Z",
        "2023/11/14 22:13:20",
        "14/11/2023 22:13:20",
        "14/11/2023 10:13:20 PM",
        "11/14/2023 10:13:20 PM",
        "14.11.23 22:13:20",
        "14 Nov 2023 22:13:20",
        1_700_000_000,
        1_700_000_000_000,
        45244.92592592593,
    ],
)
def test_spellings_of_a_time(spelling):
    assert read(as_csv([cic(timestamp=spelling)]))["timestamp"][0] == datetime(
        2023, 11, 14, 22, 13, 20
    )


def test_an_ambiguous_date_goes_by_other_rows_then_by_the_writer(caplog):
    def month(dialect, *times):
        return read(as_csv([cic(dialect, timestamp=time) for time in times]))["timestamp"][0].month

    assert month("cicids2017", "6/7/2017 10:40") == 7
    assert month("cicids2017", "6/7/2017 10:40", "6/13/2017 10:40") == 6
    assert not caplog.text
    assert month("corrected", "6/7/2017 10:40") == 7
    assert "day first" in caplog.text


def with_cell(**values):
    return [*ROWS[:24], cic(**values), *ROWS[25:]]


FAULTS = {
    r"row 25 \(line 26\), column 'Flow Duration': 'soon' is not a number": as_csv(
        with_cell(flow_duration="soon")
    ),
    r"row 25 \(line 25\), column 'Flow Duration': '\[1\]' is not a number": as_lines(
        with_cell(flow_duration=[1])
    ),
    r"row 25 \(line 26\), column 'Timestamp': '39:06.8' is not a date": as_csv(
        with_cell(timestamp="39:06.8")
    ),
    "'2023-11-14' is not a date with a time of day": as_csv(with_cell(timestamp="2023-11-14")),
    "another order": as_csv([cic(timestamp="13/1/2024 1:00"), cic(timestamp="1/13/2024 1:00")]),
    "line 25 is missing the column 'Flow Duration'": as_lines(with_cell(without=["flow_duration"])),
    "line 25 is a CICIDS2017 row among corrected": as_lines(with_cell(dialect="cicids2017")),
    "line 30 is not valid JSON": as_lines(ROWS)[:-40],
    "row 2 is not a JSON object": json.dumps([cic(), 5]).encode(),
    "line 31: the row has 75 cells where 94": CSV[:-45],
    "line 27: the row has 95 cells where 94": b"".join([HEADER, *LINES[:25], b"1,", *LINES[25:]]),
    "line 32: a row of totals": CSV + b"Total" + LINES[0][1:],
    "row 31 .* no numbers": CSV + b"a note" + b"," * 93,
    "quotation mark": b"".join(
        [HEADER, *LINES[:25], LINES[25].replace(b"BEN", b'"BEN'), *LINES[26:]]
    ),
    "could have a decimal comma": b"size;count\n1,234;5\n",
    "several columns called 'size'": b"size,Size\n1,2\n",
    "line 1: the row has 8 cells where 43": b"0,tcp,http,SF,1,2,3,4\n" + as_csv([kdd()] * 3, False),
    "no header": b"1,2,3\n4,5,6\n",
    "is empty": b" \n",
    "not a table: ": b"Dear reader\n",
    "UTF-16": CSV.decode().encode("utf-16"),
    "cut-off gzip": gzip.compress(CSV)[:-20],
    "cut-off Parquet": as_parquet(ROWS)[:-20],
    "different fields": as_zeek_log([zeek()]) + as_zeek_log([zeek()]).replace(b"uid", b"tag"),
    "no flow events": as_lines([eve(event_type="alert")]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_place(message, small_blocks):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message])


def test_a_missing_column_is_named_as_its_writer_spells_it():
    with pytest.raises(InputError, match="missing the column 'Total Fwd Packet'"):
        read(as_csv([cic(without=["fwd_packets"])]), ["fwd_packets"])


def test_one_mistyped_number_does_not_turn_a_column_into_categories():
    with pytest.raises(InputError, match=r"row 3 .*'1O' is not a number"):
        read(b"size,kind\n1,a\n2,b\n1O,a\n4,b\n")


def test_other_events_are_passed_over_aloud(caplog):
    alert = {"timestamp": "x", "flow_id": 1, "event_type": "alert", "alert": {"gid": 1}}
    frame = read(as_lines([*[alert] * 300, eve(), alert, eve(dest_port=22)]), ["dst_port"])
    assert frame["dst_port"].to_list() == [443, 22]
    assert "301 events" in caplog.text


def test_limits_on_rows_and_unpacked_bytes():
    assert sum(map(len, open_table(CSV, max_rows=30, max_bytes=len(CSV)).batches())) == 30
    with pytest.raises(TooLarge, match="29 rows"):
        list(open_table(CSV, max_rows=29).batches())
    with pytest.raises(TooLarge, match="unpacks"):
        list(open_table(gzip.compress(CSV), max_bytes=len(CSV) - 1).batches())


def test_a_gzip_bomb_is_refused_in_bounded_memory():
    bomb = gzip.compress(CSV) + gzip.compress(b"0" * (1 << 24)) * 200
    tracemalloc.start()
    with pytest.raises(TooLarge, match="a line of over"):
        read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * source.LONGEST_TEXT


SMALL = [as_csv(ROWS[:3]), as_lines([eve()] * 3), as_zeek_log([zeek()] * 3), b"a;b\n1,5;x\n2;y\n"]
PIECES = st.sampled_from([*re.findall(b".", b',;\t"\n\r{}[]:#-.e9\0\xff', re.S), b"null", b""])


@settings(max_examples=300)
@given(st.sampled_from(SMALL), st.lists(st.tuples(st.floats(0, 1), PIECES), max_size=4))
def test_damage_gives_rows_or_a_message(table, edits):
    for share, piece in edits:
        place = int(share * len(table))
        table = table[:place] + piece + table[place + 1 :]
    try:
        assert sum(map(len, open_table(table).batches())) < 12
    except InputError as error:
        assert "The input" in str(error)
