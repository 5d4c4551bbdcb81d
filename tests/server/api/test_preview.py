import numpy as np

ROWS = range(60)
TABLE = {
    "row_no": [*ROWS],
    "patient_id": [row // 3 for row in ROWS],
    "store_id": [row % 4 for row in ROWS],
    "dose": np.random.default_rng(0).random(60).tolist(),
    "grade": [row % 3 for row in ROWS],
    "cured": ["yes", "no", "no", "yes", "no"] * 12,
}


def preview(client, **fields):
    answer = client.post("/v1/datasets/preview", json={"dataset": TABLE} | fields).raise_for_status().json()
    return answer, {column["name"]: column["role"] for column in answer["columns"]}


def test_the_preview_says_what_the_study_then_does(client):
    answer, roles = preview(client, target="cured")
    body = {"dataset": TABLE, "target": "cured", "learners": ["baseline"]}
    data = client.post("/v1/studies/error", json=body, headers={"Prefer": "wait=60"}).json()["result"]["data"]
    assert list(roles.values()) == ["ignored", "group", "feature", "feature", "feature", "target"]
    assert [name for name, role in roles.items() if role == "feature"] == data["features"]
    assert [answer[key] for key in ("task", "classes", "positive")] == [data["task"], data["classes"], "yes"]
    assert answer["columns"][0]["reason"] == data["ignored"][0]["reason"]
    assert (answer["columns"][2]["type"], answer["refusals"]) == ("category", [])


def test_the_columns_are_read_without_a_target_or_despite_a_refusal(client):
    answer, roles = preview(client)
    assert (answer["task"], roles["cured"], roles["patient_id"]) == (None, "feature", "group")
    answer, roles = preview(client, target="grade", time="row_no", series="patient_id")
    assert [refusal["pointer"] for refusal in answer["refusals"]] == ["/task"]
    assert list(roles.values()) == ["time", "series", "feature", "feature", "target", "feature"]


def test_a_file_is_previewed_and_a_request_without_a_table_is_refused(client):
    answer = client.post("/v1/datasets/preview", files={"file": "a,b\n1,x\n2,y\n"}, data={"target": "b"}).json()
    assert answer["classes"] == ["x", "y"]
    assert client.post("/v1/datasets/preview", json={}).status_code == 422
