"""What every resampling method has in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from tenfold.arrays import Ints
from tenfold.errors import InputError
from tenfold.resampling.splits import Split
from tenfold.schemas import Spec
from tenfold.tables import Values
from tenfold.tables.dataset import Dataset


class Method(Spec):
    method: str
    keeps_time_order: ClassVar[bool] = False
    row_fields: ClassVar[tuple[str, ...]] = ()
    """Its fields that hold a value for each row."""
    _pointer: str = PrivateAttr(default="/resampling")

    def at(self, pointer: str) -> Self:
        """This method as it stands at `pointer` in a request, for its messages and its per-row fields."""
        placed = self.model_copy()
        placed._pointer = pointer
        return placed

    def reserved(self) -> dict[str, Values]:
        """Its per-row fields by pointer. `split` expects them in the dataset's `columns`."""
        given = {f"{self._pointer}/{name}": getattr(self, name) for name in self.row_fields}
        return {pointer: values for pointer, values in given.items() if values is not None}

    def describe(self) -> dict[str, object]:
        """Its settings for a result, less any array."""
        return {name: value for name, value in self if isinstance(value, str | int | float)}

    def split(self, data: Dataset, seed: int) -> Sequence[Split]:
        """Splits that keep each group, and all copies of a row, on one side."""
        if not self.keeps_time_order and data.time is not None and np.ptp(data.time) > 0:
            raise self._refusal(
                "method",
                f"{self.method!r} would train on rows later than those it tests, and `time` is given. "
                "Use 'time_series' or 'holdout', or leave `time` out if the order does not matter.",
            )
        return self._split(data, seed)

    @abstractmethod
    def _split(self, data: Dataset, seed: int) -> Sequence[Split]: ...

    def _column(self, data: Dataset, name: str) -> Ints:
        return np.asarray(data.columns[f"{self._pointer}/{name}"], dtype=np.int64)

    def _refusal(self, field: str, detail: str) -> InputError:
        pointer = f"{self._pointer}/{field}"
        return InputError(f"{pointer}: {detail}", pointer)

    def _refuse_divided_groups(self, data: Dataset, sides: Ints, field: str) -> None:
        if data.groups is None:
            return
        _, first, group = np.unique(data.groups, return_index=True, return_inverse=True)
        divided = np.flatnonzero(sides != sides[first][group])
        if len(divided):
            raise self._refusal(
                field,
                f"Rows {first[group[divided[0]]] + 1} and {divided[0] + 1} of those kept are in one group, but "
                f"`{field}` separates them, so it would be both trained and tested on. Keep each group on one side.",
            )
