import stat

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from tenfold.server.api.access import Access
from tenfold.server.settings import Settings
from tests.server.api.samples import PREDICTIONS, PREDICTIONS_CSV, QUICK_STUDY, problem


def door(**settings):
    """The guard in front of an application that names the owner. Nothing listens, whatever the address."""

    async def name_owner(scope, receive, send):
        await PlainTextResponse(scope["owner"])(scope, receive, send)

    return TestClient(Access(name_owner, Settings(**settings)), base_url="http://localhost")


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_needs_no_key(client, host):
    assert client.get("/v1/jobs", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.example", "192.0.2.1"])
def test_a_foreign_host_is_refused(client, host):
    assert "TENFOLD_ALLOWED_HOSTS" in problem(client.get("/v1/jobs", headers={"Host": host}), 403)


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null"])
def test_other_sites_are_refused_with_or_without_keys(client, owners, origin):
    for caller in (client, owners["ann"]):
        problem(caller.post("/v1/metrics/regression", json=PREDICTIONS, headers={"Origin": origin}), 403)


def test_a_page_of_its_own_is_let_in_behind_a_proxy(owners):
    headers = {"Origin": "https://tenfold.example", "Sec-Fetch-Site": "same-origin"}
    assert owners["ann"].post("/v1/metrics/regression", json=PREDICTIONS, headers=headers).status_code == 200


@pytest.mark.parametrize("header", ["Forwarded", "Via", "X-Real-IP", "X-Forwarded-For", "X-Forwarded-Proto"])
def test_without_keys_a_proxy_is_let_in_only_on_request(header):
    assert "TENFOLD_ALLOW_ANONYMOUS" in problem(door().get("/", headers={header: "x"}), 403)
    assert door(allow_anonymous=True).get("/", headers={header: "x"}).text == "default"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"X-Forwarded-Port": "8443"}, 200),
        ({"X-Forwarded-Port": "80"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_a_host_without_its_port_matches_the_origin_unless_something_says_otherwise(headers, status):
    headers = headers | {"Host": "lab.example", "Origin": "http://lab.example:8443", "Authorization": "Bearer secret"}
    assert door(api_keys="ann:secret").post("/", headers=headers).status_code == status


def test_metrics_show_the_whole_server_only_to_operators(guarded, owners):
    link = owners["cy"].post("/v1/datasets", content=PREDICTIONS_CSV).headers["location"]
    whole, own = (guarded.client.get("/metrics", auth=("", f"{name}-secret")).text for name in ("dee", "eve"))
    assert "tenfold_requests_total" in whole and "tenfold_stored_bytes 0.0" not in whole
    assert "tenfold_requests_total" not in own and "tenfold_stored_bytes 0.0" in own
    owners["cy"].delete(link)


def test_another_address_gets_a_key_that_is_shown_and_kept(tmp_path, capsys):
    first = door(host="0.0.0.0", data_dir=tmp_path)
    secret = (tmp_path / "api-key").read_text().strip()
    assert len(secret) > 40
    assert secret in capsys.readouterr().out
    assert stat.S_IMODE((tmp_path / "api-key").stat().st_mode) == 0o600
    for client in (first, door(host="::", data_dir=tmp_path)):
        problem(client.get("/v1/jobs"), 401)
        assert client.get("/v1/jobs", headers={"Authorization": f"Bearer {secret}"}).text == "default"


def test_only_an_explicit_setting_opens_another_address(tmp_path):
    client = door(host="0.0.0.0", data_dir=tmp_path, allow_anonymous=True, allowed_hosts="tenfold, lab.example:80")
    for host in ("192.0.2.1:8000", "tenfold:8000", "lab.example"):
        assert client.get("/", headers={"Host": host}).text == "default"
    problem(client.get("/", headers={"Host": "other.example"}), 403)
    problem(door(host="0.0.0.0", allow_anonymous=True, api_keys="ann:secret").get("/"), 401)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic !", "Basic YW5uOg==", "bob-secret"])
def test_a_missing_or_wrong_key_is_asked_for(guarded, authorization):
    response = guarded.client.get("/v1/jobs", headers={"Authorization": authorization})
    problem(response, 401)
    assert response.headers["www-authenticate"].startswith("Basic")


def test_only_probes_and_documentation_are_open(guarded):
    for path in ("/healthz", "/readyz", "/docs", "/docs/files/swagger-ui.css", "/openapi.json"):
        assert guarded.client.get(path).status_code == 200
    for path in ("/", "/metrics", "/v1/catalog/learners", "/v1/datasets", "/nothing"):
        problem(guarded.client.get(path), 401)


def test_data_belongs_to_the_owner_whichever_of_their_secrets_is_used(guarded, owners):
    ann, bob = owners["ann"], owners["bob"]
    dataset = ann.post("/v1/datasets", content=PREDICTIONS_CSV).json()["id"]
    job = ann.post("/v1/studies/error", json=QUICK_STUDY, headers={"Idempotency-Key": "same"}).json()
    paths = [f"/v1/datasets/{dataset}", job["links"]["self"]]

    for path in paths:
        problem(bob.delete(path), 404)
    for path in [*paths, *job["links"].values()]:
        problem(bob.request("POST" if path.endswith(("cancel", "rerun")) else "GET", path), 404)
    problem(bob.post("/v1/metrics/regression", json={"dataset": dataset}), 404)
    problem(bob.post("/v1/studies/error", json=QUICK_STUDY | {"dataset": dataset}), 404)
    assert bob.get("/v1/datasets").json()["items"] == bob.get("/v1/jobs").json()["items"] == []
    assert bob.post("/v1/studies/error", json=QUICK_STUDY, headers={"Idempotency-Key": "same"}).json() != job

    for path in paths:
        assert guarded.client.get(path, auth=("anyone", "ann:new-secret")).status_code == 200
