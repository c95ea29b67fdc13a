"""Every exporter's account of a flow becomes the same view."""

import ipaddress
import subprocess

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.peers import SURICATA_SETTINGS
from elmwatch.addresses import address_halves, address_text
from elmwatch.capture.packet import ACK, FIN, PSH, RST, SYN
from elmwatch.errors import InputError
from elmwatch.records.address_parser import parse_addresses
from elmwatch.records.fields import view_columns
from elmwatch.records.ordering import by_start, views_by_start
from elmwatch.records.single import to_view
from elmwatch.tables.dialects import ZEEK
from elmwatch.tables.header import read_header
from elmwatch.tables.reading import open_table
from elmwatch.view import SECOND, VIEW
from tests.needs import need_programs
from tests.tables.made import START, as_csv, as_lines, as_zeek_log, cic, eve, python_flow, zeek

COUNTED = {"syn_flags": 2, "ack_flags": 17, "psh_flags": 5, "fin_flags": 2}
SYN_FIRST = {"psh_flags": 1, "bwd_init_window": 235}  # the 2017 meter's name for a SYN

ONE_FLOW = {
    "corrected": as_csv([cic(**COUNTED)]),
    "Java": as_csv([cic("cicflowmeter", **COUNTED)]),
    "2017": as_csv([cic("cicids2017", **SYN_FIRST)]),
    "2018": as_csv([cic("cicids2018", **SYN_FIRST)]),
    "Python": as_csv([python_flow(**COUNTED)]),
    "new Python": as_csv([python_flow(**COUNTED, fwd_packets=11, fwd_bytes=1960, fwd_iat_min=0)]),
    "old Python": as_csv([python_flow(**COUNTED, flow_duration=2e6, protocol=2048)]),
    "Zeek TSV": as_zeek_log([zeek()]),
    "Zeek JSON": as_lines([zeek()]),
    "Zeek JSON with dates": as_lines([zeek(ts="2023-11-14T22:13:20.250000Z")]),
    "EVE": as_lines([eve()]),
}


def views(*readables):
    return np.concatenate(list(views_by_start(map(open_table, readables))))


def fields(table, *names):
    return views(table)[list(names)][0].tolist()


@pytest.mark.parametrize("exporter", ONE_FLOW)
def test_one_flow_from_each_exporter(exporter):
    (view,) = views(ONE_FLOW[exporter])
    assert address_text(view["client_high"], view["client_low"]) == "192.0.2.1"
    assert address_text(view["server_high"], view["server_low"]) == "198.51.100.2"
    assert (view["client_port"], view["server_port"], view["protocol"]) == (40000, 443, 6)
    assert (view["start"] // SECOND, view["duration"]) == (START, 2 * SECOND)
    assert (view["sent_packets"], view["received_packets"]) == (10, 8)
    assert (view["sent_bytes"], view["received_bytes"]) == (1234, 45678)
    assert view["flags"] == SYN | ACK | PSH | FIN


def test_a_refused_probe_has_no_payload_whatever_its_padding():
    one_each = {"fwd_packets": 1, "bwd_packets": 1}
    frames = {"fwd_bytes": 74, "bwd_bytes": 60, "psh_flags": 0, "packet_length_min": 60}
    for table in (
        as_csv([cic("cicids2017", **one_each, fwd_bytes=2, bwd_bytes=6, psh_flags=1)]),
        as_csv([python_flow(**one_each, **frames, syn_flags=1, rst_flags=1, ack_flags=1)]),
        as_lines([eve("16", (1, 74), (1, 60))]),
        as_lines([zeek(history="Sr", orig_bytes=None, resp_bytes=None, duration=None)]),
    ):
        assert fields(table, "sent_bytes", "received_bytes", "flags") == (0, 0, SYN | RST | ACK)


def test_the_sender_of_a_lone_syn_ack_is_the_client():
    record = zeek(history="^h", orig_pkts=0, orig_ip_bytes=0, resp_pkts=1, resp_ip_bytes=47)
    names = read_header(tuple(record)).spellings
    alone = to_view({name: record[names[name]] for name in view_columns(ZEEK, names)}, ZEEK)
    assert alone == views(as_lines([record]))
    assert address_text(*alone[["client_high", "client_low"]].item()) == "198.51.100.2"
    assert alone[["client_port", "sent_packets", "sent_bytes", "received_packets"]].item() == (
        443,
        1,
        7,
        0,
    )


def test_icmp_has_no_ports_and_no_flags():
    for table, protocol in (
        (as_zeek_log([zeek(proto="icmp")]), 1),
        (as_zeek_log([zeek("fe80::1", "ff02::2", proto="icmp")]), 58),
        (as_lines([eve(None, proto="ICMP", src_port=None, dest_port=None)]), 1),
    ):
        assert fields(table, "protocol", "client_port", "server_port", "flags") == (
            protocol,
            0,
            0,
            0,
        )


def test_udp_payload_is_exact_in_both_versions_of_ip():
    for target, headers in (("198.51.100.2", 42), ("2001:db8::2", 62)):
        event = eve(None, (2, 2 * headers + 70), (0, 0), proto="UDP", dest_ip=target)
        assert fields(as_lines([event]), "sent_bytes", "received_bytes") == (70, 0)


def test_impossible_values_are_held_to_the_possible():
    assert fields(as_lines([zeek(orig_bytes=4_000_000_000)]), "sent_bytes") == (1762 - 400,)
    assert fields(as_csv([cic(flow_duration=-1)]), "duration") == (0,)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": "gateway"}, "'id.orig_h': 'gateway' is not an IP address"),
        ({"port": 70000}, "'id.resp_p': 70000.0 is not a port"),
        ({"orig_pkts": -1}, "'orig_pkts': -1.0 is not a count"),
        ({"orig_pkts": None}, "'orig_pkts': a missing value"),
        ({"ts": None}, "'ts': a missing value"),
        ({"proto": None}, "'proto': a missing value"),
    ],
)
def test_a_cell_that_no_flow_can_have_is_named(change, message):
    with pytest.raises(InputError, match=rf"row 2 \(line 5\), column {message}"):
        views(as_zeek_log([zeek(), zeek(**change)]))


def test_rows_without_addresses_are_sent_to_predict():
    with pytest.raises(InputError, match=r"missing the column 'Src IP'.*elmwatch predict"):
        views(as_csv([cic(without=["src_ip"])]))


@given(st.lists(st.ip_addresses(), min_size=1))
def test_addresses_parse_as_the_standard_library_does(addresses):
    texts = [text for one in addresses for text in (str(one), one.exploded.upper())]
    texts += ["::", "::1", "1::", "::ffff:192.0.2.1", "1:2:3:4:5:6:7::", "fe80::1%eth0"]
    high, low = parse_addresses(pl.Series(texts))
    assert list(zip(high.tolist(), low.tolist(), strict=True)) == list(map(address_halves, texts))


@settings(max_examples=500)
@given(st.lists(st.sampled_from([":", ":", "::", ".", "1", "256", "aF", "1.2.3.4", "1:2:3", "g"])))
def test_only_addresses_parse(pieces):
    text = "".join(pieces)
    try:
        ipaddress.ip_address(text)
    except ValueError:
        with pytest.raises(InputError):
            parse_addresses(pl.Series([text]))
    else:
        assert tuple(half.item() for half in parse_addresses(pl.Series([text]))) == address_halves(
            text
        )


@given(st.lists(st.integers(0, 9), max_size=300), st.integers(1, 70))
def test_flows_written_as_they_end_come_out_by_start(delays, batch_size):
    written = np.zeros(len(delays), VIEW)
    written["start"] = np.argsort(np.arange(len(delays)) + np.array(delays), kind="stable")
    batches = (written[first : first + batch_size] for first in range(0, len(delays), batch_size))
    runs = list(by_start(batches, held_back=10))
    assert [start for run, _ in runs for start in run["start"]] == list(range(len(delays)))
    assert all((written[rows] == run).all() for run, rows in runs)


def test_a_flow_too_late_to_be_put_in_order_is_kept_and_counted(caplog):
    written = np.zeros(100, VIEW)
    written["start"][:99] = np.arange(1, 100) * 60 * SECOND
    assert sum(len(run) for run, _ in by_start([written], held_back=10)) == 100
    assert "order of start" in caplog.text


def test_several_logs_are_one_stream_in_any_order():
    later, earlier = as_lines([zeek(ts=START + 60)]), as_lines([eve()])
    assert (views(later, earlier)["start"] // SECOND).tolist() == [START, START + 60]


@pytest.mark.parametrize("name", ["WebattackSQLinj", "http_auth", "443-curl", "synscan"])
def test_real_suricata_and_real_cicflowmeter_give_like_views(name, data, tmp_path):
    need_programs("suricata")
    (settings := tmp_path / "suricata.yaml").write_text(SURICATA_SETTINGS)
    command = ["suricata", "-c", settings, "-l", tmp_path, "-k", "none", "--disable-detection"]
    capture = data / "golden" / f"{name}.pcap"
    subprocess.run(
        [*command, "--runmode", "single", "-r", capture], check=True, capture_output=True
    )
    logs = (tmp_path / "eve.json", capture.with_suffix(".corrected.csv"))
    estimated, exact = (np.sort(views(log), order=["start", "client_port"]) for log in logs)
    for field in ("client_low", "server_port", "start", "duration", "sent_packets", "flags"):
        assert (estimated[field] == exact[field]).all(), field
    for end in ("sent", "received"):
        error = estimated[f"{end}_bytes"].astype(int) - exact[f"{end}_bytes"].astype(int)
        assert (abs(error) <= 12 * exact[f"{end}_packets"]).all()
