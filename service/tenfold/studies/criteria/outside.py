"""Models that were fitted elsewhere."""

from collections.abc import Sequence

from tenfold.errors import InputError
from tenfold.schemas import Estimate
from tenfold.studies.criteria.formulas import Figures
from tenfold.studies.criteria.schemas import OutsideModel
from tenfold.studies.setup import Setup


def outside_figures(models: Sequence[OutsideModel], setup: Setup | None) -> list[tuple[str, Figures]]:
    """Refuses models that cannot be compared with each other or with the learners."""
    rows = len(setup.data) if setup else models[0].n
    names = {candidate.name for candidate in setup.candidates} if setup else set()
    classifies = setup.data.classes is not None if setup else any(model.error_rate is not None for model in models)
    named = []
    for index, model in enumerate(models):
        name, place = model.name or f"model {index + 1}", f"/models/{index}"
        if model.n != rows:
            raise InputError(
                f"{name!r} was fitted on {model.n:,} rows and another model on {rows:,}. Criteria compare only "
                "models of the same rows: refit them on the rows that all can use.",
                f"{place}/n",
            )
        if name in names:
            raise InputError(f"Two models are named {name!r}. Rename one.", f"{place}/name")
        wrong, right = ("mse", "error_rate") if classifies else ("error_rate", "mse")
        if getattr(model, wrong) is not None:
            raise InputError(f"{name!r} gives `{wrong}`, but the others need `{right}`. Give that.", f"{place}/{wrong}")
        names.add(name)
        named.append((name, _figures(model, classifies)))
    return named


def _figures(model: OutsideModel, classifies: bool) -> Figures:
    squared = Estimate.of(model.mse, reason="It needs a regression's `mse`.")
    error = Estimate.of(model.error_rate if classifies else model.mse, reason="It needs `mse` or `error_rate`.")
    return Figures(
        model.n,
        classifies,
        Estimate.of(model.parameters if model.df is None else model.df, method="given"),
        Estimate.of(model.loglik, reason="It needs `loglik`."),
        model.parameters,
        error,
        squared,
        model.vc_dimension,
    )
