import random
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from elmwatch.addresses import address_halves
from elmwatch.capture.packet import ACK, FIN, ICMP, PACKET, PSH, RST, SYN, TCP, UDP
from elmwatch.meter.rows import RowMeter
from tests.capture.made import START
from tests.meter.reference import SECOND, corrected_rows, published_rows

CLIENT, SERVER = ("10.0.0.2", 40000), ("10.0.0.1", 80)


class Packet(NamedTuple):
    source: tuple
    target: tuple
    flags: int = ACK
    payload: int = 0
    window: int = 0
    time: int = START
    protocol: int = TCP
    header: int = 20
    icmp_type: int = 0
    icmp_code: int = 0


def sent(*details, **more):
    return Packet(CLIENT, SERVER, *details, **more)


def received(*details, **more):
    return Packet(SERVER, CLIENT, *details, **more)


def array(packets):
    result = np.zeros(len(packets), PACKET)
    for row, packet in zip(result, packets, strict=True):
        for end, (address, port) in (("source", packet.source), ("target", packet.target)):
            row[f"{end}_high"], row[f"{end}_low"] = address_halves(address)
            row[f"{end}_port"] = port
        for name in Packet._fields[2:]:
            row[name] = getattr(packet, name)
    return result


def metered(packets, dialect="corrected", batch=10**9, capacity=1024):
    meter = RowMeter(dialect, capacity)
    packets = packets if isinstance(packets, np.ndarray) else array(packets)
    batches = (packets[at : at + batch] for at in range(0, len(packets), batch))
    return pl.concat([*(frame for each in batches for frame in meter.add(each)), *meter.finish()])


def random_traffic(seed):
    """Few ends, so that flows meet, and gaps on both sides of every threshold."""
    choose, packets, time = random.Random(seed).choice, [], START
    ends = [CLIENT, SERVER, ("10.0.0.3", 80), ("10.0.0.2", 40001)]
    if seed % 4 == 0:
        ends = [(address.replace("10.0.0.", "2001:db8::"), port) for address, port in ends]
    gaps = [0, 1, 7, 300, 41_000] * choose([1, 12, 60])
    gaps += [limit * SECOND + more for limit in (1, 5, 60, 120) for more in (0, 1)]
    flags = [ACK, PSH | ACK] * choose([1, 15]) + [SYN, SYN | ACK, FIN | ACK, FIN, RST, 0xFF, 0xE0]
    while len(packets) < 300:
        source, target = choose(ends), choose(ends[1:3] if seed % 2 else ends)
        protocol = choose([TCP, TCP, TCP, UDP, ICMP])
        for _ in range(choose([1, 1, 2, 7])):
            time += choose(gaps)
            packet = Packet(source, target, 0, choose([0, 1, 90, 1460]), 0, time, protocol, 8)
            if protocol == TCP:
                window, header = choose([0, 9, 65535]), choose([20, 24, 32])
                packet = packet._replace(flags=choose(flags), window=window, header=header)
            elif protocol == ICMP:
                kind = choose([0, 8, 11]), choose([0, 1])
                packet = Packet((source[0], 0), (target[0], 0), 0, 0, 0, time, ICMP, 0, *kind)
            packets.append(packet)
    return packets


@pytest.mark.parametrize(
    ("dialect", "reference"), [("corrected", corrected_rows), ("cicids2017", published_rows)]
)
def test_rows_equal_the_references_at_any_batch_size(dialect, reference):
    for seed in range(30):
        packets = random_traffic(seed)
        ours, expected = metered(packets, dialect), reference(packets)
        for name in ours.columns:
            column = [row[name] for row in expected]
            if ours.schema[name].is_numeric():
                np.testing.assert_allclose(ours[name], column, rtol=1e-12, err_msg=f"{seed} {name}")
            else:
                assert ours[name].to_list() == column, (seed, name)
        assert metered(packets, dialect, batch=[1, 17, 64][seed % 3]).equals(ours)


@pytest.mark.parametrize(
    "closing",
    [
        [sent(FIN | ACK), received(), received(FIN | ACK), sent()],
        [received(FIN | ACK), sent(), sent(FIN | ACK), received()],
        [sent(FIN | ACK), sent(FIN | ACK), received(), received(FIN | ACK), sent()],
    ],
    ids=["client first", "server first", "repeated FIN"],
)
def test_a_connection_is_one_row_and_a_new_syn_starts_another(closing):
    connection = [sent(SYN), received(SYN | ACK), sent(), sent(PSH | ACK, 10), *closing]
    rows = metered([*connection, sent(SYN)])
    assert (rows["fwd_packets"] + rows["bwd_packets"]).to_list() == [len(connection), 1]


def test_lengths_and_push_flags_and_the_same_a_year_later():
    packets = array([sent(PSH, 100), received(PSH, 300), sent(PSH, 200)])
    packets["time"] += [0, 10, 6 * SECOND]
    rows = metered(packets)
    columns = "packet_length_mean", "packet_length_std", "fwd_psh_flags", "bwd_psh_flags"
    assert rows.select(columns).rows() == [(200, 100, 2, 1)]
    packets["time"] += 365 * 86400 * SECOND
    assert metered(packets).drop("timestamp").equals(rows.drop("timestamp"))


@pytest.mark.parametrize(("dialect", "window"), [("corrected", 29200), ("cicids2017", 235)])
def test_each_dialects_initial_backward_window(dialect, window):
    packets = [sent(SYN), received(SYN | ACK, window=29200), received(window=235)]
    assert metered(packets, dialect)["bwd_init_window"].to_list() == [window]


def test_the_2017_dialect_counts_ethernet_padding():
    rows = metered([sent(SYN, header=24), received(RST | ACK)], "cicids2017")
    assert rows.select("fwd_bytes", "bwd_bytes").rows() == [(2, 6)]


def test_packets_out_of_order_give_no_negative_gap():
    other = Packet(("10.0.0.9", 1), SERVER, time=START + 900)
    rows = metered([sent(), other, *(sent(time=START + late) for late in (500, 400, 700))])
    assert rows.select("flow_duration", "flow_iat_min", "flow_iat_max").row(0) == (700, 0, 500)


def test_a_row_comes_on_a_quiet_link_once_it_is_final():
    meter = RowMeter("corrected", 16)
    assert not [*meter.add(array([sent()])), *meter.tick(START + 120 * SECOND)]
    (rows,) = meter.tick(START + 120 * SECOND + 1)
    assert rows["timestamp"].to_list() == [datetime(2023, 11, 14, 22, 13, 20)]
    assert not list(meter.finish())


@pytest.mark.parametrize("capacity", [1, 1024])
def test_a_flood_beyond_the_capacity_loses_no_packet_and_is_counted(capacity):
    packets = np.repeat(array([sent(SYN)]), 30_000)
    packets["source_low"] += np.arange(30_000, dtype=np.uint64) * (np.arange(30_000) % 3 > 0)
    meter = RowMeter("corrected", capacity)
    rows = pl.concat([*meter.add(packets), *meter.finish()])
    assert rows["fwd_packets"].sum() == 30_000
    assert meter.counts() == {
        "flows": len(rows),
        "evicted_flows": pytest.approx(len(rows) - capacity, abs=1),
    }


def test_a_flow_of_a_million_packets_keeps_an_exact_deviation():
    packets = np.repeat(array([sent(payload=65_000)]), 1_000_000)
    packets["time"] += np.arange(1_000_000) * 100
    packets["payload"][0] += 1
    row = metered(packets).row(0, named=True)
    assert (row["fwd_packets"], row["fwd_bytes"]) == (10**6, 65 * 10**9 + 1)
    assert (row["flow_iat_std"], row["packet_length_std"]) == (0, pytest.approx(0.001, rel=1e-9))
