"""Studies through HTTP, beside scikit-learn and mlxtend in process.

    python -m benchmarks.studies_speed [--repeats N] [WORD ...]

Words keep only the rows that mention one of them. Every round has fresh data, sent as JSON. Both sides get the same
splits and seeds, and the first round checks that they agree. The peer uses every core where it can.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import httpx
import numpy as np
import orjson
from mlxtend.evaluate import bias_variance_decomp, bootstrap_point632_score
from sklearn.datasets import load_breast_cancer, make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, LeaveOneOut, PredefinedSplit, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.harness import Timing, compare, print_timings
from tests.servers import serve, study

Data = tuple[np.ndarray, np.ndarray]
MSE = "neg_mean_squared_error"
SEED = {"random_state": 0}
PENALTIES = np.logspace(-3, 3, 50).tolist()


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    target: float | None
    data: Callable[[int], Data]
    request: Callable[[Data], dict[str, Any]]
    """A JSON body, or the `files` and `data` of a form."""
    theirs: Callable[..., Any]
    kind: str = "error"
    read: Callable[[dict[str, Any]], Any] = lambda result: [
        next(iter(c["metrics"].values()))["value"] for c in result["candidates"]
    ]
    tolerance: dict[str, float] = field(default_factory=lambda: {"rtol": 1e-9})
    repeats: int = 3
    """Timed rounds: fewer where a round is long enough to be steady."""


def friedman(rows: int) -> Callable[[int], Data]:
    return lambda seed: make_friedman1(rows, noise=1, random_state=seed)


def noise(seed: int) -> Data:
    rng = np.random.default_rng(seed)
    return rng.normal(size=(50, 1000)), rng.permutation(50) % 2


def shuffled_breast_cancer(seed: int) -> Data:
    X, y = load_breast_cancer(return_X_y=True)
    order = np.random.default_rng(seed).permutation(len(y))
    return X[order], y[order]


def folds(y: np.ndarray, count: int = 10) -> np.ndarray:
    return np.arange(len(y)) % count


def sent(learner: Any, resampling: dict[str, Any] | None = None, metric: str = "mse") -> Callable[[Data], dict]:
    def request(data: Data) -> dict[str, Any]:
        splits = resampling or {"method": "predefined", "folds": folds(data[1])}
        return {"X": data[0], "y": data[1], "learners": [learner], "resampling": splits, "metrics": [metric]}

    return request


def grid_search(estimator: Any, grid: dict[str, Any], X: np.ndarray, y: np.ndarray, scoring: str = MSE) -> Any:
    search = GridSearchCV(estimator, grid, cv=PredefinedSplit(folds(y)), scoring=scoring, n_jobs=-1, refit=False)
    return np.abs(search.fit(X, y).cv_results_["mean_test_score"])


def leave_one_out() -> Iterator[Row]:
    row = partial(
        Row,
        "Leave-one-out, ridge, 2,000 × 10",
        data=friedman(2000),
        request=sent("ridge", {"method": "loo"}),
        repeats=5,
    )
    yield row(
        "cross_val_score",
        40,
        theirs=lambda X, y: -cross_val_score(Ridge(), X, y, cv=LeaveOneOut(), scoring=MSE, n_jobs=-1).mean(),
    )
    yield row("RidgeCV", None, theirs=lambda X, y: -RidgeCV([1.0]).fit(X, y).best_score_)


def grids() -> Iterator[Row]:
    sizes = list(range(1, 51))
    for steps, scaler in (([], "passthrough"), (["standardize"], StandardScaler())):
        pipeline = Pipeline([("scale", scaler), ("knn", KNeighborsRegressor())])
        yield Row(
            "k-NN, k = 1…50, 10 folds, 2,000 × 10" + ", scaled" * bool(steps),
            "GridSearchCV",
            15,
            friedman(2000),
            sent({"type": "knn", "preprocess": steps, "grid": {"n_neighbors": sizes}}),
            partial(grid_search, pipeline, {"knn__n_neighbors": sizes}),
        )
    grid = {"n_estimators": list(range(10, 101, 10))}
    yield Row(
        "Gradient boosting over 10 ensemble sizes, 10 folds, 1,000 × 10",
        "GridSearchCV",
        4,
        friedman(1000),
        sent({"type": "gradient_boosting", "params": SEED, "grid": grid}),
        partial(grid_search, GradientBoostingRegressor(**SEED), grid),
        repeats=2,
    )
    one_column = Pipeline([("pick", FunctionTransformer(np.take)), ("tree", DecisionTreeClassifier())])
    columns = {"pick__kw_args": [{"indices": [column], "axis": 1} for column in range(1000)]}
    yield Row(
        "1,000 one-feature trees, 10 folds, 50 rows",
        "GridSearchCV",
        3,
        noise,
        sent({"type": "tree", "grid": {"features": [[f"x{column}"] for column in range(1000)]}}, metric="accuracy"),
        partial(grid_search, one_column, columns, scoring="accuracy"),
        repeats=1,
    )


def nested() -> Iterator[Row]:
    def request(learner: dict[str, Any], data: Data) -> dict[str, Any]:
        # Unshuffled KFold cuts each outer training set into these same ten blocks.
        inner = {"method": "predefined", "folds": np.arange(len(data[1])) * 10 // len(data[1])}
        return sent(learner, {"method": "predefined", "folds": folds(data[1], 5)})(data) | {"inner": inner}

    def theirs(estimator: Any, grid: dict[str, Any], X: np.ndarray, y: np.ndarray) -> float:
        search = GridSearchCV(estimator, grid, cv=10, scoring=MSE, n_jobs=-1)
        return -cross_val_score(search, X, y, cv=PredefinedSplit(folds(y, 5)), scoring=MSE).mean()

    for what, target, learner, estimator in (
        ("50 ridge penalties", 20, {"type": "ridge", "grid": {"alpha": PENALTIES}}, Ridge()),
        (
            "20 tree sizes",
            8,
            {"type": "tree", "params": SEED, "grid": {"max_leaf_nodes": list(range(4, 84, 4))}},
            DecisionTreeRegressor(**SEED),
        ),
    ):
        yield Row(
            f"Nested 5 × 10 selection over {what}, 2,000 × 10",
            "cross_val_score(GridSearchCV)",
            target,
            friedman(2000),
            partial(request, learner),
            partial(theirs, estimator, learner["grid"]),
            "selection",
            lambda result: result["metrics"]["mse"]["value"],
        )


def beside_mlxtend() -> Iterator[Row]:
    """mlxtend draws its own bootstrap samples, which inflate the error, so these agree only roughly."""
    sizes, rounds = list(range(1, 26)), 50
    learners = [{"type": "knn", "grid": {"n_neighbors": sizes}}]

    def decompose(X: np.ndarray, y: np.ndarray) -> list[float]:
        rows = X[:900], y[:900], X[1800:], y[1800:]
        return [bias_variance_decomp(KNeighborsRegressor(k), *rows, "mse", 2 * rounds, 0)[0] for k in sizes]

    yield Row(
        "Bias-variance over 25 values of k, 100 training sets of 900 rows",
        "mlxtend in a loop",
        15,
        friedman(2000),
        lambda data: {
            "X": data[0],
            "y": data[1],
            "learners": learners,
            "rounds": rounds,
            "project": False,
            "try_remedies": False,
        },
        decompose,
        "bias-variance",
        lambda result: [candidate["error"]["value"] for candidate in result["candidates"]],
        {"rtol": 0.3},
        repeats=1,
    )
    yield Row(
        ".632+ of a tree on breast_cancer, 200 rounds",
        "mlxtend",
        25,
        shuffled_breast_cancer,
        sent("tree", {"method": "bootstrap", "rounds": 200, "estimator": "e632plus"}, "accuracy"),
        lambda X, y: bootstrap_point632_score(DecisionTreeClassifier(), X, y, 200, ".632+", random_seed=0).mean(),
        tolerance={"atol": 0.02},
        repeats=1,
    )


def single_models() -> Iterator[Row]:
    def theirs(estimator: Any, X: np.ndarray, y: np.ndarray) -> float:
        return -cross_validate(estimator, X, y, cv=PredefinedSplit(folds(y)), scoring=MSE, n_jobs=-1)[
            "test_score"
        ].mean()

    for what, kind, estimator, params, repeats in (
        ("random forest", "random_forest", RandomForestRegressor, SEED, 1),
        ("SVM", "svm", SVR, {}, 3),
        ("network", "mlp", MLPRegressor, SEED, 3),
    ):
        request, peer = sent({"type": kind, "params": params}), partial(theirs, estimator(**params))
        yield Row(
            f"One {what}, 10 folds, 5,000 × 10", "cross_validate", 0.95, friedman(5000), request, peer, repeats=repeats
        )


def time_row(client: httpx.Client, row: Row, repeats: int | None) -> Timing:
    def fresh(seed: int) -> tuple[Data, dict[str, Any]]:
        request = row.request(data := row.data(seed))
        if "files" in request:
            return data, request
        return data, {"content": orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)}

    return compare(
        row.work,
        lambda given: row.read(study(client, row.kind, **given[1])),
        row.peer,
        lambda given: row.theirs(*given[0]),
        target=row.target,
        agree=partial(np.testing.assert_allclose, **row.tolerance),
        data=fresh,
        repeats=repeats or row.repeats,
    )


def run(rows: list[Row], description: str, headers: dict[str, str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeats", type=int, help="timed rounds of every row")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    chosen = [row for row in rows if not arguments.words or any(word in row.work for word in arguments.words)]
    with serve() as server:
        server.client.headers.update(headers)
        print_timings(time_row(server.client, row, arguments.repeats) for row in chosen)


if __name__ == "__main__":
    ROWS = [*leave_one_out(), *grids(), *nested(), *beside_mlxtend(), *single_models()]
    run(ROWS, __doc__, {"Content-Type": "application/json"})
