import threading
import time
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from elmwatch.incidents.incident import Check, Reason
from tests.service.examples import make_incident


def markup(field):
    return f'"><em data-planted>{field}</em>'


def assert_shown_as_text(page, *fields):
    for field in fields:
        expect(page.locator("body")).to_contain_text(markup(field))
    assert page.locator("[data-planted]").count() == 0


def test_markup_in_any_field_shows_as_text(page, service, store):
    texts = {name: markup(name) for name in ("attack_type", "model", "protocol", "evidence")}
    incident = make_incident(
        **texts,
        reasons=(Reason(markup("column"), markup("meaning"), 1.0, 2.0),),
        walk=(Check(markup("node"), 1.0, 0.0),),
    )
    incident = replace(incident, samples=(replace(incident.samples[0], protocol=markup("flow")),))
    store.record([incident], "fleet", markup("sensor"))
    health = {"interface": markup("interface"), "model": {"onclick": "throw 1"}}
    store.save_sensor(markup("name"), time.time(), health)
    mute = {"attack_type": markup("muted"), "note": markup("note")}
    service.client.post("/v1/mutes", json=mute).raise_for_status()
    block = {"address": "203.0.113.5", "incident": markup("reason")}
    service.client.post("/v1/blocks", json=block).raise_for_status()

    for address, fields in {
        "incidents": ["attack_type", "evidence", "sensor"],
        f"incidents?id={incident.id}": [*texts, "column", "meaning", "node", "flow", "sensor"],
        f"incidents?sensor={markup('query')}": ["query"],
        "responses": ["muted", "note", "reason"],
        "sensors": ["name", "interface"],
    }.items():
        page.goto(f"{service.url}/#/{address}")
        assert_shown_as_text(page, *fields)
    assert page.locator("[onclick]").count() == 0

    page.goto(f"{service.url}/#/capture")
    file = {"name": markup("file"), "mimeType": "text/plain", "buffer": b"no capture"}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("was not checked")).to_be_visible()
    assert_shown_as_text(page, "file")


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html><title>Another site</title><body>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


ASK = """([url, options]) => fetch(url, options).then(answer => answer.text(), () => "")"""


def test_a_page_of_another_origin_can_neither_read_nor_change(browser, service, store, other_site):
    [incident] = store.record([make_incident(source="203.0.113.77")], "sensor", "guarded")
    reading = [f"{service.url}/v1/incidents", {}]
    json_body = {"headers": {"Content-Type": "application/json"}}
    changes = [
        [f"{service.url}/v1/incidents/{incident.id}/acknowledgement", {"method": "PUT"}],
        [f"{service.url}/v1/mutes", {"method": "POST", "body": '{"source": "::7"}', **json_body}],
    ]
    # A browser sends these without asking first, so only the service can refuse them.
    unasked = [f"{service.url}/v1/{path}" for path in ("models/reload", "captures", "predict")]
    mutes = store.mutes()

    with browser.new_page() as page:
        page.goto(other_site)
        assert page.evaluate(ASK, reading) == ""
        for change in changes:
            page.evaluate(ASK, change)
        assert (store.get(incident.id).status, store.mutes()) == ("open", mutes)

        for url in unasked:
            page.goto(other_site)
            page.set_content(f'<form method="post" action="{url}"><button>Send</button></form>')
            with page.expect_navigation() as navigation:
                page.get_by_role("button").click()
            assert navigation.value.status == 403

        page.goto(other_site)
        page.set_content(f'<iframe src="{service.url}"></iframe>')
        assert page.frames[1].locator("#shell").count() == 0

        # The same requests succeed from the service's own origin.
        page.goto(service.url)
        assert incident.id in page.evaluate(ASK, reading)
        for change in changes:
            page.evaluate(ASK, change)
        assert store.get(incident.id).status == "acknowledged"
        assert len(store.mutes()) == len(mutes) + 1
