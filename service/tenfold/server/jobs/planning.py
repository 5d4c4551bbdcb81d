"""Turns a stored job back into its plan."""

from collections.abc import Mapping

from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import STUDIES
from tenfold.studies.planning import plan_study
from tenfold.studies.study import Plan
from tenfold.tables import parse_json


def plan_again(kind: str, request: bytes, file: bytes | None, datasets: Mapping[str, bytes], limits: Limits) -> Plan:
    study = STUDIES[kind]
    return plan_study(study, validate(study.request, parse_json(request, limits)), file, datasets.get, limits)
