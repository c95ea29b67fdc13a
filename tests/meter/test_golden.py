"""Our rows beside those of the Java meters and of the published data set."""

import re
from collections import defaultdict
from datetime import datetime
from ipaddress import ip_address

import numpy as np
import polars as pl
import pytest

from elmwatch import flows
from elmwatch.meter.rows import RowMeter
from elmwatch.tables.columns import COLUMNS
from tests.capture.made import read

REAL = """WebattackSQLinj WebattackXSS 443-curl http_auth ssh sip nest_log_sink googledns_android10
    starcraft_battle synscan iphone dropbox""".split()  # noqa: SIM905
# The two constructed flows in which we depart from the Java on purpose.
PADDED_UNDER_A_TAG = "192.0.2.10-198.51.100.20-40016-443-6"
TO_ITSELF = "192.0.2.10-192.0.2.10-40017-443-6"


def java_rows(path):
    """Without the phantom flows that the Java reads out of ARP and EAPOL frames."""
    rows = pl.read_csv(path, infer_schema_length=None).to_dicts()
    phantom = re.compile(r"8\.6\.0\.1|136\.142\..*")
    return [row for row in rows if row["Protocol"] or not phantom.fullmatch(row["Src IP"])]


def as_ipv4(text):
    return re.sub(
        r"\w*:[\w:]+", lambda ipv6: str(ip_address(ip_address(ipv6[0]).packed[12:])), text
    )


def differences(ours, theirs, tolerance):
    def same(name):
        our, their = ours[name], theirs[name]
        if isinstance(our, datetime):
            return our == datetime.fromisoformat(their)
        if isinstance(our, str):
            return our == their
        return np.isclose(our, float(their), rtol=tolerance, atol=1e-9, equal_nan=True)

    return {name: (ours[name], theirs[name]) for name in ours if not same(name)}


def unmatched(ours, theirs, key, tolerance=1e-9):
    """For each of their rows that none of ours equals, how the nearest differs."""
    candidates, missed = defaultdict(list), []
    for row in ours:
        candidates[tuple(row[name] for name in key)].append(row)
    for row in theirs:
        similar = candidates[tuple(row[name] for name in key)]
        found = [differences(candidate, row, tolerance) for candidate in similar]
        if {} in found:
            similar.pop(found.index({}))
        else:
            missed.append((row["Flow ID"], min(found, key=len, default=None)))
    return missed


def unmatched_corrected(folder, name):
    ours = flows(folder / f"{name}.pcap").filter(~pl.col("Src IP").str.contains(":")).to_dicts()
    theirs = java_rows(folder / f"{name}.corrected.csv")
    assert len(ours) == len(theirs)
    return unmatched(ours, theirs, ["Src Port", "Dst Port"])


@pytest.mark.parametrize("name", REAL)
def test_corrected_rows_equal_the_javas(data, name):
    assert unmatched_corrected(data / "golden", name) == []


def test_constructed_edge_cases_differ_only_in_padding_under_a_vlan_tag(data):
    missed = unmatched_corrected(data / "golden", "synthetic_edges")
    assert [flow_id for flow_id, _ in missed] == [PADDED_UNDER_A_TAG]


@pytest.mark.parametrize("name", ["WebattackSQLinj", "WebattackXSS"])
def test_2017_rows_equal_the_published_ones(data, name):
    ours = flows(data / "golden" / f"{name}.pcap", "cicids2017").rename(str.strip)
    gaps = pl.col("^.*(IAT|Active|Idle) .*$").cast(pl.Float64)
    ours = ours.with_columns(pl.when(gaps >= 1e7).then(gaps.round_sig_figs(3)).otherwise(gaps))
    ours = ours.drop("Timestamp", "Label").to_dicts()
    theirs = java_rows(data / "golden" / f"{name}.published.csv")
    assert unmatched(ours, theirs, ["Source Port", "Destination Port"], 1e-8) == []


@pytest.mark.parametrize("name", [*REAL, "synthetic_edges"])
def test_2017_rows_equal_those_of_the_nearest_java_build(data, name):
    packets, _ = read(data / "golden" / f"{name}.pcap")
    packets = packets[(packets["source_high"] == 0) & (packets["source_low"] > 0)]
    # That build counts no padding, and nor do we for IPv6. So meter the packets as IPv6.
    packets["source_high"] = packets["target_high"] = 1
    meter = RowMeter("cicids2017")
    ours = pl.concat([*meter.add(packets), *meter.finish()])
    ours = ours.with_columns(pl.col("flow_id", "src_ip", "dst_ip").map_elements(as_ipv4, pl.String))
    ours = ours.drop("timestamp", "fwd_header_length_copy")
    ours = ours.rename(lambda name: COLUMNS[name].short).to_dicts()
    theirs = java_rows(data / "golden" / f"{name}.feb2018.csv")
    missed = {flow_id for flow_id, _ in unmatched(ours, theirs, ["Src Port", "Dst Port"])}
    assert missed == (set() if name in REAL else {PADDED_UNDER_A_TAG, TO_ITSELF})
    assert len(ours) == len(theirs)
