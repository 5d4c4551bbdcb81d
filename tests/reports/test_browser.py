"""A job's page and the OpenAPI page."""

import pytest

from tests.server.api.samples import AT_ONCE, QUICK_STUDY
from tests.servers import ROOT

ENDLESS = {
    "dataset": "diabetes",
    "target": "target",
    "learners": [{"type": "gradient_boosting", "grid": {"random_state": list(range(20))}}],
    "resampling": {"method": "kfold", "k": 10, "repeats": 100},
}
"""Short fits, and too many of them for any machine to finish before the page has opened."""


@pytest.fixture
def running(page, client):
    """The study keeps every core busy, so it starts only once the browser is warm."""
    page.open("/")
    links = client.post("/v1/studies/error", json=ENDLESS, headers=AT_ONCE).json()["links"]
    yield links
    client.delete(links["self"])


def test_a_running_job_shows_its_progress_in_six_tabs_and_can_be_cancelled(page, client, running):
    for _ in range(6):
        page.driver.switch_to.new_window("tab")
        page.open(running["report"])
        page.see("models fitted. About")
    assert 0 < page.find("progress").get_property("position") < 1
    assert client.get(f"{running['self']}/charts/errors.svg").status_code == 409
    page.click("Cancel")
    page.see("was cancelled", "#finding")


def test_the_link_of_a_deleted_job_leads_home(page, client):
    links = client.post("/v1/studies/error", json=QUICK_STUDY, headers=AT_ONCE).json()["links"]
    client.delete(links["self"])
    page.open(links["report"])
    assert page.text("h1") == "Not found"
    page.click("Go to the home page")
    page.see("How good is your model", "h1")


def test_the_examples_run_in_swagger_ui(page):
    def execute(shown):
        page.click("Execute")
        page.see(shown, ".live-responses-table")
        assert page.text(".live-responses-table tbody .response-col_status") == "200"

    page.resize(1000)
    page.open("/docs")
    page.find('.opblock-summary-control:has([data-path="/v1/metrics/regression"])').click()
    page.choose("Request content type", "multipart/form-data")
    page.upload(ROOT / "examples/solubility_test.csv")
    execute('"n": 316')
    page.choose("Request content type", "application/json")
    execute('"n": 12')
    page.choose("Media Type", "text/html")
    execute("<!doctype html>")
