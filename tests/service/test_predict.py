import csv
import gzip
import io
import json
import socket

import numpy as np
import polars as pl
import pytest

from elmwatch.tables.columns import HEADERS
from tests.service.examples import save_udp_model
from tests.service.running import serving

NOT_FEATURES = ("flow_id", "src_ip", "src_port", "dst_ip", "protocol", "timestamp", "label")
ROW = {cell: 7.0 for name, cell in HEADERS["cicids2017"].items() if name not in NOT_FEATURES}


def as_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def predict(service, body, **options):
    return service.client.post("/v1/predict", content=body, **options)


def datagram(port, source="192.0.2.7"):
    ends = {"id.orig_h": source, "id.orig_p": port, "id.resp_h": "192.0.2.9", "id.resp_p": 9}
    counts = {"orig_bytes": 5, "resp_bytes": 0, "orig_pkts": 1, "resp_pkts": 0}
    counts |= {"orig_ip_bytes": 33, "resp_ip_bytes": 0}
    state = {"proto": "udp", "duration": 0, "conn_state": "S0", "history": "D"}
    return {"ts": 1.7e9 + port / 1000, **ends, **counts, **state}


@pytest.mark.parametrize("kind", [None, "application/x-www-form-urlencoded", "text/csv"])
def test_every_form_of_a_record_gets_the_same_verdict(service, kind):
    one = json.dumps(ROW).encode()
    forms = [one, one, iter([one]), b'{"records": [%s]}' % one, gzip.compress(as_csv([ROW]))]
    headers = {"Content-Type": kind} if kind else {}
    first, *others = (predict(service, body, headers=headers).json() for body in forms)
    assert (first["model"], len(first["verdicts"])) == ("cicids2017", 1)
    assert others == [first] * 4
    assert predict(service, one + b"\n" + one).json()["verdicts"] == first["verdicts"] * 2


@pytest.mark.parametrize("form", ["csv", "lines", "records", "parquet"])
def test_a_large_body_gets_the_verdicts_of_its_rows(service, form):
    rows = 3500 if form in ("csv", "parquet") else 700
    table = pl.DataFrame(
        np.random.default_rng(0).lognormal(5, 3, (rows, len(ROW))).round(3), list(ROW)
    )
    table.write_parquet(parquet := io.BytesIO())
    body = {
        "csv": table.write_csv().encode(),
        "lines": table.write_ndjson().encode(),
        "records": b'{"records": %s}' % table.write_json().encode(),
        "parquet": parquet.getvalue(),
    }[form]
    assert len(body) > 1 << 20
    verdicts = predict(service, body).json()["verdicts"]
    assert len(verdicts) == len(table)
    [last] = predict(service, json.dumps(table.row(-1, named=True))).json()["verdicts"]
    assert verdicts[-1] == pytest.approx(last)


def test_the_schemas_examples_work(service):
    content = service.get("/openapi.json")["paths"]["/v1/predict"]["post"]["requestBody"]["content"]
    examples = [each["value"] for kind in content.values() for each in kind["examples"].values()]
    bodies = [value if isinstance(value, str) else json.dumps(value) for value in examples]
    assert [predict(service, body).json()["model"] for body in bodies] == ["records"] * 3
    types = service.get("/openapi.json")["components"]["schemas"]
    for path, name in (("/v1/mutes", "NewMute"), ("/v1/blocks", "NewBlock")):
        assert service.client.post(path, json=types[name]["examples"][0]).status_code == 201


def test_a_missing_field_or_a_path_for_a_model_is_refused(service, udp_model):
    predict(service, json.dumps(ROW))
    lacking = {key: value for key, value in ROW.items() if "Flow Duration" not in key}
    answer = predict(service, json.dumps(lacking))
    assert (answer.status_code, "Duration" in answer.json()["detail"]) == (400, True)
    for path in ("/v1/predict", "/v1/captures"):
        answer = service.client.post(path, json=ROW, params={"model": str(udp_model)})
        assert (answer.status_code, "no such model" in answer.json()["detail"]) == (400, True)


def test_too_many_rows_or_unpacked_bytes_are_refused(service):
    assert predict(service, as_csv([dict.fromkeys(ROW, 7)] * 15_001)).status_code == 413
    assert predict(service, gzip.compress(as_csv([ROW] * 14_000))).status_code == 413
    assert predict(service, iter([as_csv([ROW] * 14_000)])).status_code == 413


def test_small_requests_pass_large_ones_that_are_stalled(service):
    head = b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2900000\r\n\r\n"
    address = "127.0.0.1", service.client.base_url.port
    with socket.create_connection(address) as one, socket.create_connection(address) as two:
        for connection in (one, two):
            connection.sendall(head + as_csv([ROW] * 5000))
        assert predict(service, as_csv([ROW] * 10), timeout=20).status_code == 200


def test_posted_flows_add_up_to_one_stored_incident(tmp_path):
    model = save_udp_model(tmp_path / "own.elm", dialect="records")
    with serving(tmp_path, "--model", model) as service:
        for port in range(1000, 1020):
            answer = predict(service, json.dumps(datagram(port))).json()
        assert (answer["model"], answer["verdicts"][0]["attack_type"]) == ("own", "udp_flood")
        assert [incident["flows"] for incident in service.incidents()] == [20]
        predict(service, as_csv([datagram(port) for port in range(1020, 1030)]))
        assert [incident["flows"] for incident in service.incidents(origin="posted")] == [30]
