from contextlib import ExitStack, closing

import pytest

from tenfold.server.settings import Settings
from tenfold.server.store import Store
from tests.services import postgres_database


@pytest.fixture(params=["sqlite", "postgresql"])
def open_store(request, tmp_path):
    """Opens stores, with any settings, on one empty database."""
    with ExitStack() as stack:
        url = stack.enter_context(postgres_database()) if request.param == "postgresql" else None
        yield lambda **options: stack.enter_context(
            closing(Store(Settings(data_dir=tmp_path, database_url=url, **options)))
        )


@pytest.fixture
def store(open_store):
    return open_store()
