"""How close the bias-variance study comes to the truth on one table, with mlxtend on the same tables.

The truth is plain scikit-learn on fresh samples. Run `python -m benchmarks.bias_accuracy [TABLES]`.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn.datasets import make_friedman1, make_friedman3
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.harness import print_table
from tenfold.arrays import Floats, generator
from tenfold.studies import run_study

ROWS, MEASURED_ROWS, GROUP_ROWS = 500, 225, 5
TERMS = ("bias2_plus_noise", "variance")
FEW_PARAMETERS = (LinearRegression, Ridge, LinearDiscriminantAnalysis, GaussianNB)
"""One fit of these says little about their variance, so their truth takes more fits."""
Sample = tuple[Floats, Any]

MODELS: dict[str, dict[str, tuple[str, Callable[..., Any], dict[str, Any]]]] = {
    "regression": {
        "linear": ("linear", LinearRegression, {}),
        "ridge": ("ridge", Ridge, {"alpha": 20}),
        "1-NN": ("knn", KNeighborsRegressor, {"n_neighbors": 1}),
        "10-NN": ("knn", KNeighborsRegressor, {"n_neighbors": 10}),
        "tree": ("tree", DecisionTreeRegressor, {}),
        "tree of depth 3": ("tree", DecisionTreeRegressor, {"max_depth": 3}),
    },
    "classification": {
        "LDA": ("lda", LinearDiscriminantAnalysis, {}),
        "naive Bayes": ("naive_bayes", GaussianNB, {}),
        "1-NN": ("knn", KNeighborsClassifier, {"n_neighbors": 1}),
        "10-NN": ("knn", KNeighborsClassifier, {"n_neighbors": 10}),
        "tree": ("tree", DecisionTreeClassifier, {}),
        "tree of depth 3": ("tree", DecisionTreeClassifier, {"max_depth": 3}),
    },
}


def friedman(make: Callable[..., Sample], noise: float, rows: int, rng: np.random.Generator) -> Sample:
    return make(rows, noise=noise, random_state=int(rng.integers(2**32)))


def skewed(rows: int, rng: np.random.Generator) -> Sample:
    X = rng.normal(size=(rows, 6))
    return X, X[:, :3] @ [1.5, 1, 0.5] + rng.exponential(size=rows) * (0.5 + np.abs(X[:, 0]))


def classes(rows: int, rng: np.random.Generator) -> Sample:
    y = (rng.random(rows) < 0.3).astype(int)
    return rng.normal(size=(rows, 5)) + y[:, None] * [1.4, 0.8, 0.5, 0, 0], y


def grouped(rows: int, rng: np.random.Generator) -> Sample:
    """The rows of a group have similar inputs and share part of their noise."""
    shared = np.repeat(rng.normal(size=(rows // GROUP_ROWS, 5)), GROUP_ROWS, axis=0)
    X = shared[:, :4] + 0.3 * rng.normal(size=(rows, 4))
    return X, 2 * np.sin(X[:, 0]) + X[:, 1] + shared[:, 4] + 0.5 * rng.normal(size=rows)


@dataclass(frozen=True)
class Population:
    name: str
    draw: Callable[[int, np.random.Generator], Sample]
    task: str = "regression"
    has_groups: bool = False

    def table(self, number: int) -> Sample:
        return self.draw(ROWS, generator(number, self.name))


POPULATIONS = (
    Population("Friedman 1", partial(friedman, make_friedman1, 1.0)),
    Population("Friedman 3", partial(friedman, make_friedman3, 0.1)),
    Population("Skewed noise", skewed),
    Population("Two classes", classes, "classification"),
    Population("Groups of 5", grouped, has_groups=True),
)


def truth(population: Population, learner: str, rows: int) -> Floats:
    """Both terms. With two classes, 0-1 loss is the squared loss of the labels."""
    (_, model, params), rng = MODELS[population.task][learner], generator(rows, population.name)
    terms = []
    for _ in range(200 if model in FEW_PARAMETERS else 40):
        X, y = population.draw(1_000, rng)
        predicted = np.array([model(**params).fit(*population.draw(rows, rng)).predict(X) for _ in range(12)])
        variance = predicted.var(axis=0, ddof=1).mean()
        terms.append([np.mean((predicted - y) ** 2) - variance, variance])
    return np.mean(terms, axis=0)


def with_mlxtend(population: Population, learner: str, table: int) -> Floats:
    """It trains on bootstrap samples of 450 rows, tests on the other 50, and is compared with the truth at 500."""
    (_, model, params), (X, y) = MODELS[population.task][learner], population.table(table)
    split = X[:450], y[:450], X[450:], y[450:]
    return np.array(bias_variance_decomp(model(**params), *split, loss="mse", num_rounds=50, random_seed=table)[1:])


def with_tenfold(population: Population, table: int) -> list[Any]:
    X, y = population.table(table)
    learners = [
        {"name": name, "type": kind, "params": params} for name, (kind, _, params) in MODELS[population.task].items()
    ]
    body = {"X": X, "y": y, "task": population.task, "learners": learners, "seed": table, "try_remedies": False}
    if population.has_groups:
        body["groups"] = np.arange(ROWS) // GROUP_ROWS
    return run_study("bias-variance", body).result.candidates


def accuracy(results: list[Any], true: Floats) -> list[str]:
    """The mean's relative error and the intervals' coverage, for both terms."""
    found = np.array([[(term.value, term.lower, term.upper) for term in map(vars(one).get, TERMS)] for one in results])
    covered = ((found[..., 1] <= true) & (true <= found[..., 2])).mean(axis=0)
    return [both(found[..., 0].mean(axis=0) / true - 1, "+.1%"), both(covered, ".0%")]


def both(figures: Floats, form: str) -> str:
    return ", ".join(format(figure, form) for figure in figures)


def misnamed(named: list[str], true: Floats) -> str:
    """How often the smaller term was called dominant, where the other is twice as large."""
    return f"{named.count(TERMS[true.argmin()]) / len(named):.0%}" if true.max() >= 2 * true.min() else ""


def rows_of(population: Population, tables: int) -> list[list[str]]:
    studies, rows = [with_tenfold(population, table) for table in range(tables)], []
    for learner, results in zip(MODELS[population.task], zip(*studies, strict=True), strict=True):
        measured, full = (truth(population, learner, size) for size in (MEASURED_ROWS, ROWS))
        projected = [result.projected for result in results if result.projected.error.value is not None]
        theirs = np.array([with_mlxtend(population, learner, table) for table in range(tables)])
        rows.append(
            [
                f"{population.name}, {learner}",
                both(full, ".3g"),
                *accuracy(list(results), measured),
                *accuracy(projected, full),
                f"{1 - len(projected) / tables:.0%}",
                misnamed([result.diagnosis.dominant for result in results], measured),
                both(theirs.mean(axis=0) / full - 1, "+.0%"),
                misnamed([TERMS[index] for index in theirs.argmax(axis=1)], full),
            ]
        )
    return rows


def main(tables: int = 100) -> None:
    print(f"{tables} tables of {ROWS} rows each. Pairs of figures are bias² + noise, then variance.\n")
    header = ("Table and learner", "Truth at 500", "Off at 225", "Covered", "Off at 500", "Covered", "Withheld")
    header += ("Misnamed", "mlxtend off", "mlxtend misnamed")
    print_table(header, (row for population in POPULATIONS for row in rows_of(population, tables)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
