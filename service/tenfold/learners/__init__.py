"""From a request's learner specs to candidates. Importing this does not import scikit-learn."""

from tenfold.learners.candidate import Candidate, Inputs
from tenfold.learners.catalog import LearnerEntry, StepEntry, catalog, step_catalog
from tenfold.learners.expansion import expand
from tenfold.learners.kinds import LEARNERS
from tenfold.learners.learner import Answer, DfMethod, Learner, Query, Training
from tenfold.learners.parameters import Shape, load
from tenfold.learners.spec import AnyLearnerSpec, LearnerSpec, named_features, task_hint
from tenfold.learners.steps import STEPS, Step

__all__ = [
    "LEARNERS",
    "STEPS",
    "Answer",
    "AnyLearnerSpec",
    "Candidate",
    "DfMethod",
    "Inputs",
    "Learner",
    "LearnerEntry",
    "LearnerSpec",
    "Query",
    "Shape",
    "Step",
    "StepEntry",
    "Training",
    "catalog",
    "expand",
    "load",
    "named_features",
    "step_catalog",
    "task_hint",
]
