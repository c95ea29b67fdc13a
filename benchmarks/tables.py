"""`predict` beside a forest, and `detect` on flow logs beside only reading them.

The rows are drawn from tables/cicids2017.parquet in the folder that TEST_DATA names. The logs are
made up: web, DNS and mail flows of a few thousand hosts with one scan, written as they end.
"""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import CACHE, ELMWATCH, PYTHON, Row, print_table, time_process
from elmwatch.prediction import Predictor

_FOREST = """
import sys, joblib, numpy as np, polars as pl
table, forest, output = sys.argv[1:]
rows = pl.read_parquet(table) if table.endswith("parquet") else pl.read_csv(table)
inputs = rows.select(pl.exclude(" Label").cast(pl.Float32)).to_numpy()
verdicts = joblib.load(forest).predict(np.nan_to_num(inputs))
pl.DataFrame({"attack_type": verdicts}).write_csv(output)
"""
_READ_TSV = """
import sys, polars as pl
pl.read_csv(sys.argv[1], has_header=False, separator="\\t", comment_prefix="#", null_values="-")
"""
_READ_JSON = "import sys, polars as pl; pl.read_ndjson(sys.argv[1])"


def rows(scale: float = 1.0) -> Iterator[Row]:
    count = round(1_000_000 * scale)
    yield from predict_rows(count)
    yield from flow_log_rows(count)


def predict_rows(count: int) -> Iterator[Row]:
    published = pl.read_parquet(Path(os.environ["TEST_DATA"], "tables", "cicids2017.parquet"))
    table = published.sample(count, with_replacement=True, seed=0)
    forest = _cached("forest.joblib", lambda path: _fit_forest(published, path))
    csv = _cached(f"rows-{count}.csv", table.write_csv)
    parquet = _cached(f"rows-{count}.parquet", table.write_parquet)
    output = CACHE / "verdicts.csv"
    for kind, path, goal in (("CSV", csv, 3), ("Parquet", parquet, 4)):
        ours = time_process(*ELMWATCH, "predict", path, "-o", output)
        theirs = time_process(*PYTHON, "-c", _FOREST, path, forest, output, runs=2)
        work = f"`predict` on {count:,} rows of {kind}"
        yield Row(work, ours.wall, "polars and a forest", theirs.wall, times_better=goal)

    body, predictor = csv.read_bytes(), Predictor()
    scoring = _fastest(lambda: predictor.predict_body(body).json())
    reading = _fastest(lambda: pl.read_csv(body))
    yield Row(
        f"Scoring {count:,} rows of CSV in memory", scoring, "polars reading", reading, within=3
    )


def flow_log_rows(count: int) -> Iterator[Row]:
    logs = (
        ("Zeek TSV", "conn.log", _write_zeek_tsv, _READ_TSV),
        ("Zeek JSON", "conn.json", lambda flows, path: _zeek(flows).write_ndjson(path), _READ_JSON),
        ("EVE", "eve.json", lambda flows, path: _eve(flows).write_ndjson(path), _READ_JSON),
    )
    for kind, name, write, read in logs:
        path = _cached(f"{count}-{name}", lambda path, write=write: write(_flows(count), path))
        ours, theirs = (
            time_process(*ELMWATCH, "detect", path),
            time_process(*PYTHON, "-c", read, path),
        )
        yield Row(
            f"`detect` on {count:,} flows of {kind}",
            ours.wall,
            "polars reading",
            theirs.wall,
            within=3,
        )


def _cached(name: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        write(unfinished := path.with_name(f"unfinished-{name}"))
        unfinished.replace(path)
    return path


def _fastest(work: Callable[[], object]) -> float:
    def seconds() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(seconds() for _ in range(3))


def _fit_forest(table: pl.DataFrame, path: Path) -> None:
    import joblib
    from sklearn.ensemble import RandomForestClassifier

    inputs = np.nan_to_num(table.drop(" Label").cast(pl.Float32).to_numpy(), posinf=1e12)
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0)
    joblib.dump(forest.fit(inputs, table[" Label"].to_numpy().astype(str)), path)


def _flows(count: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    scan = random.random(count) < 0.01
    port = np.where(scan, random.integers(1, 65536, count), random.choice([443, 53, 80, 25], count))
    tcp, packets = scan | (port != 53), random.geometric(0.05, (2, count)) + 3
    sent, received = np.where(scan, [[1], [0]], np.where(tcp, packets, 1))
    client, server = pl.col("client"), pl.col("server")
    flows = pl.DataFrame(
        {
            "start": 1.7e9 + np.sort(random.random(count)) * count / 300,
            "duration": np.where(scan, 0, np.where(tcp, random.lognormal(0, 2, count), 0.02)),
            "client": np.where(scan, 9999, random.integers(0, 4000, count)),
            "server": np.where(scan, 0, random.zipf(1.2, count) % 60000),
            "client_port": random.integers(32768, 61000, count),
            "port": port,
            "tcp": tcp,
            "scan": scan,
            "sent": sent,
            "received": received,
            "sent_bytes": sent * random.integers(30, 200, count) * ~scan,
            "received_bytes": received * random.integers(60, 1400, count),
            "id": random.integers(1 << 40, 1 << 51, count),
        }
    )
    return flows.with_columns(
        pl.format("10.0.{}.{}", client // 250, client % 250 + 1).alias("client"),
        pl.format("198.18.{}.{}", server // 250, server % 250 + 1).alias("server"),
    ).sort(pl.col("start") + pl.col("duration"))


def _by_kind(scan: object, tcp: object, udp: object) -> pl.Expr:
    return pl.when("scan").then(pl.lit(scan)).when("tcp").then(pl.lit(tcp)).otherwise(pl.lit(udp))


def _zeek(flows: pl.DataFrame) -> pl.DataFrame:
    header = _by_kind(44, 52, 28)
    return flows.select(
        ts=pl.col("start").round(6),
        uid=pl.format("Cu{}", "id"),
        **{"id.orig_h": "client", "id.orig_p": "client_port"},
        **{"id.resp_h": "server", "id.resp_p": "port"},
        proto=_by_kind("tcp", "tcp", "udp"),
        service=_by_kind(None, "ssl", "dns"),
        duration=pl.col("duration").round(6),
        orig_bytes="sent_bytes",
        resp_bytes="received_bytes",
        conn_state=_by_kind("S0", "SF", "SF"),
        local_orig=pl.lit("T"),
        local_resp=pl.lit("F"),
        missed_bytes=0,
        history=_by_kind("S", "ShADadFf", "Dd"),
        orig_pkts="sent",
        orig_ip_bytes=pl.col("sent_bytes") + pl.col("sent") * header,
        resp_pkts="received",
        resp_ip_bytes=pl.col("received_bytes") + pl.col("received") * header,
    )


def _write_zeek_tsv(flows: pl.DataFrame, path: Path) -> None:
    log = _zeek(flows)
    with path.open("wb") as file:
        file.write("\t".join(["#separator \\x09\n#path\tconn\n#fields", *log.columns]).encode())
        file.write(b"\n")
        log.write_csv(file, include_header=False, separator="\t", null_value="-", float_precision=6)
        file.write(b"#close\t2023-11-15-00-00-00\n")


def _eve(flows: pl.DataFrame) -> pl.DataFrame:
    def moment(seconds: pl.Expr) -> pl.Expr:
        return (seconds * 1e6).cast(pl.Int64).cast(pl.Datetime("us")).dt.strftime("%FT%T%.6f+0000")

    end, header = moment(pl.col("start") + pl.col("duration")), _by_kind(58, 66, 42)
    return flows.select(
        timestamp=end,
        flow_id="id",
        event_type=pl.lit("flow"),
        src_ip="client",
        src_port="client_port",
        dest_ip="server",
        dest_port="port",
        proto=_by_kind("TCP", "TCP", "UDP"),
        flow=pl.struct(
            pkts_toserver="sent",
            pkts_toclient="received",
            bytes_toserver=pl.col("sent_bytes") + pl.col("sent") * header,
            bytes_toclient=pl.col("received_bytes") + pl.col("received") * header,
            start=moment(pl.col("start")),
            end=end,
            age=pl.col("duration").cast(pl.Int64),
            state=_by_kind("new", "closed", "established"),
            reason=pl.lit("timeout"),
            alerted=False,
        ),
        tcp=pl.when("tcp").then(
            pl.struct(
                tcp_flags=_by_kind("02", "1b", None),
                tcp_flags_ts=_by_kind("02", "1b", None),
                tcp_flags_tc=_by_kind("00", "1b", None),
                syn=True,
                state=_by_kind("syn_sent", "closed", None),
            )
        ),
    )


if __name__ == "__main__":
    print_table(rows())
