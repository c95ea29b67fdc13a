"""Who wrote a table, what its labels mean, and what training takes from it."""

import math

import polars as pl
import pytest

from elmwatch.errors import InputError
from elmwatch.tables.columns import HEADERS
from elmwatch.tables.labelled import read_labelled
from elmwatch.tables.reading import open_table
from tests.tables.made import as_csv, as_lines, as_zeek_log, cic, eve, kdd, read, zeek

CIC = ["corrected", "cicids2017", "cicflowmeter", "cicids2018", "python-cicflowmeter"]

# The dialect, the number of rows, and a column with its value in the first row.
PUBLIC = {
    "dialects/cic_2017_improved.csv": ("corrected", 200, "bwd_bytes", 102),
    "dialects/cic_2017_labelledflows.csv": ("cicids2017", 200, "dst_port", 54865),
    "dialects/cic_2017_labelledflows_webattack_u0096.csv": ("cicids2017", 21, "fwd_bytes", 447),
    "dialects/cic_2017_mlcve_infinity_nan.csv": ("cicids2017", 200, "bwd_init_window", 2053),
    "dialects/cic_2017_mlcve_webattack_ufffd.csv": ("cicids2017", 200, "fwd_init_window", 290),
    "dialects/cic_2018_abbreviated.csv": ("cicids2018", 200, "fwd_init_window", 256),
    "dialects/cic_cicflowmeter_v4.csv": ("cicflowmeter", 200, "fwd_header_length", 24),
    "dialects/cic_python_cicflowmeter.csv": ("python-cicflowmeter", 24, "bwd_bytes", 7837),
    "dialects/nslkdd.arff": ("nsl-kdd", 200, "count", 229),
    "dialects/nslkdd_cr_line_ends.csv": ("nsl-kdd", 200, "count", 229),
    "dialects/nslkdd_headerless.txt": ("nsl-kdd", 200, "flag", "REJ"),
    "dialects/suricata_eve_flows_of_synscan.json": ("suricata", 1994, "bytes_toserver", 58),
    "dialects/unsw_45_columns.csv": ("unsw-nb15", 200, "smean", 248),
    "dialects/unsw_49_header_added.csv": ("unsw-nb15", 200, "ct_src_ltm", 3),
    "dialects/unsw_49_headerless.csv": ("unsw-nb15", 200, "src_ip", "59.166.0.0"),
    "dialects/unsw_49_oddities.csv": ("unsw-nb15", 186, "smean", 66),
    "dialects/zeek_conn_json.log": ("zeek", 200, "orig_ip_bytes", 146),
    "dialects/zeek_conn_tsv.log": ("zeek", 141, "resp_ip_bytes", 125),
    "tables/KDDTest+.txt.gz": ("nsl-kdd", 22544, "difficulty", 21),
    "tables/cicids2017.parquet": ("cicids2017", 109738, "flow_duration", 32),
    "tables/cicids2017-corrected.parquet": ("corrected", 56277, "flow_duration", 245),
    "tables/unsw-nb15-49-columns.parquet": ("unsw-nb15", 48992, "proto", "ospf"),
    "tables/unsw-nb15-testing-set.csv.gz": ("unsw-nb15", 82332, "sbytes", 496),
}


def labelled(*tables, **options):
    return pl.concat(read_labelled(tables, **options).batches())


@pytest.mark.parametrize("name", PUBLIC)
def test_public_files_read_rightly(name, data):
    dialect, rows, column, value = PUBLIC[name]
    frame = read(data / name)
    assert (open_table(data / name).dialect.name, frame.height) == (dialect, rows)
    assert frame[column][0] == value


@pytest.mark.parametrize(
    ("dialect", "name"),
    [
        ("corrected", "golden/ssh.corrected.csv"),
        ("cicids2017", "dialects/cic_2017_labelledflows.csv"),
    ],
)
def test_headers_are_the_meters_own(dialect, name, data):
    assert ",".join(HEADERS[dialect].values()) == (data / name).read_text().splitlines()[0]


@pytest.mark.parametrize("dialect", CIC)
def test_cicflowmeters_are_told_apart_in_any_letter_case(dialect):
    for table in (as_csv([cic(dialect)]), as_csv([cic(dialect)]).upper(), as_lines([cic(dialect)])):
        assert open_table(table).dialect.name == dialect
        assert read(table, ["bwd_bytes"]).item() == 45678


def test_other_dialects_are_recognised():
    own = b"src_ip,dst_ip,src_port,dst_port,protocol,timestamp,duration,size\n1,2,3,4,5,6,7,8\n"
    tables = [as_csv([kdd()], header=False), as_zeek_log([zeek()]), as_lines([eve()]), own]
    assert [open_table(t).dialect.name for t in tables] == ["nsl-kdd", "zeek", "suricata", "table"]


def test_a_table_with_names_of_its_own_is_not_taken_for_a_headerless_data_set():
    row = {"peer": "192.0.2.1"} | {f"feature {n}": n for n in range(48)}
    assert open_table(as_csv([row] * 3)).columns[:2] == ("peer", "feature_0")


def test_labels_get_one_spelling():
    cells = ["BENIGN", " Normal.", "0.0", "DoS Hulk", "dos  hulk ", "Web Attack \x96 XSS", "@"]
    table = as_csv([cic("cicids2017", label=cell) for cell in cells])
    labels = labelled(table.replace(b"@", b"Web Attack \x96 XSS"))["label"]
    assert labels.to_list() == ["benign"] * 3 + ["DoS Hulk"] * 2 + ["Web Attack - XSS"] * 2


def test_attempts_count_as_benign_aloud(caplog):
    table = as_csv([cic(label="Botnet - Attempted"), cic(label="Botnet")])
    assert labelled(table)["label"].to_list() == ["benign", "Botnet"]
    assert "Attempted" in caplog.text


def test_nsl_kdd_has_five_families(data):
    counts = dict(labelled(data / "tables/KDDTrain+.txt.gz")["label"].value_counts().rows())
    assert counts == {"benign": 67343, "DoS": 45927, "Probe": 11656, "R2L": 995, "U2R": 52}
    assert set(labelled(data / "tables/KDDTest+.txt.gz")["label"]) == set(counts)
    assert labelled(as_csv([kdd(label="smurf")]), families=False)["label"].item() == "smurf"


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([[cic(), cic(label="")]], "row 2 .* is no label"),
        ([[cic(label="NeedManualLabel")]], "'NeedManualLabel' is no label"),
        ([[cic(without=["label"])]], "no label column.*--label"),
        ([[cic()], [cic("cicids2017")]], "corrected CICFlowMeter rows .* CICIDS2017 rows"),
    ],
)
def test_tables_that_cannot_be_trained_on(tables, message):
    with pytest.raises(InputError, match=message):
        labelled(*map(as_csv, tables))


def test_columns_that_leak_the_label_are_left_out_by_name_or_content():
    row = {"": 0, "Flow ID": "a", "Source IP": "x", "sport": 1, "StartTime": 5, "is_attack": 1}
    row |= {"peer": "2001:db8::1", "seen": "14/11/2023 10:00"}
    row |= {"Dst Port": 80, "src_bytes": 5, "Service": "web", "Verdict": "bad"}
    table = read_labelled([as_csv([row] * 2)], label="VERDICT")
    assert (table.features, table.text_columns) == (
        ["dst_port", "src_bytes", "service"],
        ["service"],
    )
    assert len(table.left_out) == 8
    assert table.left_out["peer"] == "names the hosts"


@pytest.mark.parametrize(
    "names",
    [
        ("dialects/cic_2017_labelledflows.csv", "tables/cicids2017.parquet"),
        ("golden/ssh.corrected.csv", "tables/cicids2017-corrected.parquet"),
        ("dialects/nslkdd.arff", "tables/KDDTest+.txt.gz"),
    ],
)
def test_every_form_of_a_data_set_gives_the_same_features(names, data):
    first, second = (read_labelled(data / name).features for name in names)
    assert first == second


def test_a_flow_has_the_same_inputs_in_both_forms_of_unsw_nb15(data):
    names = ("unsw-nb15-testing-set.csv.gz", "unsw-nb15-49-columns.parquet")
    short, raw = (labelled(data / "tables" / name) for name in names)
    pairs = short.filter(pl.col("stcpb") > 0).join(raw, on=["stcpb", "dtcpb"])
    assert pairs.height > 5000
    for name in set(short.columns) - {"stcpb", "dtcpb", "label"}:
        ours, theirs = pairs[name], pairs[f"{name}_right"]
        equal = ours == theirs if ours.dtype == pl.String else ours.is_close(theirs, rel_tol=1e-3)
        assert equal.mean() > 0.97, name


def test_cicids2017_is_normalised_so_that_no_value_marks_a_day():
    rows = [
        cic("cicids2017", flow_iat_max=gap, fwd_init_window=window, fwd_header_length=-83885313)
        for gap, window in ((60_165_804, -1), (9_999_999, -1), (math.inf, -1), (60_200_000, 256))
    ]
    frame = labelled(as_csv(rows))
    assert frame["flow_iat_max"].to_list() == [60_200_000, 9_999_999, math.inf, 60_200_000]
    assert frame["fwd_header_length"].to_list() == [0, 0, 0, -83_900_000]


def test_builds_of_the_corrected_meter_agree_on_a_rate_without_a_duration():
    rows = [cic(flow_duration=0, flow_bytes_per_s=rate) for rate in (-1, math.inf, math.nan)]
    assert labelled(as_csv(rows))["flow_bytes_per_s"].to_list() == [-1, -1, -1]
