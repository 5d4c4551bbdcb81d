"""Tags that only one study asks for. A caller's own model has none of them."""

from tenfold.learners.kinds.discriminants import LdaLearner
from tenfold.learners.kinds.least_squares import BestSubsetLearner, LassoLearner, LeastSquaresLearner, RidgeLearner
from tenfold.learners.kinds.logistic import LogisticLearner
from tenfold.learners.kinds.neighbors import KnnLearner
from tenfold.learners.kinds.simple import SineLearner
from tenfold.learners.kinds.svm import SvmLearner
from tenfold.learners.learner import Learner
from tenfold.learners.steps import PcaStep, SelectKBestStep, Step


def searches_columns(learner: Learner) -> bool:
    """Whether its closed-form df leaves out the cost of choosing its columns."""
    return isinstance(learner, BestSubsetLearner)


def smooths_indicators(learner: Learner) -> bool:
    """Whether its class scores are a linear smoother of the class indicators."""
    return isinstance(learner, KnnLearner | BestSubsetLearner)


def penalty_fades(learner: Learner) -> bool:
    """Whether it tends to least squares as the rows grow, so that its variance comes to fall as 1/n."""
    return isinstance(learner, RidgeLearner)


def spans_hyperplanes(learner: Learner) -> bool:
    """Whether its boundary is a hyperplane, and can be any."""
    if isinstance(learner, LeastSquaresLearner | LassoLearner):
        return not learner.positive
    return isinstance(learner, LogisticLearner | LdaLearner) or (
        has_margin(learner) and dict(learner)["kernel"] == "linear"
    )


def has_margin(learner: Learner) -> bool:
    """Whether a large `C` makes it separate whatever its kernel can."""
    return isinstance(learner, SvmLearner)


def reads_one_column(learner: Learner) -> bool:
    return isinstance(learner, SineLearner)


def narrows(step: Step) -> bool:
    """Whether it keeps a part of the span of its columns, chosen from the training rows."""
    return isinstance(step, PcaStep | SelectKBestStep)
