"""Cp, AIC, BIC and their relatives."""

from tenfold.studies.criteria.plan import plan
from tenfold.studies.criteria.schemas import CriteriaRequest, CriteriaResult
from tenfold.studies.study import Study

STUDY = Study(
    kind="criteria",
    summary="Judge models by Cp, AIC, BIC, MDL, GCV, VC bounds and the covariance penalty",
    request=CriteriaRequest,
    result=CriteriaResult,
    plan=plan,
    example={
        "dataset": "diabetes",
        "target": "target",
        "learners": [{"type": "best_subset", "grid": {"k": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}}],
    },
)
