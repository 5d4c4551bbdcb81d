"""Three answers to "trained on these rows, what do you predict for those?". No study knows which it has."""

from tenfold.fitting.predictors.catalogue import CataloguePredictor
from tenfold.fitting.predictors.estimator import EstimatorPredictor
from tenfold.fitting.predictors.predictor import Fit, Predictor, Size
from tenfold.fitting.predictors.table import TablePredictor, split_id
from tenfold.learners import Candidate
from tenfold.learners.external import OwnEstimator

__all__ = ["EstimatorPredictor", "Fit", "Predictor", "Size", "predictor_of", "split_id"]


def predictor_of(candidate: Candidate) -> type[Predictor]:
    if candidate.external is None:
        return CataloguePredictor
    return EstimatorPredictor if isinstance(candidate.external.source, OwnEstimator) else TablePredictor
