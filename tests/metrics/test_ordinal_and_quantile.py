import numpy as np
import pytest
from sklearn import metrics as sk

from tenfold.errors import InputError
from tests.metrics.made_up import REGRESSION, ask, predictions

GRADES = ["low", "medium", "high", "severe"]
KAPPA = {"metrics": ["kappa_quadratic"]}


@pytest.mark.parametrize(
    ("names", "labels"), [(GRADES, GRADES), ([-1, 2, 9, 10], None), (["1.5", "2", "9.5", "10.5"],) * 2]
)
def test_quadratic_kappa_follows_the_order_of_the_classes(names, labels):
    truth, predicted, _ = predictions(4).values()
    result = ask(
        "classification", y_true=[names[i] for i in truth], y_pred=[names[i] for i in predicted], labels=labels, **KAPPA
    )
    assert result.metrics["kappa_quadratic"].value == pytest.approx(
        sk.cohen_kappa_score(truth, predicted, weights="quadratic")
    )


def test_quadratic_kappa_refuses_an_order_that_it_would_have_to_guess():
    with pytest.raises(InputError, match="`labels`"):
        ask("classification", y_true=GRADES, y_pred=GRADES, **KAPPA)
    with pytest.raises(InputError, match="not listed"):
        ask("classification", y_true=GRADES * 9, y_pred=[*GRADES * 8, "unsure", *GRADES[1:]], labels=GRADES, **KAPPA)


def test_a_quantile_adds_the_pinball_loss():
    columns = predictions(REGRESSION)
    truth, predicted = columns.values()
    expected = [sk.mean_pinball_loss(truth, each, alpha=0.9) for each in (predicted, predicted + 1)]
    assert "pinball" not in ask("regression", **columns).metrics
    assert ask("regression", **columns, quantile=0.9).metrics["pinball"].value == pytest.approx(expected[0])
    models = {"a": {"y_pred": predicted}, "b": {"y_pred": predicted + 1}}
    compared = ask("comparison", task="regression", y_true=truth, models=models, quantile=0.9, metrics=["pinball"])
    assert compared.differences[0].value == pytest.approx(-np.diff(expected)[0])
