"""What the Python interface adds to each result."""

import html
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import polars as pl
from pydantic import BaseModel, PrivateAttr

from tenfold.client.call import Call
from tenfold.client.frames import as_usual_frame
from tenfold.schemas import Estimate, Result

if TYPE_CHECKING:
    from tenfold.reports import RenderedReport


class Reportable(Result):
    """A result with a frame, its predictions and its report. `model_dump(mode="json")` is what HTTP gives."""

    _kind: str = PrivateAttr()
    _call: Call = PrivateAttr()
    _predictions: pl.DataFrame | None = PrivateAttr()

    @classmethod
    def _of(cls, result: Result, kind: str, call: Call, predictions: pl.DataFrame | None = None) -> Self:
        made = cast(Self, cls.model_construct(**dict(result)))
        made._kind, made._call, made._predictions = kind, call.for_report(), predictions
        return made

    @property
    def predictions(self) -> Any:
        """A frame of the out-of-sample predictions of an error or selection study. None for other results."""
        return None if self._predictions is None else as_usual_frame(self._predictions, self._call.table)

    def to_frame(self) -> Any:
        """One line for each model and figure, with `value`, `lower` and `upper`.

        It is a pandas frame, or a Polars one if the table came in Polars or Arrow or pandas is not installed.
        """
        return as_usual_frame(pl.DataFrame(list(self._lines()), infer_schema_length=None), self._call.table)

    def report(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Save the report as one HTML file that needs nothing else. Given a folder or nothing, it names the file."""
        page = self._page()
        target = Path(path or ".").expanduser()
        target = target / page.filename if target.is_dir() else target
        target.write_bytes(page.html)
        return target

    def _repr_html_(self) -> str:
        """The page goes in a frame of its own, so that its style and the notebook's leave each other alone."""
        page = html.escape(self._page().html.decode())
        return f'<iframe srcdoc="{page}" title="Tenfold report" style="width:100%;height:720px;border:0"></iframe>'

    def __repr__(self) -> str:
        from tenfold.reports import build_report, report_text

        return report_text(build_report(self._kind, self, self._call.fields, lambda: self._predictions))

    def __str__(self) -> str:
        return repr(self)

    def _page(self) -> "RenderedReport":
        from tenfold.reports import render_report

        return render_report(self._kind, self, self._call.fields, lambda: self._predictions)

    def _lines(self) -> Iterator[dict[str, Any]]:
        if isinstance(models := getattr(self, "models", None), dict):
            entries = [({"name": name}, model) for name, model in models.items()]
        elif hasattr(self, "metrics") or not hasattr(self, "candidates"):
            entries = [({"name": self.chosen.name} if hasattr(self, "chosen") else {}, self)]
        else:
            entries = [(_identity(each), each) for each in self.candidates]
        for identity, entry in entries:
            figures = [
                identity | {"metric": name, "value": each.value, "lower": each.lower, "upper": each.upper}
                for name, each in _estimates(entry, "")
            ]
            yield from figures or [{name: value for name, value in entry if isinstance(value, str | int | float)}]


def _identity(candidate: Any) -> dict[str, Any]:
    sizes = {"train_size": candidate.train_size} if hasattr(candidate, "train_size") else {}
    return {"name": candidate.name, **sizes, **(getattr(candidate, "problem", None) or {})}


def _estimates(entry: BaseModel | dict[str, Any], prefix: str) -> Iterator[tuple[str, Estimate]]:
    """An entry's own figures under their names, and those one level down under dotted ones."""
    for name, value in dict(entry).items():
        if isinstance(value, Estimate):
            yield f"{prefix}{name}", value
        elif name in ("metrics", "criteria"):
            yield from _estimates(value, prefix)
        elif name in ("train_metrics", "projected", "truth") or (prefix and isinstance(value, BaseModel)):
            yield from _estimates(value or {}, f"{prefix}{name}.")
