"""The studies that people run every day, through HTTP, beside scikit-learn's best tool for each on all cores.

    python -m benchmarks.everyday_speed [--repeats N] [WORD ...]

Words keep only the rows that mention one of them. Every round has fresh data, sent as Parquet inside the timed request.
The first round checks that the answers agree.
"""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import orjson
import polars as pl
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score, cross_validate
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.studies_speed import MSE, SEED, Data, Row, folds, friedman, grid_search, run

FOLDS = {"method": "predefined", "folds": "fold"}


def classes(rows: int, columns: int) -> Callable[[int], Data]:
    return lambda seed: make_classification(rows, columns, n_informative=columns // 2, flip_y=0.1, random_state=seed)


def asking(learner: Any, metric: str, resampling: dict[str, Any] | None = FOLDS, k: int = 10) -> Callable[[Data], dict]:
    """A request whose table has a column `fold` where it resamples by one; fold 0 is a holdout's test set."""

    def request(data: Data) -> dict[str, Any]:
        fold = folds(data[1], k)
        table = pl.DataFrame(data[0]).with_columns(y=data[1])
        if resampling:
            table = table.with_columns(fold=fold if resampling is FOLDS else fold == 0)
        table.write_parquet(file := io.BytesIO(), compression="uncompressed")
        spec = {"target": "y", "learners": [learner], "metrics": [metric], "resampling": resampling}
        return {"files": {"file": file.getvalue()}, "data": {"spec": orjson.dumps(spec).decode()}}

    return request


def paths() -> Iterator[Row]:
    alphas, strengths = np.logspace(1.5, -1.5, 50).tolist(), np.logspace(-4, 4, 20).tolist()

    def lasso(X: np.ndarray, y: np.ndarray) -> Any:
        return LassoCV(alphas=alphas, cv=PredefinedSplit(folds(y)), n_jobs=-1).fit(X, y).mse_path_.mean(axis=1)

    def logistic(X: np.ndarray, y: np.ndarray) -> Any:
        settings = {"scoring": "neg_log_loss", "l1_ratios": [0], "use_legacy_attributes": False, "n_jobs": -1}
        search = LogisticRegressionCV(Cs=strengths, cv=PredefinedSplit(folds(y)), **settings)
        return -search.fit(X, y).scores_.mean(axis=0).ravel()

    yield Row(
        "50 lasso penalties, 10 folds, 20,000 × 200",
        "LassoCV",
        1.5,
        lambda seed: make_regression(20_000, 200, n_informative=30, noise=50, random_state=seed),
        asking({"type": "lasso", "grid": {"alpha": alphas}}, "mse"),
        lasso,
        tolerance={"rtol": 1e-3},
    )
    yield Row(
        "20 values of C, 10 folds, 15,000 × 40",
        "LogisticRegressionCV",
        1,
        classes(15_000, 40),
        asking({"type": "logistic", "grid": {"C": strengths}}, "log_loss"),
        logistic,
        tolerance={"rtol": 1e-3},
    )


def grids() -> Iterator[Row]:
    for work, target, kind, estimator, grid, data, within in (
        ("15 tree depths", 5, "tree", DecisionTreeClassifier(), {"max_depth": [*range(1, 16)]}, (6000, 16), 0.015),
        ("SVM, 4 × 3 grid", 2, "svm", SVC(), {"C": [0.1, 1, 10, 100], "gamma": [0.003, 0.01, 0.1]}, (2000, 24), 0.002),
    ):
        yield Row(
            f"{work}, 10 folds, {data[0]:,} × {data[1]}",
            "GridSearchCV",
            target,
            classes(*data),
            asking({"type": kind, "grid": grid}, "accuracy"),
            partial(grid_search, estimator, grid, scoring="accuracy"),
            tolerance={"atol": within},
            repeats=1,
        )


def selection() -> Iterator[Row]:
    grid = {"learning_rate": [0.05, 0.2], "max_leaf_nodes": [7, 15, 31]}

    def nested(X: np.ndarray, y: np.ndarray) -> float:
        search = GridSearchCV(HistGradientBoostingRegressor(), grid, scoring=MSE, n_jobs=-1)
        honest = -cross_val_score(search, X, y, scoring=MSE).mean()
        search.fit(X, y)
        return honest

    yield Row(
        "Selection over six boosters, each side's defaults, 5,000 × 10",
        "cross_val_score(GridSearchCV) and the final search",
        2,
        friedman(5000),
        asking({"type": "hist_gradient_boosting", "grid": grid}, "mse", None),
        nested,
        kind="selection",
        read=lambda result: result["metrics"]["mse"]["value"],
        tolerance={"rtol": 0.05},
        repeats=1,
    )


def single_models() -> Iterator[Row]:
    def holdout(estimator: Any, X: np.ndarray, y: np.ndarray) -> float:
        test = folds(y, 4) == 0
        return mean_squared_error(y[test], estimator.fit(X[~test], y[~test]).predict(X[test]))

    yield Row(
        "Histogram boosting, each side's defaults, 60,000 × 10",
        "cross_validate",
        0.9,
        friedman(60_000),
        asking("hist_gradient_boosting", "mse", None),
        lambda X, y: (
            -cross_validate(HistGradientBoostingRegressor(), X, y, scoring=MSE, n_jobs=-1)["test_score"].mean()
        ),
        tolerance={"rtol": 0.02},
        repeats=2,
    )
    for what, kind, estimator, rows in (
        ("forest", "random_forest", RandomForestRegressor(**SEED, n_jobs=-1), 8000),
        ("booster", "hist_gradient_boosting", HistGradientBoostingRegressor(**SEED), 300_000),
    ):
        yield Row(
            f"One holdout of a {what}, {rows:,} × 10",
            "The fit on all cores",
            0.9,
            friedman(rows),
            asking({"type": kind, "params": SEED}, "mse", {"method": "holdout", "test": "fold"}, 4),
            partial(holdout, estimator),
            repeats=2,
        )


if __name__ == "__main__":
    run([*paths(), *grids(), *selection(), *single_models()], __doc__)
