import subprocess
from contextlib import closing

import pytest

from elmwatch_service.store import Store
from tests.blocking.network import Host
from tests.needs import need_programs, need_root
from tests.service.examples import save_udp_model
from tests.service.running import serving


@pytest.fixture(scope="session")
def udp_model(tmp_path_factory):
    return save_udp_model(tmp_path_factory.mktemp("model") / "udp.elm")


@pytest.fixture(scope="session")
def service_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("service")


@pytest.fixture(scope="session")
def service(service_folder, udp_model):
    """Shared, so each test keeps to its own addresses or its own sensor's name."""
    limits = ["max_capture_bytes=3000000", "max_table_bytes=3000000", "max_rows=15000"]
    flags = [word for limit in limits for word in ("--set", limit)]
    with serving(service_folder, "--model", udp_model, "--blocking", "dry-run", *flags) as running:
        yield running


@pytest.fixture
def store_of_service(service, service_folder):
    with closing(Store(service_folder / "incidents.db")) as store:
        yield store


@pytest.fixture
def host():
    """A network namespace with nothing but loopback."""
    need_root()
    need_programs("ip")
    with closing(Host()) as host:
        yield host


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 4 MB, which a test may fill or make read-only."""
    need_root()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path], check=True)
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)
