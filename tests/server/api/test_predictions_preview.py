import pytest

P, Q = [0.2, 0.7, 0.4, 0.9], [0.8, 0.3, 0.6, 0.1]
BITS, PETS, PRICES = [0, 1, 0, 1], ["cat", "dog", "cat", "dog"], [10.5, 12.0, 31.25, 8.0]


@pytest.mark.parametrize(
    ("table", "truth", "models"),
    [
        ({"id": [1, 2, 3, 4], "churn": BITS, "score": P}, "churn", [(None, "score")]),
        ({"outcome": BITS, "xgb": P, "glm": P}, "outcome", [(None, "xgb"), (None, "glm")]),
        (
            {"y_true": BITS, "pred_old": BITS, "prob_old": P, "predNew": BITS, "probNew": Q, "label": PETS},
            "y_true",
            [("pred_old", "prob_old"), ("predNew", "probNew")],
        ),
        (
            {"truth": PETS, ".pred_class": PETS, ".pred_dog": P, ".pred_cat": Q},
            "truth",
            [(".pred_class", {"cat": ".pred_cat", "dog": ".pred_dog"})],
        ),
        ({"y": BITS, "model_0": P, "model_1": P}, "y", [(None, "model_0"), (None, "model_1")]),
        ({"y": BITS, "age": PRICES, "Risk (new)": P, "brisket": Q}, "y", [(None, "Risk (new)")]),
        ({"price": PRICES, "forecast": PRICES}, "price", [("forecast", None)]),
        ({"age": PRICES, "churn": BITS, "prediction": BITS}, None, []),
        ({"credit_score": PRICES, "model_year": BITS, "predator": PETS, "share": P, "target": BITS}, "target", []),
    ],
)
def test_columns_are_suggested_by_their_names_and_values(client, table, truth, models):
    answer = client.post("/v1/datasets/preview/predictions", json={"dataset": table}).json()
    assert answer["y_true"] == truth
    assert [(each.get("y_pred"), each.get("y_score")) for each in answer["models"]] == models
    assert bool(answer["prediction_columns"]) == (truth != "target")


def test_an_unclear_task_is_a_refusal_beside_the_columns(client):
    request = {"dataset": {"stars": [1, 2, 3] * 3, "pred": [1, 2, 2] * 3}}
    answer = client.post("/v1/datasets/preview/predictions", json=request).json()
    assert (answer["task"], [each["pointer"] for each in answer["refusals"]]) == (None, ["/task"])
    answer = client.post("/v1/datasets/preview/predictions", json=request | {"task": "classification"}).json()
    assert (answer["classes"], answer["refusals"]) == ([1, 2, 3], [])
