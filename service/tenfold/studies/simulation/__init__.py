"""How estimators and criteria fare on a problem whose truth is known."""

from tenfold.studies.simulation.plan import SimulationPlan
from tenfold.studies.simulation.schemas import SimulationRequest, SimulationResult
from tenfold.studies.study import Study

STUDY = Study(
    kind="simulation",
    summary="Try error estimators and selection criteria on many samples of a problem whose truth is known",
    request=SimulationRequest,
    result=SimulationResult,
    plan=SimulationPlan,
    example={
        "problem": {"name": "friedman1", "n": 100},
        "learners": [{"type": "ridge", "grid": {"alpha": [0.1, 3, 30]}}],
        "estimators": [{"method": "holdout"}, {"method": "kfold", "k": 5}],
        "samples": 30,
    },
)
