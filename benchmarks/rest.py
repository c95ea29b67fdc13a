"""How fast the service answers, over loopback. Needs the programs wrk and curl."""

import re
import subprocess
import tempfile
import timeit
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

import httpx
import orjson
import polars as pl

from benchmarks.generate import capture
from benchmarks.timing import CACHE, ELMWATCH, PYTHON, Row, print_table, time_process
from elmwatch.meter.export import flows
from elmwatch_service.store import Store
from tests.service.examples import make_incident

_SECONDS, _CSV_ROWS, _FEW, _MANY = 4, 400_000, 1_000, 1_000_000
_PACKETS = (3_000_000, 10_000_000)
_NOT_FEATURES = r"^\s*(Flow ID|Source IP|Source Port|Destination IP|Protocol|Timestamp|Label)$"
_TYPES = ("port_scan", "syn_flood", "udp_flood", "http_flood", "ssh_bruteforce")
_WEEK, _END = 7 * 86400, 1_750_000_000
_PAGE = "/v1/incidents?limit=50"
_QUERIES = {
    "no filter": [_PAGE],
    "by type": [f"{_PAGE}&attack_type=port_scan"],
    "by status": [f"{_PAGE}&status=muted"],
    "by origin": [f"{_PAGE}&origin=sensor"],
    "by sensor": [f"{_PAGE}&sensor=edge-1"],
    "by address": [f"{_PAGE}&address=198.51.100.3"],
    "by time": [f"{_PAGE}&since={_END - _WEEK}&until={_END - _WEEK // 2}"],
    "filters that match nothing": [f"{_PAGE}&address=198.51.100.3&status=acknowledged"],
    "timeline": [f"/v1/timeline?until={_END}"],
    "the console's first load": [
        *("/", "/v1/status", "/v1/sensors"),
        *(f"{_PAGE}&status=open", f"/v1/timeline?status=open&until={_END}"),
    ],
}


def rows(scale: float = 1.0) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = flows(capture("mix", 300_000), "cicids2017")
        with _service(folder, f"--set=max_capture_bytes={1 << 40}") as url:
            yield from _one_record(url, table, folder)
            yield _large_csv(url, table, int(_CSV_ROWS * scale), folder)
            yield from (_upload(url, int(packets * scale)) for packets in _PACKETS)
    yield from _stored(int(_MANY * scale))


def _one_record(url: str, table: pl.DataFrame, folder: Path) -> Iterator[Row]:
    features = table.select(pl.exclude(_NOT_FEATURES))
    features.write_parquet(folder / "rows.parquet")
    bare, placed = (orjson.dumps(rows.row(100, named=True), str) for rows in (features, table))
    work, unit = "One-record `POST /v1/predict`", "µs a request"
    with _running(*PYTHON, "-m", "benchmarks.rest_peers", folder / "rows.parquet") as peer:
        forest = _load(f"{peer}/forest", bare)
        # Repeated, a record with addresses soon looks like a flood, and then grows an incident.
        for kind, body in (("78 features", bare), ("with addresses", placed)):
            ours, parsing = _load(f"{url}/v1/predict", body), _load(f"{peer}/parse", body)
            yield Row(f"{work}, {kind}", ours, "FastAPI and a forest", forest, unit, 25)
            yield Row(f"{work}, {kind}", ours, "A route that parses", parsing, unit, within=1.66)


def _large_csv(url: str, table: pl.DataFrame, count: int, folder: Path) -> Row:
    path, features = folder / "rows.csv", table.select(pl.exclude(_NOT_FEATURES))
    features.sample(count, with_replacement=True, seed=0).write_csv(path)
    body, schema = path.read_bytes(), dict.fromkeys(features.columns, pl.Float64)
    reading = min(timeit.repeat(lambda: pl.read_csv(body, schema=schema), number=1, repeat=3))
    work = f"`POST /v1/predict`, CSV of {count:,} rows"
    return Row(work, _post(f"{url}/v1/predict", path), "polars reading it", reading, within=3)


def _upload(url: str, packets: int) -> Row:
    path = capture("mix", packets)
    ours, plain = _post(f"{url}/v1/captures", path), time_process(*ELMWATCH, "detect", path).wall
    work = f"`POST /v1/captures`, {packets:,} packets in {path.stat().st_size / 1e6:,.0f} MB"
    return Row(work, ours, "`detect`", plain, within=1.5)


def _stored(many: int) -> Iterator[Row]:
    with (
        _service(_filled_folder(_FEW)) as small,
        _service(_filled_folder(many), f"--set=keep_incidents={many}") as large,
    ):
        for name, paths in _QUERIES.items():
            ours, theirs = _get(large, paths), _get(small, paths)
            yield Row(f"{many:,} incidents: {name}", ours, f"{_FEW:,}", theirs, "ms", within=3)


def _filled_folder(count: int) -> Path:
    """A week of incidents from three sensors, of which the HTTP floods are muted."""
    folder = CACHE / f"store-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Store(folder / "incidents.db", count)) as store:
        if not store.mutes():
            store.add_mute("http_flood")
        for first in range(store.latest().number, count, step := min(count // 12, 5000)):
            batch = [
                make_incident(
                    attack_type=_TYPES[number % len(_TYPES)],
                    source=f"10.{number % 199}.{number % 211}.{number % 223}",
                    target=f"198.51.100.{number % 13}",
                    raised_at=_END - _WEEK * (number * 0.618034 % 1),
                )
                for number in range(first, min(first + step, count))
            ]
            sensor = first // step % 3
            store.record(batch, "fleet" if sensor else "sensor", f"edge-{sensor}")
    return folder


@contextmanager
def _running(*command: object) -> Iterator[str]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(process.stdout or []).split()[-1].removesuffix("/")
        finally:
            process.terminate()


def _service(folder: Path, *flags: str) -> AbstractContextManager[str]:
    return _running(*ELMWATCH, "serve", "--port=0", "--data-dir", folder, *flags)


def _load(url: str, body: bytes) -> float:
    """Microseconds a request, with 16 connections keeping the server busy."""
    httpx.post(url, content=body, timeout=600, trust_env=False).raise_for_status()
    with tempfile.NamedTemporaryFile(suffix=".lua", buffering=0) as script:
        script.write(b'wrk.method = "POST"; wrk.body = [[%s]]' % body)
        command = ["wrk", "-t1", "-c16", f"-d{_SECONDS}", "-s", script.name, url]
        report = subprocess.check_output(command, text=True)
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return 1e6 / float(re.findall(r"Requests/sec: +(\S+)", report)[0])


def _post(url: str, path: Path) -> float:
    return time_process("curl", "-fsS", "--noproxy", "*", "-X", "POST", "-T", path, url).wall


def _get(url: str, paths: list[str]) -> float:
    with httpx.Client(base_url=url, trust_env=False) as client:

        def ask() -> None:
            for path in paths:
                client.get(path).raise_for_status()

        return 1000 * min(timeit.repeat(ask, number=1, repeat=20))


if __name__ == "__main__":
    print_table(rows())
