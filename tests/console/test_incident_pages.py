import re
import time

from playwright.sync_api import expect

from elmwatch_service.demo import CAPTURE
from tests.service.examples import make_incident
from tests.service.running import serving

NO_POLLING = """
    const later = setTimeout;
    window.setTimeout = (work, delay) => delay < 3000 && later(work, delay);
"""


def rows(page):
    return page.locator("tbody tr")


def at(moment):
    return {"first_seen": moment, "raised_at": moment + 1, "last_seen": moment + 4}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_a_new_incident_arrives_by_the_event_stream(page, tmp_path):
    with serving(tmp_path) as service:
        page.add_init_script(NO_POLLING)
        page.goto(service.url)
        expect(page.get_by_text("No incidents yet")).to_be_visible()
        answer = service.client.post("/v1/captures", content=CAPTURE.read_bytes()).json()
        expect(rows(page).filter(has_text=answer["incidents"][0]["evidence"])).to_be_visible()


def test_a_change_arrives_by_the_event_stream(page, service, store):
    [incident] = store.record([make_incident()], "sensor", "streamed")
    page.add_init_script(NO_POLLING)
    page.goto(f"{service.url}/#/incidents?sensor=streamed")
    for method, shown in [("PUT", "Acknowledged"), ("DELETE", "Open"), ("PUT", "Acknowledged")]:
        expect(rows(page)).to_have_count(1)
        service.client.request(method, f"/v1/incidents/{incident.id}/acknowledgement")
        expect(rows(page)).to_contain_text(shown)


def test_a_click_counts_though_the_list_changes_under_it(page, service, store):
    [incident] = store.record([make_incident()], "sensor", "held")
    page.goto(f"{service.url}/#/incidents?sensor=held")
    page.get_by_role("button", name="Acknowledge").hover()
    page.mouse.down()
    store.record([make_incident(raised_at=time.time() - 60)], "sensor", "held")
    for _ in range(2):  # the second load begins only when the first has been drawn
        page.wait_for_event("request", lambda request: "/v1/incidents" in request.url)
    page.mouse.up()
    expect(rows(page)).to_contain_text(["Acknowledged", "Open"])
    assert store.get(incident.id).status == "acknowledged"


def test_filters_narrow_the_list_and_survive_a_reload(page, service, store):
    flood = {"attack_type": "syn_flood", "source": None, "sources": 50_000}
    incidents = [make_incident(), make_incident(source="2001:db8::7"), make_incident(**flood)]
    store.record(incidents, "sensor", "filtered")
    page.goto(f"{service.url}/#/incidents?sensor=filtered")
    expect(rows(page)).to_have_count(3)

    page.get_by_label("Attack type").select_option(label="SYN flood")
    page.reload()
    expect(rows(page)).to_have_text([re.compile("50,000 sources")])
    page.get_by_label("Attack type").select_option(label="Any type")
    expect(rows(page)).to_have_count(3)

    for address, shown in [
        ("2001:DB8:0::7", rows(page).filter(has_text="2001:db8::7")),
        ("192.0.2.", page.get_by_role("alert").filter(has_text="not a valid")),
        ("192.0.2.250", page.get_by_text("No incident matches")),
    ]:
        page.get_by_label("Address").fill(address)
        page.keyboard.press("Enter")
        expect(shown).to_be_visible()
        expect(page.get_by_label("Address")).to_be_focused()


def test_pages_go_back_and_forth(page, service, store):
    store.record([make_incident(evidence=f"case {n}.") for n in range(60)], "sensor", "paged")
    page.goto(f"{service.url}/#/incidents?sensor=paged")
    for button, first in [("Older", 34), ("Older", 9), ("Newer", 34), ("Newer", 59)]:
        press(page, button)
        expect(rows(page).first).to_contain_text(f"case {first}.")
    expect(page.get_by_role("button", name="Newer")).to_be_disabled()


def test_a_bar_of_the_timeline_opens_its_incidents(page, service, store):
    earlier = make_incident(attack_type="udp_flood", **at(time.time() - 7200))
    store.record([earlier, make_incident()], "sensor", "timed")
    page.goto(f"{service.url}/#/incidents?sensor=timed")
    page.get_by_role("button", name="UDP flood 1").click()
    expect(rows(page)).to_have_text([re.compile("UDP flood")])
    page.get_by_role("link", name=earlier.evidence).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("UDP flood")


def test_an_incident_shows_its_evidence_and_works_by_keyboard(page, service, store):
    [incident] = store.record([make_incident()], "sensor", "keyed")
    page.goto(f"{service.url}/#/incidents?sensor=keyed")
    page.get_by_role("link", name="Port scan").press("Enter")

    expect(page.get_by_label("Evidence")).to_contain_text(incident.evidence)
    expect(rows(page).filter(has_text="Distinct ports").locator(".number")).to_have_text(
        ["1,000", "1"]
    )
    expect(page.get_by_role("listitem")).to_contain_text(["SYN floodPassed", "Port scanFired1.40"])
    expect(rows(page).last).to_contain_text("192.0.2.7:40000")

    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Reopen")).to_be_focused()
    assert store.get(incident.id).status == "acknowledged"


def test_muting_and_unmuting(page, service, store):
    [incident] = store.record([make_incident(source="203.0.113.9")], "sensor", "muted")
    page.goto(f"{service.url}/#/incidents?id={incident.id}")
    press(page, "Mute…")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Source").fill("the scanner")
    press(dialog, "Mute")
    expect(dialog.get_by_role("alert")).to_contain_text("source")
    dialog.get_by_label("Source").fill(" 203.0.113.8/30 ")
    press(dialog, "Mute")

    page.get_by_role("link", name="Show mutes").click()
    assert store.get(incident.id).status == "muted"
    press(rows(page).filter(has_text="203.0.113.8/30"), "Unmute")
    expect(page.get_by_text("Nothing is muted")).to_be_visible()
    assert store.get(incident.id).status == "open"


def test_blocking_warns_of_a_source_that_may_be_forged(page, service, store):
    proven = make_incident(source="203.0.113.21", proven_sources=("203.0.113.21",))
    unproven = make_incident(source="203.0.113.22")
    store.record([proven, unproven], "upload", "blocked")
    for incident, warnings in [(proven, 0), (unproven, 1)]:
        page.goto(f"{service.url}/#/incidents?id={incident.id}")
        expect(page.get_by_label("Evidence")).to_contain_text(incident.source)
        press(page, "Block…")
        expect(page.get_by_text("If it is forged")).to_have_count(warnings)
        press(page.get_by_role("dialog"), "Block")
        expect(page.get_by_role("dialog")).to_be_hidden()

    page.get_by_role("link", name="Mutes & blocks").click()
    press(rows(page).filter(has_text=unproven.source), "Unblock")
    expect(page.get_by_text("Unblocked.")).to_be_visible()
    assert [block["address"] for block in service.get("/v1/blocks")["blocks"]] == [proven.source]


def test_an_old_capture_comes_on_top_with_its_own_date(page, service, store):
    store.record([make_incident(raised_at=time.time() - 60)], "sensor", "dated")
    store.record([make_incident(**at(1499169600))], "upload", "dated")
    page.goto(f"{service.url}/#/incidents?sensor=dated")
    expect(rows(page).first).to_contain_text("Uploaded capture of 2017-07-04")
    page.get_by_label("Origin").select_option("upload")
    expect(page.get_by_role("link", name="2017-07-04 12:00:00")).to_be_visible()


def test_a_capture_is_checked(page, service):
    page.goto(f"{service.url}/#/capture")
    page.locator("input[type=file]").set_input_files(CAPTURE)
    expect(rows(page).first).to_be_visible()
    stored = {incident["evidence"] for incident in service.incidents(origin="upload")}
    assert set(rows(page).locator("td:first-child small").all_inner_texts()) <= stored
    expect(rows(page).filter(has_text="Port scan").first).to_be_visible()


FILE_OF_ZEROS = """size => {
    const files = new DataTransfer();
    files.items.add(new File([new Uint8Array(size)], "notes.txt"));
    return files;
}"""


def test_a_dropped_file_that_cannot_be_used_gets_the_reason(page, tmp_path):
    with serving(tmp_path, "--set", "max_capture_bytes=1024") as service:
        page.goto(service.url)
        expect(page.get_by_text("No incidents yet")).to_be_visible()
        for size, reason in [(100, "is not a capture"), (1025, "over the limit of 1 KiB")]:
            files = page.evaluate_handle(FILE_OF_ZEROS, size)
            page.dispatch_event("main", "drop", {"dataTransfer": files})
            expect(page.get_by_text("was not checked")).to_contain_text(reason)
