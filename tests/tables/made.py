"""Small tables in each dialect, and ways to write them."""

import csv
import io
import json
from datetime import UTC, datetime

import polars as pl

from elmwatch.tables.columns import COLUMNS, HEADERS
from elmwatch.tables.dialects import NSL_KDD
from elmwatch.tables.reading import open_table

START = 1_700_000_000  # 2023-11-14 22:13:20 UTC

_CIC_FLOW = {
    "flow_id": "a",
    "src_ip": "192.0.2.1",
    "src_port": 40000,
    "dst_ip": "198.51.100.2",
    "dst_port": 443,
    "protocol": 6,
    "timestamp": "2023-11-14 22:13:20",
    "flow_duration": 2_000_000,
    "fwd_packets": 10,
    "bwd_packets": 8,
    "fwd_bytes": 1234,
    "bwd_bytes": 45678,
    "flow_packets_per_s": 9.0,
    "flow_bytes_per_s": 23456.25,
    "label": "BENIGN",
}
_SPELLINGS = {
    "corrected": HEADERS["corrected"],
    "cicids2017": HEADERS["cicids2017"] | {"fwd_header_length_copy": "Fwd Header Length.1"},
    "cicflowmeter": {c.name: c.current for c in COLUMNS.values() if c.short},
    "cicids2018": {c.name: c.short for c in COLUMNS.values() if c.short},
    "python-cicflowmeter": {
        c.name: c.short.lower().replace(" ", "_").replace("/", "_")
        for c in COLUMNS.values()
        if c.short and c.name not in ("flow_id", "label")
    },
}


def cic(dialect="corrected", without=(), **values):
    """One row under the dialect's own names. Columns that are not given are 0."""
    values = _CIC_FLOW | values
    spellings = _SPELLINGS[dialect].items()
    return {spelled: values.get(name, 0) for name, spelled in spellings if name not in without}


def python_flow(**values):
    """The flow of `cic` as the Python port has it: in seconds, and in whole frames."""
    flow = {"flow_duration": 2.0, "fwd_bytes": 1234 + 660, "bwd_bytes": 45678 + 528}
    flow |= {"fwd_iat_min": 0.001}
    flow |= {"packet_length_min": 66, "psh_flags": 5, "fwd_psh_flags": 2, "bwd_psh_flags": 3}
    return cic("python-cicflowmeter", **flow | values)


def kdd(**values):
    row = dict.fromkeys(list(NSL_KDD.spellings)[:43], 0)
    row |= {"protocol_type": "tcp", "service": "http", "flag": "SF", "src_bytes": 215}
    return row | {"same_srv_rate": 1.0, "label": "normal", "difficulty": 21} | values


def zeek(source="192.0.2.1", target="198.51.100.2", port=443, **values):
    record = {"ts": START + 0.25, "uid": "C1", "id.orig_h": source, "id.orig_p": 40000}
    record |= {"id.resp_h": target, "id.resp_p": port, "proto": "tcp", "duration": 2.0}
    record |= {"orig_bytes": 1234, "resp_bytes": 45678, "conn_state": "SF", "history": "ShADadFf"}
    record |= {"orig_pkts": 10, "orig_ip_bytes": 1762, "resp_pkts": 8, "resp_ip_bytes": 46102}
    return {key: value for key, value in (record | values).items() if value is not None}


def zeek_scan(ports=600):
    refused = {"duration": 0.0001, "orig_bytes": 0, "resp_bytes": 0, "history": "Sr"}
    refused |= {"orig_pkts": 1, "orig_ip_bytes": 44, "resp_pkts": 1, "resp_ip_bytes": 40}
    return [zeek("192.0.2.66", port=n + 1, ts=START + n / 200, **refused) for n in range(ports)]


def eve(flags="1b", sent=(10, 1234 + 660), received=(8, 45678 + 528), **values):
    start, end = (
        datetime.fromtimestamp(START + offset, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f%z")
        for offset in (0.25, 2.25)
    )
    flow = {"pkts_toserver": sent[0], "bytes_toserver": sent[1], "start": start, "end": end}
    flow |= {"pkts_toclient": received[0], "bytes_toclient": received[1]}
    event = {"timestamp": end, "flow_id": 1, "event_type": "flow", "proto": "TCP", "flow": flow}
    event |= {"src_ip": "192.0.2.1", "src_port": 40000, "dest_ip": "198.51.100.2", "dest_port": 443}
    if flags:
        event["tcp"] = dict.fromkeys(("tcp_flags", "tcp_flags_ts", "tcp_flags_tc"), flags)
    return {key: value for key, value in (event | values).items() if value is not None}


def as_csv(rows, header=True, cell=str, **options):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | options)
    writer.writerows([rows[0]] * header + [map(cell, row.values()) for row in rows])
    return text.getvalue().encode()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_parquet(rows):
    file = io.BytesIO()
    pl.DataFrame(rows, infer_schema_length=None).write_parquet(file)
    return file.getvalue()


def as_zeek_log(rows):
    fields = list(zeek())
    lines = ["#separator \\x09", "#path\tconn", "\t".join(["#fields", *fields])]
    lines += ["\t".join(str(row.get(field, "-")) for field in fields) for row in rows]
    return "\n".join([*lines, "#close\t2023-11-15-00-00-00\n"]).encode()


def read(readable, columns=None):
    return pl.concat(open_table(readable).batches(columns), how="vertical_relaxed")
