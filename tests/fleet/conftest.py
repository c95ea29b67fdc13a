import pytest

from tests.fleet.processes import Process, free_port
from tests.needs import need_programs


@pytest.fixture
def broker(tmp_path):
    """Not yet started. Its address holds a token."""
    need_programs("nats-server")
    port = free_port()
    options = ["--addr", "127.0.0.1", "--port", port, "--store_dir", tmp_path / "broker"]
    broker = Process(["nats-server", "--jetstream", "--auth", "hunter2", *options], port)
    broker.url = f"nats://hunter2@127.0.0.1:{port}"
    yield broker
    broker.kill()
