"""What happens on one sample: the truth, each estimator's answer and each criterion's pick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tenfold.arrays import Floats, Ints, generator
from tenfold.fitting import Engine, FitDiagnostics
from tenfold.metrics import METRICS, Scorer
from tenfold.resampling import Resampling, Split
from tenfold.schemas import Request
from tenfold.studies.assessment import assess
from tenfold.studies.criteria.evaluation import CriteriaEvaluation, pick
from tenfold.studies.criteria.schemas import Criterion
from tenfold.synthetic import Problem

NO_PICK = -1


@dataclass(frozen=True)
class Replication:
    problem: Problem
    engine: Engine
    """Its data is any sample of the problem."""
    metrics: tuple[str, ...]
    estimators: Sequence[Resampling]
    criteria: Sequence[Criterion]
    evaluation: CriteriaEvaluation | None
    test_points: int
    settings: Request

    def run(self, sample: int, diagnostics: Sequence[FitDiagnostics]) -> dict[str, Floats | Ints]:
        """`truth` and `training` are metrics by candidates; `estimates` is estimators by metrics by 3 by candidates.

        `diagnostics` are each estimator's, and last those of the fits on the whole sample.
        """
        problem, seed = self.problem, self.settings.seed
        inputs = problem.inputs(problem.n, generator(seed, "training inputs", 0 if problem.fixed_inputs else sample))
        data = problem.observe(inputs, generator(seed, "targets", sample))
        data = replace(data, metric_options=self.engine.data.metric_options)
        engine = replace(self.engine, data=data, seed=int(generator(seed, "simulation", sample).integers(2**63)))
        truth, training = self._truth(engine, sample, diagnostics[-1])
        estimates = self._estimates(engine, diagnostics)
        return {"truth": truth, "training": training, "estimates": estimates, "picks": self._picks(engine)}

    def cost(self) -> tuple[int, float]:
        """The fits on one sample, and a guess at their seconds."""
        engine, rows = self.engine, self.problem.n
        fits, seconds = engine.fits(), 2e-3 + engine.seconds(None, rows, rows + self.test_points)
        seconds += 2e-8 * self.test_points * self.problem.width
        for method in self.estimators:
            splits = method.split(engine.data, engine.seed)
            fits += len(splits) * engine.fits()
            seconds += 3e-3 + len(splits) * engine.seconds(None, len(splits[0].train), len(splits[0].test))
        if self.evaluation is None:
            return fits, seconds
        return fits + sum(self.evaluation.fits), seconds + self.evaluation.seconds() + 2e-4 * len(engine.candidates)

    def _truth(self, engine: Engine, sample: int, diagnostics: FitDiagnostics) -> tuple[Floats, Floats]:
        data, metrics = engine.data, [METRICS[name] for name in self.metrics]
        fresh = self.problem.sample(self.test_points, generator(self.settings.seed, "test rows", sample))
        both = replace(data, X=np.vstack([data.X, fresh.X]), y=np.concatenate([data.y, fresh.y]))
        split = Split(np.arange(len(data)), np.arange(len(data), len(both)))
        scores = any(metric.needs != "predictions" for metric in metrics)
        fitted = replace(engine, data=both).predict([split], scores=scores, train=True)
        diagnostics.add(fitted.diagnostics, range(len(engine.candidates)))
        assert fitted.train is not None
        # Each is scored against its own rows alone, and a total such as the deviance is stated for the sample's size.
        fresh = replace(fresh, metric_options=data.metric_options)
        scorers = Scorer(fresh, replace(fitted.test, rows=np.arange(len(fresh)))), Scorer(data, fitted.train)
        truth, training = (np.array([scorer.pooled(metric) for metric in metrics]) for scorer in scorers)
        truth[[name == "deviance" for name in self.metrics]] *= len(data) / len(fresh)
        return truth, training

    def _estimates(self, engine: Engine, diagnostics: Sequence[FitDiagnostics]) -> Floats:
        """Each estimate's value, lower and upper bound, exactly as the error study gives them."""
        estimates = np.empty((len(self.estimators), len(self.metrics), 3, len(engine.candidates)))
        for place, method in enumerate(self.estimators):
            assessment = assess(engine, method, self.metrics, self.settings)
            diagnostics[place].add(assessment.collected.diagnostics)
            for row, name in enumerate(self.metrics):
                ends = [(each.value, each.lower, each.upper) for each in assessment.of_metric(name)]
                estimates[place, row] = np.array(ends, dtype=np.float64).T
        return estimates

    def _picks(self, engine: Engine) -> Ints:
        if self.evaluation is None:
            return np.empty(0, dtype=np.int64)
        evaluation = self.evaluation.on(engine)
        evidence = evaluation.evidence([evaluation.run(part) for part in range(len(evaluation.fits))])
        _, table = evaluation.rules.apply(evidence.named, evidence.reference_error)
        picks = (pick(evidence.named, table, name) for name in self.criteria)
        return np.array([NO_PICK if index is None else index for index in picks])
