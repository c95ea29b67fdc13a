import subprocess
import sys

import pytest
from hypothesis import settings

from tests.needs import data_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    return data_folder()


@pytest.fixture(scope="session")
def run():
    """Runs the `elmwatch` command as a process and gives its status and text."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "elmwatch_cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)

    return run
