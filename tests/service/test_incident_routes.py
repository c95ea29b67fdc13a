import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.examples import make_incident


def events(response):
    for line in response.iter_lines():
        if line.startswith("data: {"):
            yield json.loads(line.removeprefix("data: "))


def test_incidents_are_filtered_paged_and_counted(service, store_of_service):
    stored = store_of_service.record([make_incident() for _ in range(5)], "fleet", "paged")
    first = service.get("/v1/incidents", sensor="paged", limit=3)
    second = service.get("/v1/incidents", sensor="paged", limit=3, cursor=first["next"])
    listed = [incident["id"] for incident in first["incidents"] + second["incidents"]]
    assert (listed, second["next"]) == ([incident.id for incident in stored[::-1]], None)
    assert service.get(f"/v1/incidents/{listed[0]}") == first["incidents"][0]
    buckets = service.get("/v1/timeline", sensor="paged")["buckets"]
    assert sum(bucket["counts"]["port_scan"] for bucket in buckets) == 5

    families = text_string_to_metric_families(service.client.get("/metrics").text)
    [held] = [family for family in families if family.name == "elmwatch_incidents_stored"]
    status = service.get("/v1/status")
    assert sum(sample.value for sample in held.samples) == sum(status["incidents"].values()) >= 5
    assert status["attacks"]["port_scan"]["technique"]["id"] == "T1046"


@pytest.mark.parametrize("query", ["attack=bot", "limit=0", "since=nan", "cursor=x", "address=web"])
def test_a_bad_filter_is_named(service, query):
    answer = service.client.get(f"/v1/incidents?{query}")
    assert answer.status_code == 422
    assert query.split("=")[0] in answer.json()["detail"]


def test_events_arrive_live_and_resume_after_a_break(service, store_of_service):
    one, two = store_of_service.record([make_incident(), make_incident()], "fleet", "streamed")
    with service.client.stream("GET", "/v1/events") as stream:
        service.client.put(f"/v1/incidents/{one.id}/acknowledgement")
        heard = next(events(stream))
    assert (heard["id"], heard["status"]) == (one.id, "acknowledged")

    service.client.put(f"/v1/incidents/{two.id}/acknowledgement")
    service.client.delete(f"/v1/incidents/{one.id}/acknowledgement")
    resume = {"Last-Event-ID": str(heard["change"])}
    with service.client.stream("GET", "/v1/events", headers=resume) as stream:
        missed = events(stream)
        assert [next(missed)["status"] for _ in "12"] == ["acknowledged", "open"]


def test_mutes_are_added_counted_and_removed(service, store_of_service):
    store_of_service.record([make_incident(source="203.0.113.5")], "fleet", "muted")
    body = '{"source": "203.0.113.0/24", "note": "<b>ours</b>"}'
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    mute = service.client.post("/v1/mutes", content=body, headers=as_curl_sends).json()
    assert (mute["incidents"], mute["note"]) == (1, "<b>ours</b>")
    assert mute in service.get("/v1/mutes")["mutes"]
    assert len(service.incidents(sensor="muted", status="muted")) == 1
    removals = [service.client.delete(f"/v1/mutes/{mute['id']}").status_code for _ in "12"]
    assert removals == [204, 404]
    assert service.client.post("/v1/mutes", json={"note": "all"}).status_code == 422
    assert service.client.post("/v1/mutes", content=b" " * 20_000).status_code == 413


def test_blocks_are_added_and_lifted(service):
    assert service.client.post("/v1/blocks", json={"address": "203.0.113.9"}).status_code == 201
    assert service.client.post("/v1/blocks", json={"address": "127.0.0.1"}).status_code == 400
    listed = service.get("/v1/blocks")
    assert listed["mode"] == "dry-run"
    assert "203.0.113.9" in [block["address"] for block in listed["blocks"]]
    assert [service.client.delete("/v1/blocks/203.0.113.9").status_code for _ in "12"] == [204, 404]


def test_the_reference_names_every_route_and_loads_nothing(service):
    page = service.client.get("/docs").text
    for path, routes in service.get("/openapi.json")["paths"].items():
        assert all(f"{method.upper()} {path}<" in page for method in routes)
    assert not re.search(r"<script|<link|src=|https?://", page)
