"""`Tenfold.studies`: one method for each `POST` under `/v1/studies`."""

from typing import Any, TypeVar

from tenfold.client.call import Call
from tenfold.client.methods import plain_errors, taking
from tenfold.client.results import Reportable
from tenfold.client.transport import Transport
from tenfold.studies.bias_variance.schemas import BiasVarianceRequest, BiasVarianceResult
from tenfold.studies.criteria.schemas import CriteriaRequest, CriteriaResult
from tenfold.studies.error import ErrorRequest, ErrorResult
from tenfold.studies.learning_curve import LearningCurveRequest, LearningCurveResult
from tenfold.studies.selection import SelectionRequest, SelectionResult
from tenfold.studies.shattering.schemas import ShatteringRequest, ShatteringResult
from tenfold.studies.simulation.schemas import SimulationRequest, SimulationResult

R = TypeVar("R", bound=Reportable)


class ErrorReport(Reportable, ErrorResult):
    pass


class SelectionReport(Reportable, SelectionResult):
    pass


class BiasVarianceReport(Reportable, BiasVarianceResult):
    pass


class LearningCurveReport(Reportable, LearningCurveResult):
    pass


class CriteriaReport(Reportable, CriteriaResult):
    pass


class SimulationReport(Reportable, SimulationResult):
    pass


class ShatteringReport(Reportable, ShatteringResult):
    pass


class Studies:
    """Studies of learners. Keywords are the fields of the HTTP request, and each call waits for its result."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @taking(ErrorRequest)
    def error(self, table: Any = None, /, **fields: Any) -> ErrorReport:
        """Estimate each learner's error on new rows by cross-validation, a holdout or the bootstrap, and compare them.

        `table` is a pandas, Polars or Arrow frame, a path or a sample's name, and `target` the column to predict; or
        give `X` and `y`. Each of `learners` is a type's name, a dict as HTTP takes it, your own estimator,
        `(name, estimator)`, or a dict with `estimator` and any of `name`, `features`, `grid` and `tune`. Add `groups`
        or `time` where rows are not independent.

        >>> tf.studies.error(frame, target="churn", learners=[("mine", pipeline), "hist_gradient_boosting"])
        """
        return self._run("error", ErrorReport, table, fields)

    @taking(SelectionRequest)
    def selection(self, table: Any = None, /, **fields: Any) -> SelectionReport:
        """Pick a learner by nested cross-validation, and estimate the error of that pick. Arguments are as in `error`.

        >>> grid = {"estimator": pipeline, "grid": {"model__C": [0.1, 1, 10]}}
        >>> tf.studies.selection(frame, target="churn", learners=[grid]).chosen
        """
        return self._run("selection", SelectionReport, table, fields)

    @taking(BiasVarianceRequest)
    def bias_variance(self, table: Any = None, /, **fields: Any) -> BiasVarianceReport:
        """Split each learner's error into bias, variance and noise, and advise on it. Arguments are as in `error`.

        >>> tf.studies.bias_variance(frame, target="price", learners=[pipeline, "tree"]).candidates[0].diagnosis
        """
        return self._run("bias-variance", BiasVarianceReport, table, fields)

    @taking(LearningCurveRequest)
    def learning_curve(self, table: Any = None, /, **fields: Any) -> LearningCurveReport:
        """Trace each learner's error against the size of its training set. Arguments are as in `error`.

        >>> tf.studies.learning_curve(frame, target="price", learners=[pipeline]).report("curve.html")
        """
        return self._run("learning-curve", LearningCurveReport, table, fields)

    @taking(CriteriaRequest)
    def criteria(self, table: Any = None, /, **fields: Any) -> CriteriaReport:
        """Judge one fit on all rows by AIC, BIC, Cp and their relatives. Arguments are as in `error`.

        >>> tf.studies.criteria("diabetes", target="target", learners=[{"type": "best_subset", "grid": {"k": [3, 6]}}])
        """
        return self._run("criteria", CriteriaReport, table, fields)

    @taking(SimulationRequest)
    def simulation(self, table: Any = None, /, **fields: Any) -> SimulationReport:
        """Try error estimators and criteria on many samples of a synthetic `problem`, against its known truth.

        >>> tf.studies.simulation(problem={"name": "friedman1", "n": 100}, learners=["linear", "knn"])
        """
        return self._run("simulation", SimulationReport, table, fields)

    @taking(ShatteringRequest)
    def shattering(self, table: Any = None, /, **fields: Any) -> ShatteringReport:
        """Find which labellings of a few points the catalogue's learners can fit.

        >>> tf.studies.shattering(points=[[0, 0], [1, 0], [0, 1]], learners=["logistic"])
        """
        return self._run("shattering", ShatteringReport, table, fields)

    def _run(self, name: str, kind: type[R], table: Any, fields: dict[str, Any]) -> R:
        with plain_errors():
            call = Call.of(table, fields)
            outcome = self._transport.study(name, call)
        return kind._of(outcome.result, f"studies/{name}", call, outcome.predictions)
