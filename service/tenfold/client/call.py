"""Python arguments to what every door takes: a request's fields and, perhaps, a file."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import orjson
import polars as pl

from tenfold.client.frames import CallerFrame, arrow_file, is_frame, plain, prefers_polars
from tenfold.errors import InputError, listing
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.tables import SAMPLES, TableSpec, load_table

if TYPE_CHECKING:
    from tenfold.learners.external import OwnEstimator

_ONE_COLUMN = ("target", "groups", "time", "series", "weights", "y_true", "y_pred", "y_score")
_COLUMN_LISTS = ("features", "exclude", "by")


@dataclass
class Call:
    fields: dict[str, Any]
    file: bytes | None = None
    table: Any = None
    """As the caller gave it."""
    estimators: dict[int, "OwnEstimator"] = field(default_factory=dict)
    """By position in `learners`."""

    @classmethod
    def of(cls, table: Any, fields: dict[str, Any]) -> Self:
        if table is not None and fields.get("dataset") is not None:
            raise InputError("The table was given twice: as the first argument and as `dataset`.", "/dataset")
        fields = dict(fields)
        if table is None and not isinstance(fields.get("dataset"), str):  # As a field, text is never a path.
            table = fields.pop("dataset", None)
        if table is None and (is_frame(fields.get("X")) or isinstance(fields.get("X"), pl.LazyFrame)):
            table = fields.pop("X")
        table = table.collect() if isinstance(table, pl.LazyFrame) else table
        if is_frame(fields.get("y")) and (y := fields["y"]).shape[1] == 1:
            fields["y"] = y.iloc[:, 0] if hasattr(y, "iloc") else np.asarray(y)[:, 0]
        _refuse_habits(fields)
        learners = [_with_text_names(each, table) for each in _listed(fields.pop("learners", None))]
        fields = _with_text_names(fields, table)
        own = {index: spec for index, spec in enumerate(learners) if isinstance(spec, dict) and "estimator" in spec}
        X = fields.pop("X") if own and _is_opaque(fields.get("X")) else None
        call = cls(plain(fields), table=table)
        call._attach(table, blank_nested=bool(own))
        if own:
            frame, y = call._frame(fields.get("X"), X, learners, own), fields.get("y")
            if y is None and is_frame(table):
                y = fields.get("target") or "target"
            call._stand_in(learners, own, frame.with_target(y))
        if learners:
            call.fields["learners"] = plain(learners)
        return call

    @property
    def file_name(self) -> str:
        return Path(self.table).name if isinstance(self.table, str | os.PathLike) else "frame.arrow"

    def for_report(self) -> Self:
        """Without the file and the estimators, which a result should not keep in memory."""
        return replace(self, file=None, estimators={}, table=pl.DataFrame() if prefers_polars(self.table) else None)

    def json(self, **changes: Any) -> bytes:
        try:
            return orjson.dumps(self.fields | changes, option=orjson.OPT_SERIALIZE_NUMPY)
        except TypeError as error:
            raise InputError(f"The request cannot be written as JSON. {error}.") from None

    def _attach(self, table: Any, blank_nested: bool) -> None:
        if is_frame(table):
            self.file = arrow_file(table, _named_columns(self.fields), blank_nested)
        elif isinstance(table, os.PathLike) or (isinstance(table, str) and _names_a_file(table)):
            try:
                self.file = Path(table).expanduser().read_bytes()
            except OSError as error:
                raise InputError(f"{os.fspath(table)!r} cannot be read: {error.strerror}.", "/file") from None
        elif isinstance(table, str | dict | list):
            self.fields["dataset"] = plain(table)
        elif table is not None:
            raise InputError(
                f"The table is a {type(table).__name__}. Give a pandas, Polars or Arrow frame, a path or a sample's "
                "name, and give arrays by keyword, such as `X` and `y` or `y_true`.",
                "/dataset",
            )

    def _frame(self, X: Any, opaque: Any, learners: list[Any], own: dict[int, Any]) -> CallerFrame:
        """`opaque` is an X that only the caller's estimators can read, such as sentences or a sparse matrix."""
        if opaque is not None:
            if any(index not in own and spec != "baseline" for index, spec in enumerate(learners)):
                raise InputError("Only your own estimators, and 'baseline', can be fitted on such an `X`.", "/X")
            rows, y = opaque.shape[0] if hasattr(opaque, "shape") else len(opaque), self.fields.get("y")
            if y is not None and len(y) != rows:
                raise InputError(f"`X` has {rows:,} rows but `y` has {len(y):,}. Give them the same length.", "/y")
            return CallerFrame.of(opaque)
        if is_frame(self.table):
            return CallerFrame.of(self.table)
        if X is not None and self.table is None and not isinstance(X, dict):
            return CallerFrame.of(np.asarray(X) if np.asarray(X).dtype.kind != "U" else np.asarray(X, dtype=object))
        options = {name: value for name, value in self.fields.items() if name in TableSpec.model_fields}
        spec = validate(TableSpec, options | ({"dataset": plain(X)} if isinstance(X, dict) else {}))
        table = load_table(spec, self.file, _not_stored, Limits.from_environment())
        return CallerFrame(None, None) if table is None else CallerFrame.read(table)

    def _stand_in(self, learners: list[Any], own: dict[int, Any], frame: CallerFrame) -> None:
        from tenfold.client.estimators import default_name, stand_in, task_of
        from tenfold.learners.names import numbered

        unnamed = [spec for spec in own.values() if spec.get("name") is None]
        for spec, name in zip(unnamed, numbered([default_name(spec["estimator"]) for spec in unnamed]), strict=True):
            spec["name"] = name
        for index, spec in own.items():
            learners[index], self.estimators[index] = stand_in(spec, frame, self.fields, f"/learners/{index}")
        tasks = {task_of(spec["estimator"]) for spec in own.values()} - {None}
        if len(tasks) == 1 and self.fields.get("task") is None:
            self.fields["task"] = tasks.pop()


def _refuse_habits(fields: dict[str, Any]) -> None:
    """What scikit-learn takes in these places."""
    if not isinstance(fields.get("target"), str | int | np.integer | tuple | None):
        raise InputError("`target` is a column's name. Give the values themselves as `y`, beside `X`.", "/target")
    resampling = fields.get("resampling")
    if isinstance(resampling, int) or hasattr(resampling, "get_n_splits"):
        raise InputError(
            '`resampling` takes no number or splitter object. Give a dict such as {"method": "kfold", "k": 5}, or each '
            'row\'s fold in {"method": "predefined", "folds": [0, 1, …]}.',
            "/resampling",
        )


def _listed(learners: Any) -> list[Any]:
    """A single learner may stand in place of the list, and so may a dict from names to estimators."""
    if learners is None:
        return []
    from tenfold.client.estimators import as_spec

    if isinstance(learners, dict) and "estimator" not in learners and any(hasattr(e, "fit") for e in learners.values()):
        learners = list(learners.items())
    named = isinstance(learners, tuple) and len(learners) == 2 and isinstance(learners[0], str)
    single = not isinstance(learners, list | tuple) or (named and hasattr(learners[1], "fit"))
    if not (learners := [learners] if single else learners):
        raise InputError("`learners` is empty. Name one, or leave it out for a first look.", "/learners")
    return [as_spec(learner, f"/learners/{index}") for index, learner in enumerate(learners)]


def _with_text_names(fields: Any, table: Any) -> Any:
    """pandas allows a number or a tuple as a column's name, and Tenfold knows that column by its text."""
    if not (isinstance(fields, dict) and is_frame(table) and hasattr(table, "iloc")):
        return fields

    def text(name: Any) -> Any:
        named = name is not False and isinstance(name, int | np.integer | tuple) and name in list(table.columns)
        return str(name) if named else name

    one = {key: text(fields[key]) for key in _ONE_COLUMN if key in fields}
    lists = {key: fields[key] for key in _COLUMN_LISTS if isinstance(fields.get(key), list | type(table.columns))}
    return fields | one | {key: [*map(text, names)] for key, names in lists.items()}


def _named_columns(fields: dict[str, Any]) -> set[str]:
    names = [each for each in fields.values() if isinstance(each, str)]
    names += [each for key in _COLUMN_LISTS if isinstance(fields.get(key), list) for each in fields[key]]
    return {each for each in names if isinstance(each, str)}


def _is_opaque(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return bool(X) and not isinstance(X[0], list | tuple | np.ndarray)
    return hasattr(X, "shape") and (len(X.shape) != 2 or hasattr(X, "tocsr"))


def _names_a_file(name: str) -> bool:
    """Anything else is a sample's name or a stored dataset's id."""
    return name not in SAMPLES and (not name.replace("_", "").isalnum() or os.path.exists(name))


def _not_stored(name: str) -> None:
    raise InputError(
        f"There is no file or sample {name[:60]!r} here, and an estimator needs its table in this process. Give a "
        f"frame, a path, or one of the samples: {listing(SAMPLES)}.",
        "/dataset",
    )
