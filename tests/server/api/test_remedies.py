import json

import pytest

CODED = "y_true,y_pred\n" + "cat,LABEL_0\ndog,LABEL_1\n" * 6


@pytest.mark.parametrize(
    ("endpoint", "table", "remedies"),
    [
        ("regression", 'y_true,y_pred\n"1,234",2\n3,4\n', {"decimal": [".", ","]}),
        ("regression", "y_true,y_pred\n1,2\nunknown,4\n3,4\n", {"na_values": ["unknown"]}),
        ("regression", "y_true,y_pred\n1,2\n,4\n3,4\n", {"missing": ["drop"]}),
        ("classification", "y_true,y_pred\nCat,cat\ncat,dog\ndog,dog\n", {"similar_labels": ["merge", "keep"]}),
        (
            "classification",
            CODED,
            {"label_map": ["LABEL_0", "LABEL_1"], "labels": ["LABEL_0", "LABEL_1", "cat", "dog"]},
        ),
    ],
)
def test_a_refusal_names_the_fields_that_settle_it(client, endpoint, table, remedies):
    def send(**spec):
        return client.post(f"/v1/metrics/{endpoint}", files={"file": table}, data={"spec": json.dumps(spec)})

    assert send().json()["errors"][0]["remedies"] == remedies
    field, values = list(remedies.items())[-1]
    settled = {"missing": "drop", field: values if field in ("na_values", "labels") else values[0]}
    assert send(**settled).status_code == 200
