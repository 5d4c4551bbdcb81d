"""Bounds on what one request may ask for. Each is also a setting."""

import os
from typing import Self

from pydantic import BaseModel, Field

from tenfold.errors import InputError, TenfoldError


class Limits(BaseModel):
    max_body_bytes: int = Field(
        default=1 << 30, ge=1, description="Bytes in a request body, counting compressed files as unpacked."
    )
    max_cells: int = Field(default=100_000_000, ge=1, description="Rows times columns in a table or a problem.")
    max_json_depth: int = Field(default=32, ge=1, description="Levels of nesting in a JSON body.")
    max_classes: int = Field(default=1_000, ge=2, description="Distinct classes in a target or in predictions.")
    max_width: int = Field(
        default=50_000, ge=1, description="Columns in a file, or after one-hot coding and preprocessing."
    )
    max_candidates: int = Field(default=5_000, ge=1, description="Candidates in a study, after grids are expanded.")
    max_fits: int = Field(default=10_000_000, ge=1, description="Model fits in a study, inner loops included.")

    @classmethod
    def from_environment(cls) -> Self:
        """With no server, the same variables set them."""
        given = {name: os.environ.get(f"TENFOLD_{name.upper()}") for name in cls.model_fields}
        return cls.model_validate({name: value for name, value in given.items() if value})

    def check(
        self, name: str, amount: int, what: str, pointer: str = "", error: type[TenfoldError] = InputError
    ) -> None:
        """Refuse `amount` of `what` (a plural noun) where it is over the limit called `name`."""
        allowed = getattr(self, name)
        if amount > allowed:
            raise error(
                f"The request has {amount:,} {what}, over the limit of {allowed:,}. "
                f"Send fewer, or have the operator raise TENFOLD_{name.upper()}.",
                pointer,
            )
