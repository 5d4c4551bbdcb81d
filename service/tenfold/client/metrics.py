"""`Tenfold.metrics`: one method for each `POST` under `/v1/metrics`."""

from typing import Any, TypeVar

from tenfold.client.call import Call
from tenfold.client.methods import plain_errors, taking
from tenfold.client.results import Reportable
from tenfold.client.transport import Transport
from tenfold.evaluation.bias_variance import DecompositionRequest, DecompositionResult
from tenfold.evaluation.classification import ClassificationRequest, ClassificationResult
from tenfold.evaluation.comparison import ComparisonRequest, ComparisonResult
from tenfold.evaluation.regression import RegressionRequest, RegressionResult
from tenfold.evaluation.scores import ScoresRequest, ScoresResult

R = TypeVar("R", bound=Reportable)


class ClassificationReport(Reportable, ClassificationResult):
    pass


class RegressionReport(Reportable, RegressionResult):
    pass


class ComparisonReport(Reportable, ComparisonResult):
    pass


class ScoresReport(Reportable, ScoresResult):
    pass


class DecompositionReport(Reportable, DecompositionResult):
    pass


class Metrics:
    """Figures of predictions that you already have. Keywords are the fields of the HTTP request."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @taking(ClassificationRequest)
    def classification(self, table: Any = None, /, **fields: Any) -> ClassificationReport:
        """Score predicted classes or probabilities: metrics with intervals, the confusion matrix and curves.

        Give `y_true` and `y_score` or `y_pred`, as arrays or as columns of `table`: a frame or a path. Add `groups`
        where rows are not independent, and `positive` where the labels do not show which class is.

        >>> tf.metrics.classification(y_true=y, y_score=model.predict_proba(X)[:, 1]).metrics["roc_auc"]
        """
        return self._run("classification", ClassificationReport, table, fields)

    @taking(RegressionRequest)
    def regression(self, table: Any = None, /, **fields: Any) -> RegressionReport:
        """Score predicted numbers: errors and correlations, with intervals.

        Give `y_true` and `y_pred`, as arrays or as columns of `table`: a frame or a path.

        >>> tf.metrics.regression(frame, y_true="price", y_pred="forecast").metrics["rmse"]
        """
        return self._run("regression", RegressionReport, table, fields)

    @taking(ComparisonRequest)
    def comparison(self, table: Any = None, /, **fields: Any) -> ComparisonReport:
        """Compare models on the same rows, with paired tests.

        `models` maps each name to its `y_pred` or `y_score`, as arrays or as columns of `table`.

        >>> tf.metrics.comparison(y_true=y, models={"live": {"y_score": p}, "new": {"y_score": q}}).differences
        """
        return self._run("comparison", ComparisonReport, table, fields)

    @taking(ScoresRequest)
    def scores(self, table: Any = None, /, **fields: Any) -> ScoresReport:
        """Compare any per-item scores, such as a judge's marks or your own loss, with paired tests.

        `models` maps each name to an array or a column of `table`, or to a list of them, one for each run.

        >>> tf.metrics.scores(frame, models={"old": "old_mark", "new": "new_mark"}, groups="document").differences
        """
        return self._run("scores", ScoresReport, table, fields)

    @taking(DecompositionRequest)
    def bias_variance(self, table: Any = None, /, **fields: Any) -> DecompositionReport:
        """Split the error of models that you trained on independent samples into bias and variance.

        `predictions` has one row for each model, and `y_true` one value for each predicted row.

        >>> tf.metrics.bias_variance(y_true=y, predictions=[model.predict(X) for model in models]).variance
        """
        return self._run("bias-variance", DecompositionReport, table, fields)

    def _run(self, name: str, kind: type[R], table: Any, fields: dict[str, Any]) -> R:
        with plain_errors():
            call = Call.of(table, fields)
            return kind._of(self._transport.score(name, call), f"metrics/{name}", call)
