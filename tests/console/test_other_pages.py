import os
import re
import time

import pytest
from playwright.sync_api import expect

from elmwatch.incidents.attacks import describe_attack
from tests.service.examples import make_incident
from tests.service.running import serving

TOKEN = "a-token-made-for-this-test"
SECTIONS = ["incidents", "traffic", "responses", "sensors", "models", "capture"]


def test_signing_in_and_out_and_losing_the_service(page, tmp_path):
    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    environment = os.environ | {"ELMWATCH_TOKEN": TOKEN}
    with serving(tmp_path, env=environment) as service:
        page.goto(service.url)
        sign_in("a-wrong-token")
        expect(page.get_by_text("does not accept that token")).to_be_visible()
        sign_in(f" {TOKEN} ")
        expect(page.get_by_text("No incidents yet")).to_be_visible()
        page.reload()
        page.get_by_role("button", name="Sign out").click()
        sign_in(TOKEN)
        expect(page.locator("#connection")).to_have_text("Live")

    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    with serving(tmp_path, "--port", service.client.base_url.port, env=environment):
        expect(page.locator("#connection")).to_have_text("Live")
        expect(page.get_by_text("does not answer")).to_be_hidden()


def test_the_demo_has_incidents_and_traffic(page, tmp_path):
    with serving(tmp_path, "--demo") as service:
        page.goto(service.url)
        expect(page.locator("tbody tr")).to_have_count(len(service.incidents(limit=25)))
        page.get_by_role("link", name="Traffic", exact=True).click()
        expect(page.get_by_role("img", name="Packets offered")).to_be_visible()
        offered = service.get("/v1/status")["sensor"]["counts"]["offered"]
        expect(page.locator(".facts")).to_contain_text(f"Offered{offered:,}")


def test_silent_sensors_come_first_and_can_be_forgotten(page, service, store):
    health = {"ready": True, "interface": "eth1", "counts": {"offered": 12_345, "dropped": 0}}
    store.save_sensor("annex", time.time() + 3600, health)
    store.save_sensor("branch", time.time() - 3600, {})
    page.goto(service.url)
    page.get_by_text("1 sensor is silent").get_by_role("link").click()
    rows = page.locator("tbody tr")
    expect(rows).to_have_text([re.compile("branchSilent"), re.compile("annexReporting.*12,345")])
    page.get_by_role("button", name="Forget").click()
    expect(rows).to_have_text([re.compile("annex")])


def test_every_model_shows_its_nodes_in_order(page, service):
    page.goto(f"{service.url}/#/models")
    for model in service.get("/v1/models")["models"]:
        page.get_by_role("link", name=re.compile(f"^{model['name']}( in use)?$")).click()
        titles = [describe_attack(node["attack_type"]).title for node in model["nodes"]]
        expect(page.locator("li strong")).to_have_text(titles)


@pytest.mark.parametrize(
    ("address", "message"),
    [("nowhere", "No such page"), ("incidents?id=gone", "No such incident")],
)
def test_an_address_that_leads_nowhere_says_so(page, service, address, message):
    page.goto(f"{service.url}/#/{address}")
    expect(page.get_by_role("heading", name=message)).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, service, store):
    longest = "2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff"
    incident = make_incident(source=longest, target=longest, target_port=8443)
    store.record([incident], "fleet", "a-sensor-with-a-rather-long-name.example.org")
    page.set_viewport_size({"width": 360, "height": 740})
    for section in [*SECTIONS, f"incidents?id={incident.id}"]:
        page.goto("about:blank")
        page.goto(f"{service.url}/#/{section}")
        expect(page.locator("#connection")).to_have_text("Live")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, section


def test_the_theme_follows_the_system_until_it_is_switched(page, service):
    def is_dark():
        colour = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    page.goto(service.url)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Switch theme").click()
    page.reload()
    assert not is_dark()
