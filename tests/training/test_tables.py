import json

import numpy as np
import polars as pl
import pytest

from elmwatch.errors import InputError
from elmwatch.model.bundle import load_bundle
from elmwatch_trainer.cards import model_card
from elmwatch_trainer.evaluation import evaluate_on_tables
from elmwatch_trainer.options import Options
from elmwatch_trainer.publishing import check_outputs
from elmwatch_trainer.tables import train_on_tables
from tests.training.made import COLUMNS, flows

QUICK = Options(select="none", tune="none", max_neurons=60)


def frame(rows=1500, seed=0):
    inputs, labels = flows(rows, seed)
    service = np.random.default_rng(seed).choice(["http", "dns", "irc"], rows, p=[0.5, 0.4, 0.1])
    kind = np.where(service == "irc", "bot", labels)
    return pl.DataFrame(dict(zip(COLUMNS, inputs, strict=True), service=service, kind=kind))


def trained(folder, *frames, label="kind"):
    paths = [folder / f"{number}.csv" for number in range(len(frames))]
    for path, each in zip(paths, frames, strict=True):
        each.write_csv(path)
    return train_on_tables(paths, label, QUICK)


def test_train_then_list_then_evaluate(run, tmp_path):
    frame().write_csv(tmp_path / "train.csv")
    frame(seed=1).write_parquet(tmp_path / "test.parquet")
    done = run("train", "train.csv", "--label", "kind", "-o", "mine.elm", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Whole hierarchy" in done.stdout
    assert "Scores on the test part" in (tmp_path / "mine.md").read_text()
    assert "flood" in (tmp_path / "mine.html").read_text()

    listed = run("models", tmp_path / "mine.elm").stdout
    places = [listed.index(f" {name} ") for name in load_bundle(tmp_path / "mine.elm").attack_types]
    assert places == sorted(places)

    arguments = "test.parquet", "--label", "kind", "--model", "mine.elm", "--json"
    scores = json.loads(run("evaluate", *arguments, cwd=tmp_path).stdout)
    assert scores["macro_f1"] > 0.93
    assert sum(each["support"] for each in scores["per_class"].values()) == 1500


def test_a_failed_run_says_why_and_keeps_the_old_bundle(run, tmp_path):
    frame().filter(kind="benign").write_csv(tmp_path / "calm.csv")
    (tmp_path / "mine.elm").write_bytes(b"good")
    done = run("train", "calm.csv", "--label", "kind", "-o", "mine.elm", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Every row is labelled benign" in done.stderr
    assert (tmp_path / "mine.elm").read_bytes() == b"good"


def test_leaks_and_duplicates_are_left_out_and_reported(tmp_path):
    leaky = frame().sort("kind").with_row_index("serial").sample(fraction=1, shuffle=True, seed=0)
    leaky = leaky.with_columns(note=pl.format("row {}", "serial"), src_ip="kind")
    again = leaky.head(100).with_columns(
        pl.col("service").str.to_uppercase(), serial=pl.col("serial").rank() + 1499
    )
    bundle = trained(tmp_path, leaky, again)
    assert bundle.columns == (*COLUMNS, "service")
    assert set(bundle.training["left_out"]) == {"serial", "note", "src_ip"}
    assert bundle.training["duplicates"] == 100
    assert bundle.training["rows"]["training"] + bundle.training["rows"]["test"] == 1500
    assert "Left out: serial (a row number)" in model_card(bundle)


def test_test_rows_teach_nothing(tmp_path):
    shuffled = frame(400).with_columns(pl.col("kind").shuffle(seed=0))
    assert trained(tmp_path, shuffled).training["test"]["macro_f1"] < 0.35


@pytest.mark.parametrize(
    ("spoil", "label", "cause"),
    [
        (lambda rows: rows.filter(pl.col("kind") != "benign"), "kind", "No row is benign"),
        (lambda rows: rows.head(0), "kind", "no rows"),
        (lambda rows: rows, None, "no label column"),
        (lambda rows: rows, "bytes", "different labels"),
        (
            lambda rows: pl.concat([rows, *[rows.head(2).with_columns(kind=pl.lit("rare"))] * 9]),
            "kind",
            r"Too few different rows.*rare \(2\)",
        ),
    ],
)
def test_a_table_that_cannot_be_learned_names_the_cause(tmp_path, spoil, label, cause):
    with pytest.raises(InputError, match=cause):
        trained(tmp_path, spoil(frame()), label=label)


def test_an_attack_that_the_model_never_saw_is_still_counted(tmp_path):
    bundle = trained(tmp_path, frame())
    renamed = frame(seed=1).with_columns(pl.col("kind").replace({"scan": "sweep", "bot": "BOT"}))
    renamed.write_csv(tmp_path / "new.csv")
    summary = evaluate_on_tables([tmp_path / "new.csv"], "kind", bundle)
    assert summary["per_class"]["sweep"]["recall"] == 0
    assert summary["per_class"]["bot"]["recall"] > 0.9
    assert summary["detection_rate"] > 0.85


def test_names_stay_text_in_the_card(tmp_path):
    marked = frame().with_columns(pl.col("kind").replace("bot", "<b>|[x](y)"))
    assert r"\<b\>\|\[x\](y)" in model_card(trained(tmp_path, marked))


@pytest.mark.parametrize("output", ["flows.csv", "notes.elm", "model.md", "absent/model.elm"])
def test_nothing_of_the_users_is_written_over(tmp_path, output):
    (tmp_path / "flows.csv").touch()
    (tmp_path / "notes.md").write_text("My notes")
    with pytest.raises(InputError):
        check_outputs(tmp_path / output, tmp_path / "flows.csv")


def test_rows_of_another_dialect_are_not_scored(data):
    with pytest.raises(InputError, match="holds corrected"):
        table = data / "tables" / "cicids2017-corrected.parquet"
        evaluate_on_tables([table], None, load_bundle("cicids2017"))


@pytest.mark.parametrize(
    ("name", "file", "least_accuracy"),
    [
        ("cicids2017", "cicids2017.parquet", 0.98),
        ("cicids2017-corrected", "cicids2017-corrected.parquet", 0.97),
        ("unsw-nb15", "unsw-nb15-49-columns.parquet", 0.7),
        ("nsl-kdd", "KDDTest+.txt.gz", 0.7),
    ],
)
def test_shipped_bundles_still_fit_their_readers(data, name, file, least_accuracy):
    summary = evaluate_on_tables([data / "tables" / file], None, load_bundle(name))
    assert summary["accuracy"] > least_accuracy
