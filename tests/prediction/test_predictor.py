"""Verdicts by the shipped bundles, through the library and the command."""

import gzip
import io
import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elmwatch.errors import InputError
from elmwatch.model.bundle import load_bundle
from elmwatch.prediction import Predictor
from elmwatch.tables.labelled import read_labelled
from elmwatch.tables.reading import open_table
from tests.tables.made import (
    as_csv,
    as_lines,
    as_zeek_log,
    cic,
    eve,
    kdd,
    python_flow,
    zeek,
    zeek_scan,
)

BARE = ("flow_id", "src_ip", "src_port", "dst_ip", "timestamp")
NEPTUNE = kdd(
    service="private", flag="S0", src_bytes=0, count=229, srv_count=10, same_srv_rate=0.04
)
NEPTUNE |= dict.fromkeys(("serror_rate", "srv_serror_rate", "dst_host_serror_rate"), 1.0)
NEPTUNE |= {"dst_host_count": 255, "dst_host_srv_count": 10, "dst_host_srv_serror_rate": 1.0}


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


def predict(body, model=None):
    return Predictor().predict_body(body, model)


@pytest.mark.parametrize(
    ("record", "model"),
    [
        (zeek(), "records"),
        (eve(), "records"),
        (python_flow(), "records"),
        (cic("cicflowmeter", timestamp="14/11/2023 10:13:20 PM"), "records"),
        (cic("cicids2017"), "records"),
        (cic("cicids2017", BARE, flow_iat_max=60_165_804, fwd_init_window=-1), "cicids2017"),
        (
            cic("corrected", BARE, flow_duration=0, flow_bytes_per_s=math.inf),
            "cicids2017-corrected",
        ),
        (kdd(service="HTTP ", src_bytes="215", count=None), "nsl-kdd"),
    ],
)
def test_a_record_alone_and_in_a_table_goes_to_one_bundle_for_one_score(record, model):
    alone = Predictor().predict_record(record)
    in_a_table = Predictor().predict_table(open_table(as_lines([record])))
    assert alone.model == model
    assert math.isfinite(alone.scores[0])
    assert (
        alone.json()
        == in_a_table.json()
        == predict(json.dumps({"records": [record]}).encode()).json()
    )


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("cic_2017_mlcve_infinity_nan.csv", "cicids2017"),
        ("cic_2017_improved.csv", "cicids2017-corrected"),
        ("unsw_49_header_added.csv", "unsw-nb15"),
        ("unsw_45_columns.csv", "unsw-nb15"),
    ],
)
def test_training_tables_and_single_records_give_the_model_the_same_inputs(name, model, data):
    path, bundle, predictor = data / "dialects" / name, load_bundle(model), Predictor()
    trained_on = pl.concat(read_labelled(path).batches())
    _, scores = bundle.judge(bundle.encoding.inputs_from_frame(trained_on))
    records = pl.read_csv(path, infer_schema_length=None).to_dicts()
    assert np.array_equal(predictor.predict_table(open_table(path), model).scores, scores)
    assert [predictor.predict_record(row, model).scores[0] for row in records] == list(scores)


@pytest.mark.parametrize(
    ("record", "model", "message"),
    [
        (cic("cicflowmeter"), "cicids2017", "judges CICIDS2017 rows.*Java.*Use the model records"),
        (cic(without=BARE), "cicids2017", "Use the model cicids2017-corrected"),
        (python_flow(), "cicids2017-corrected", "Python cicflowmeter rows"),
        (kdd(), "records", "addresses and times.*Use the model nsl-kdd"),
        (zeek(), "live", "judges packets.*Use the model records"),
        (cic("cicids2018", BARE), None, "No shipped model fits.*elmwatch train"),
        ({"size": 1, "colour": "red"}, None, r"no known dialect \(columns size, colour\)"),
        (python_flow(without=["flow_duration"]), None, "missing the column 'flow_duration'"),
        (python_flow(fwd_packets=None), None, "row 1.*'tot_fwd_pkts': a missing value"),
        (kdd(src_bytes="many"), None, "row 1.*'src_bytes': 'many' is not a number"),
        (zeek(source=5), None, "'5' is not an IP address"),
        (eve(event_type=math.nan), None, "no flow events"),
        (eve(event_type="alert"), None, "no flow events"),
    ],
)
def test_rows_that_cannot_be_judged_are_refused_with_the_remedy(record, model, message):
    for body in (as_lines([record]), as_lines([record] * 2)):
        with pytest.raises(InputError, match=message):
            predict(body, model)


ODD_VALUES = [None, "", " 7 ", "1,5", "x", "NaN", True, -1, 0, 0.5, 70000, 10**30, 10**400, 1e308]
ODD_VALUES += [math.nan, math.inf, [], {}, "\ud800", "::1", "2023-11-14", "0001-01-01T00:00+23:00"]
RECORDS = [zeek(), eve(), python_flow(), cic("cicids2017"), cic("cicids2017", BARE), kdd()]


@settings(max_examples=400)
@given(st.data())
def test_any_value_in_a_record_gives_a_verdict_or_a_message(predictor, draws):
    record = draws.draw(st.sampled_from(RECORDS))
    key = draws.draw(st.sampled_from(list(record)[:18]))
    with suppress(InputError):
        prediction = predictor.predict_record(
            record | {key: draws.draw(st.sampled_from(ODD_VALUES))}
        )
        assert np.isfinite(prediction.scores).tolist() == [True]


def test_degenerate_flows_get_finite_scores():
    one_way = {"bwd_packets": 0, "bwd_bytes": 0}
    instant = {"flow_duration": 0, "flow_packets_per_s": math.inf, "flow_bytes_per_s": math.nan}
    flows = [
        one_way | instant | {"fwd_packets": 1},
        instant | {"fwd_packets": 1, "bwd_packets": 1},
        one_way,
    ]
    assert np.isfinite(predict(as_csv([python_flow(**flow) for flow in flows])).scores).all()
    assert np.isfinite(predict(as_csv([cic("cicids2017", BARE, **f) for f in flows])).scores).all()


def test_an_empty_cell_and_a_strange_word_are_judged_aloud(caplog):
    scores = predict(as_csv([kdd(src_bytes=""), kdd(src_bytes=math.nan), kdd(flag="XX")])).scores
    assert scores[0] == scores[1]
    assert "1 in 'flag', 1 in 'src_bytes'" in caplog.text


def test_verdicts_keep_the_order_of_the_rows_however_the_flows_began():
    rows = [*zeek_scan(), zeek(target="198.51.100.7")]
    order = random.Random(0).sample(range(len(rows)), len(rows))
    in_order, shuffled = predict(as_zeek_log(rows)), predict(as_zeek_log([rows[n] for n in order]))
    assert in_order.attack_types[-2:] == ["port_scan", "benign"]
    assert shuffled.attack_types == [in_order.attack_types[n] for n in order]
    assert [(i.attack_type, i.source) for i in shuffled.incidents] == [("port_scan", "192.0.2.66")]


def test_context_builds_up_over_single_posts_from_several_threads():
    predictor = Predictor()
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(predictor.predict_record, zeek_scan()))
    incidents = [incident for answer in answers for incident in answer.incidents]
    assert {(one.id, one.attack_type) for one in incidents} == {(incidents[0].id, "port_scan")}
    assert max(one.flows for one in incidents) > 500


def test_a_posted_duration_is_in_seconds():
    probes = [
        python_flow(
            dst_port=n + 1,
            fwd_packets=1,
            bwd_packets=0,
            fwd_bytes=58,
            bwd_bytes=0,
            syn_flags=1,
            psh_flags=0,
        )
        for n in range(600)
    ]
    predictor = Predictor()
    incidents = [one for probe in probes for one in predictor.predict_record(probe).incidents]
    assert incidents[-1].samples[0].duration == 2.0


def test_a_refused_table_leaves_no_context_behind():
    predictor, probe = Predictor(), zeek_scan()[-1]
    with pytest.raises(InputError):
        predictor.predict_body(as_lines([*zeek_scan(5000), zeek(port=-1)]))
    assert predictor.predict_record(probe).json() == Predictor().predict_record(probe).json()


def test_a_table_bundle_raises_incidents_only_from_rows_with_addresses(data):
    rows = pl.read_parquet(data / "tables/cicids2017-corrected.parquet").filter(Label="FTP-Patator")
    rows, model = rows.sort("Timestamp").head(300), "cicids2017-corrected"
    with_addresses = predict(rows.write_csv().encode(), model)
    assert {(i.attack_type, i.source) for i in with_addresses.incidents} == {
        ("FTP-Patator", "172.16.0.1")
    }
    for bare in (rows.drop("Src IP"), rows.with_columns(pl.lit(None).alias("Src IP"))):
        without = predict(bare.write_csv().encode(), model)
        assert (without.attack_types, without.incidents) == (with_addresses.attack_types, [])


def test_a_default_model_judges_only_the_rows_that_it_fits():
    predictor = Predictor("cicids2017")
    models = [predictor.predict_record(row).model for row in (cic("cicids2017"), kdd())]
    assert models == ["cicids2017", "nsl-kdd"]


def test_the_answer_has_one_shape_for_few_rows_and_many():
    few, many = (json.loads(predict(as_csv([NEPTUNE] * rows)).json()) for rows in (2, 1000))
    assert many == {"model": "nsl-kdd", "verdicts": few["verdicts"] * 500}
    assert few["verdicts"][0]["attack_type"] == "DoS"


@pytest.mark.parametrize(
    ("name", "read"),
    [("out.csv", pl.read_csv), ("o.csv.gz", pl.read_csv), ("o.parquet", pl.read_parquet)],
)
def test_the_command_writes_a_verdict_for_each_row(name, read, run, tmp_path):
    (table := tmp_path / "rows.gz").write_bytes(gzip.compress(as_csv([NEPTUNE] * 3, header=False)))
    result = run("predict", table, "-o", tmp_path / name)
    assert (result.returncode, result.stdout) == (0, "")
    assert "nsl-kdd flagged 3 of 3" in result.stderr
    verdicts = read(tmp_path / name)
    assert (verdicts.columns, verdicts["attack_type"].to_list()) == (
        ["attack_type", "score"],
        ["DoS"] * 3,
    )


def test_a_label_never_becomes_a_formula():
    bundle, file = load_bundle("nsl-kdd"), io.BytesIO()
    nodes = tuple(replace(node, attack_type=f"={node.attack_type}()") for node in bundle.nodes)
    predictor = Predictor(load=lambda _: replace(bundle, nodes=nodes))
    predictor.predict_record(NEPTUNE).write_csv(file)
    assert file.getvalue().splitlines()[1].startswith(b"'=DoS(),")


def test_the_command_works_in_a_pipe(run):
    result = run("predict", "-", input=as_csv([NEPTUNE]).decode())
    assert result.stdout.startswith("attack_type,score\nDoS,")


def test_the_command_loses_nothing_on_bad_input(run, tmp_path):
    table, output = tmp_path / "rows.csv", tmp_path / "out.csv"
    table.write_bytes(rows := as_csv([kdd(), kdd(src_bytes="many")]))
    output.write_text("earlier")
    for target, cause in ((output, "row 2"), (table, "also an input")):
        result = run("predict", table, "-o", target)
        assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
        assert cause in result.stderr
    assert (table.read_bytes(), output.read_text()) == (rows, "earlier")
