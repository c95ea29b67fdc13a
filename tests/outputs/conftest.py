from contextlib import closing

import pytest

from elmwatch_service.store import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        yield store
