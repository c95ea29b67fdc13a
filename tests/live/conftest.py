import pytest

from lab.network import V4
from lab.stage import PROGRAMS, set_stage
from tests.console.conftest import browser  # noqa: F401
from tests.needs import need_programs, need_root


@pytest.fixture
def stage():
    """A lab whose settings are in no training set."""
    need_root()
    need_programs(*PROGRAMS)
    with set_stage("tests", seconds=600, round_trip=0) as stage:
        stage.at = V4
        yield stage
