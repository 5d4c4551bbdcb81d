"""Past jobs, on a server that wants a key and stands under a sub-path."""

import httpx
import pytest

from tests.reports.browser import Page
from tests.servers import finish, serve

QUICK = {"target": "y", "learners": ["baseline"], "resampling": {"method": "holdout"}}
TABLE = "x,y\n" + "".join(f"{row % 7},{row * 1.5}\n" for row in range(30))


@pytest.fixture(scope="session")
def locked():
    with serve(api_keys="chrome:secret-of-chrome,firefox:secret-of-firefox", root_path="/tools") as server:
        yield server


@pytest.fixture
def signed_in(page, locked):
    """A page whose browser has been given the key as its password, and a client with the same key."""
    secret = f"secret-of-{page.driver.name}"
    page.open(f"http://anyone:{secret}@127.0.0.1:{locked.port}/tools/")
    with httpx.Client(base_url=locked.url, auth=("", secret), timeout=locked.client.timeout, trust_env=False) as client:
        yield Page(page.driver, f"{locked.url}/tools"), client


def test_past_jobs_are_told_apart_paged_deleted_and_run_again(signed_in, locked):
    page, client = signed_in
    assert locked.client.get("/").status_code == 401
    page.see("None yet", "#jobs")
    for number in range(11):
        dataset = client.post("/v1/datasets", files={"file": (f"table {number}.csv", TABLE)}).json()["id"]
        newest = finish(client, client.post("/v1/studies/error", json=QUICK | {"dataset": dataset}))
    page.open("/")
    assert page.text("#jobs li").startswith("table 10.csv, predicting y How well can it be predicted? · Done")
    page.click("Older")
    page.see("table 0.csv", "#jobs")
    page.click("Delete")
    page.click("Delete for good")
    page.see("table 10.csv", "#jobs")
    assert len(client.get("/v1/jobs").json()["items"]) == 10
    page.click("A table to learn from")
    page.choose("Or a sample", "iris")
    page.see("150 rows")
    called = page.run("return performance.getEntriesByType('resource').map(each => each.name)")
    assert called and all(address.startswith(f"{page.url}/v1/") for address in called)
    page.click("Run again")
    page.find("#finding")
    again = client.get("/v1/jobs/latest").json()
    assert again["id"] != newest["id"] and again["id"] in page.driver.current_url
    assert again["result"]["candidates"] == newest["result"]["candidates"]
