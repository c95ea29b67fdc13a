import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from elmwatch_service.store import Store
from tests.needs import need_programs
from tests.service.running import serving

NO_BACKGROUND_CONNECTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 120_000  # the first upload may wait for kernels to compile


@pytest.fixture(scope="module")
def browser():
    """For one module only, as playwright holds the thread's event loop while it runs."""
    need_programs("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=NO_BACKGROUND_CONNECTIONS
        )


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, the page breaks its policy, or it asks another host."""
    faults = []
    with browser.new_context(timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "violates" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("console")


@pytest.fixture(scope="module")
def service(folder):
    """Shared, so each test keeps to its own addresses or its own sensor's name."""
    need_programs("ip")
    with serving(folder, "--blocking", "dry-run") as running:
        yield running


@pytest.fixture(scope="module")
def store(service, folder):
    with closing(Store(folder / "incidents.db")) as store:
        yield store
