"""Requests and checks that the HTTP tests share."""

QUICK_STUDY = {"dataset": "diabetes", "target": "target", "learners": ["linear"]}
ENDLESS_STUDY = QUICK_STUDY | {
    "learners": ["random_forest"],
    "resampling": {"method": "kfold", "k": 10, "repeats": 100},
}
AT_ONCE = {"Prefer": "respond-async"}
PREDICTIONS_CSV = b"y_true,y_pred\n1,1.5\n2,2\n3,2\n4,4.5\n"
PREDICTIONS = {"y_true": [1, 2, 3, 4], "y_pred": [1.5, 2, 2, 4.5]}
PREDICTIONS_MSE = 0.375


def problem(response, status):
    """The message of a well-formed problem with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["type"].startswith("urn:tenfold:problem:")
    assert all(set(cause) - {"remedies"} == {"pointer", "detail"} for cause in body["errors"])
    return body["detail"]
