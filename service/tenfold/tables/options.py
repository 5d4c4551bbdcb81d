"""The settings that say how to read a table."""

import codecs
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from tenfold.schemas import Spec

ColumnType = Literal["number", "category", "text", "date"]
FILE_SETTINGS = ("delimiter", "encoding", "header_row", "sheet")
"""These act while a file is cut into columns. The others act later, so they can also reread a stored table."""
_ENCODINGS = ("utf", "ascii", "cp", "iso", "mac", "koi8", "gb", "big5", "shift_jis", "euc", "tis")


def _codec(name: str) -> str:
    """Python's own name for an encoding of text files. Its other codecs, such as punycode, can take very long."""
    with suppress(LookupError):
        if (codec := codecs.lookup(name).name).startswith(_ENCODINGS):
            return codec
    raise ValueError(f'Unknown encoding {name!r}. Use a name such as "utf-8" or "cp1251"')


class ReadOptions(Spec):
    """How to read a table. Ordinary files need none of this; an ambiguous one is refused with the setting named."""

    na_values: Annotated[list[str | int | float], Field(max_length=1000)] | None = None
    """The values that mean missing. An empty list keeps `NA` and `None` as labels."""
    column_types: dict[str, ColumnType] | None = None
    """The type of any column whose values would be read as something else."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, which settles whether 1,234 is about one or about a thousand."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, which settles dates such as 01/02/2024."""
    similar_labels: Literal["merge", "keep"] | None = None
    """Whether labels that differ only by letter case, spaces or leading zeros are one class or several."""
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    """What separates the cells of a text file."""
    encoding: Annotated[str, Field(pattern=r"^[\w -]{1,40}$"), AfterValidator(_codec)] | None = None
    """The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252, such as `cp1251`."""
    header_row: Annotated[int, Field(ge=0, le=1000)] | None = None
    """The line that holds the column names, counting from 1; 0 where there is none."""
    sheet: str | None = None
    """The sheet to read from a workbook that has several."""

    def reading_settings(self) -> dict[str, object]:
        """The settings above that were given, without whatever else a request holds."""
        return {name: value for name in _SETTINGS if (value := getattr(self, name)) is not None}


_SETTINGS = tuple(ReadOptions.model_fields)
DEFAULTS = ReadOptions()
