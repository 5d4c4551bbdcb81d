import httpx
import pytest

from tests.servers import serve


@pytest.fixture(scope="session")
def guarded():
    """A server with keys and some tight limits. It has no worker, so its jobs stay queued."""
    keys = "ann:ann-old-secret,ann:ann:new-secret,bob:bob-secret,cy:cy-secret,dee:dee-secret,eve:eve-secret"
    tight = {"max_queued_jobs": 3, "max_stored_bytes": 200_000, "max_heavy_requests": 1, "max_stall_seconds": 1}
    with serve("--no-worker", api_keys=keys, operators="dee", **tight) as server:
        yield server


@pytest.fixture(scope="session")
def owners(guarded):
    def client(secret):
        headers = {"Authorization": f"Bearer {secret}", "Prefer": "respond-async"}
        return httpx.Client(base_url=guarded.url, headers=headers, timeout=30, trust_env=False)

    with client("ann-old-secret") as ann, client("bob-secret") as bob, client("cy-secret") as cy:
        yield {"ann": ann, "bob": bob, "cy": cy}
