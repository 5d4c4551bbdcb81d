"""The caller's estimators, as external learners that stay in this process."""

import copy
import inspect
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tenfold.client.frames import CallerFrame
from tenfold.errors import InputError, suggest
from tenfold.learners.external import OwnEstimator
from tenfold.metrics.metric import Needs
from tenfold.metrics.predictions import OUTPUTS
from tenfold.schemas import Task

_FIELDS = ("estimator", "name", "features", "grid", "tune", "vc_dimension")
_LONGEST_DESCRIPTION = 200


def as_spec(learner: Any, pointer: str) -> Any:
    """An estimator or `(name, estimator)` as a dict with `estimator`. What HTTP takes stays as it is."""
    if isinstance(learner, tuple) and len(learner) == 2:
        inner = as_spec(learner[1], pointer)
        return {**({"type": inner} if isinstance(inner, str) else inner), "name": learner[0]}
    if isinstance(learner, str) or (isinstance(learner, Mapping) and "estimator" not in learner):
        return learner
    spec = dict(learner) if isinstance(learner, Mapping) else {"estimator": learner}
    estimator = spec["estimator"]
    if isinstance(estimator, type):
        raise InputError(f"{pointer}: Give an instance, as in {estimator.__name__}().", pointer)
    if not (hasattr(estimator, "fit") and hasattr(_as_fitted(estimator), "predict")):
        raise InputError(
            f"{pointer}: A {type(estimator).__name__} is no learner. Give a type's name, a dict, or an object with "
            "`fit` and `predict`.",
            pointer,
        )
    if strays := [name for name in spec if name not in _FIELDS]:
        raise InputError(f"{pointer}: An estimator takes no {strays[0]!r}. {suggest(strays[0], _FIELDS)}", pointer)
    return spec


def _parts(estimator: Any) -> list[Any]:
    """It and its parameters at any depth."""
    with suppress(AttributeError):  # It may have no `get_params`. If that is faulty, its fits fail with the cause.
        return [estimator, *estimator.get_params().values()]
    return [estimator]


def _as_fitted(estimator: Any) -> Any:
    """An object with the methods that it will have. A stack has none until a fit fills in its `final_estimator`."""
    if not any(getattr(part, "final_estimator", True) is None for part in _parts(estimator)):
        return estimator
    from sklearn.base import is_classifier
    from sklearn.linear_model import LogisticRegression, RidgeCV

    estimator = copy.deepcopy(estimator)
    for part in _parts(estimator):
        if getattr(part, "final_estimator", True) is None:
            part.final_estimator = LogisticRegression() if is_classifier(part) else RidgeCV()
    return estimator


def _refuse_frozen(estimator: Any, pointer: str) -> None:
    if any(type(part).__name__ == "FrozenEstimator" and hasattr(part, "predict") for part in _parts(estimator)):
        raise InputError(
            f"{pointer}: A FrozenEstimator is never refitted, so it may be tested on the rows that it was trained on. "
            "Give the model without it. If it never saw these rows, score its predictions with `metrics`, or give "
            "them to the rest of your model as a column.",
            pointer,
        )


def stand_in(
    spec: dict[str, Any], frame: CallerFrame, request: Mapping[str, Any], pointer: str
) -> tuple[dict[str, Any], OwnEstimator]:
    """The external learner that a request names in the estimator's place, and what fits it."""
    from sklearn import get_config

    estimator = spec["estimator"]
    searches = {field: _search(spec, field, pointer) for field in ("grid", "tune")}
    values, output = searches["grid"] | searches["tune"], _output(estimator)
    own = OwnEstimator(estimator, frame, values, output, get_config())
    for each in (estimator, *(option for options in values.values() for option in options)):
        _refuse_frozen(each, pointer)
    for key, options in values.items():
        for place in range(len(options) if key != "features" else 0):
            try:
                varied = own.build({key: place}, 0)
            except (ValueError, TypeError, AttributeError) as error:
                raise InputError(f"{pointer}: {key!r} cannot be set. {error}", pointer) from None
            output = min(output, _output(varied), key=OUTPUTS.index)
    steps = _steps(estimator) or [estimator]
    fields: dict[str, Any] = {name: spec[name] for name in ("features", "vc_dimension") if name in spec}
    fields |= {name: {k: [*map(_described, v)] for k, v in each.items()} for name, each in searches.items() if each}
    fields |= {"type": "external", "name": spec["name"], "output": output, "pipeline": [*map(_described, steps)]}
    fields["extra_features"] = _asked_for(estimator, list(frame.positions or ()), request)
    if quantile := _quantile(estimator):
        fields["quantile"] = quantile
    if frame.positions is not None:
        fields["used_features"] = _read_by(estimator, list(frame.positions))
    return fields, replace(own, output=output)


def _steps(estimator: Any) -> list[Any]:
    """Those of a pipeline. Another class may mean something else by `steps`."""
    from sklearn.pipeline import Pipeline

    return [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []


def _transformers(part: Any) -> list[Any]:
    """Those of a ColumnTransformer."""
    return list(part.transformers) if hasattr(part, "remainder") and hasattr(part, "transformers") else []


def _unwrapped(estimator: Any, end: int) -> Any:
    """Its first (0) or last (-1) step, inside any pipelines, searches and other wrappers."""
    if steps := _steps(estimator):
        return _unwrapped(steps[end], end)
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return estimator if inner is None else _unwrapped(inner, end)


def _quantile(estimator: Any) -> float | None:
    """That of a quantile regression by scikit-learn, LightGBM or XGBoost."""
    params: dict[str, Any] = {}
    with suppress(AttributeError):
        params = (last := _unwrapped(estimator, -1)).get_params()
        if "quantile" not in f"{type(last).__name__} {params.get('loss')} {params.get('objective')}".lower():
            return None
    share = next((params[name] for name in ("quantile", "quantile_alpha", "alpha") if name in params), None)
    return float(share) if isinstance(share, float) and 0 < share < 1 else None


def _keys(transformers: Iterable[Any]) -> list[Any]:
    """What the `transformers` of a ColumnTransformer select columns by: names, positions or functions."""
    selections = [each[2] for each in transformers]
    return [key for each in selections for key in (each if np.iterable(each) and not isinstance(each, str) else [each])]


def _read_by(estimator: Any, columns: list[str]) -> list[str]:
    """The columns that it reads: all, unless it starts with a ColumnTransformer that goes by names."""
    first = _unwrapped(estimator, 0)
    named = _keys(transformers := _transformers(first))
    if not (named and all(isinstance(key, str) for key in named)):
        return columns
    kept = set(_keys(each for each in transformers if each[1] != "drop"))
    kept |= set() if first.remainder == "drop" else set(columns) - set(named)
    return [name for name in columns if name in kept]


def _asked_for(estimator: Any, columns: list[str], request: Mapping[str, Any]) -> list[str]:
    """The columns that its ColumnTransformers select, which it gets even where the catalogue's learners would not.

    One that selects by position needs the frame as it stands, less the columns that the request's own fields name.
    """
    transformers = [each for part in _parts(estimator) for each in _transformers(part)]
    keys = [key for key in _keys(transformers) if not callable(key)]
    if request.get("features") is not None or not keys:
        return []
    named = {value for value in request.values() if isinstance(value, str)}
    wanted = {key for key in keys if isinstance(key, str)}
    wanted |= set(columns) - named if len(wanted) < len({*map(str, keys)}) else set()
    barred = {request.get("target") or "target", *(request.get("exclude") or ())}
    return [name for name in columns if name in wanted and name not in barred]


def default_name(estimator: Any) -> str:
    """A pipeline goes by its last step."""
    return type((_steps(estimator) or [estimator])[-1]).__name__


def task_of(estimator: Any) -> Task | None:
    from sklearn.utils import get_tags

    try:
        kind = get_tags(estimator).estimator_type
    except AttributeError:
        kind = "classifier" if hasattr(estimator, "predict_proba") else None
    tasks: dict[str | None, Task] = {"classifier": "classification", "regressor": "regression"}
    return tasks.get(kind)


def _output(estimator: Any) -> Needs:
    estimator = _as_fitted(estimator)
    if hasattr(estimator, "predict_proba"):
        return "probabilities"
    return "scores" if hasattr(estimator, "decision_function") else "predictions"


def _search(spec: dict[str, Any], field: str, pointer: str) -> dict[str, list[Any]]:
    search = spec.get(field) or {}
    if not isinstance(search, Mapping) or not all(
        isinstance(values, list | tuple | range | np.ndarray) for values in search.values()
    ):
        raise InputError(
            f"{pointer}/{field}: Give a dict from each parameter to a list of values.", f"{pointer}/{field}"
        )
    return {key: values.tolist() if isinstance(values, np.ndarray) else list(values) for key, values in search.items()}


def _described(value: Any) -> Any:
    """A setting as JSON. An object is only described, since it never leaves this process."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    if isinstance(value, list | tuple):
        return [*map(_described, value)]
    text = type(value).__name__
    with suppress(AttributeError):  # `get_params` may be faulty.
        text = " ".join((_as_call(value) if hasattr(value, "get_params") else repr(value)).split())
    text = re.sub(r"<(?:function )?(?:[\w<>]+\.)*([\w<>]+)(?: object)? at 0x\w+>", r"\1", text)
    return text if len(text) <= _LONGEST_DESCRIPTION else f"{text[:_LONGEST_DESCRIPTION]}…"


def _as_call(estimator: Any) -> str:
    """With only the parameters that were changed. XGBoost's `repr` buries them among dozens that are None."""
    defaults = {name: each.default for name, each in inspect.signature(type(estimator)).parameters.items()}
    params = estimator.get_params(deep=False).items()
    changed = [f"{name}={value!r}" for name, value in params if repr(value) != repr(defaults.get(name))]
    return f"{type(estimator).__name__}({', '.join(changed)})"
