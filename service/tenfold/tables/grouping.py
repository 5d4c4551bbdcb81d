"""Which repeating identifier keeps its rows together where the request gives no `groups`."""

from collections.abc import Sequence

from tenfold.arrays import Ints
from tenfold.errors import InputError, listing
from tenfold.schemas import Notice
from tenfold.tables.data_spec import DataSpec
from tenfold.tables.identifiers import RARELY, Identifier


def choose_groups(
    spec: DataSpec, identifiers: Sequence[Identifier], own_splits: Sequence[Ints]
) -> tuple[Identifier | None, list[Notice]]:
    """`own_splits` holds each row's side or fold in the splits that the caller drew."""
    units = sorted((each for each in identifiers if each.names_units), key=_precedence)
    if not units or spec.groups is not None or spec.series is not None:
        return None, []
    first = units[0]
    if spec.time is not None:
        remedy = "Name it as `series` to test each on its own future, or as `groups` to test on unseen ones."
        return None, _shared(first, remedy)
    if not all(first.lies_within(sides) for sides in own_splits):
        return None, _shared(first, "To test on unseen ones, keep each on one side of your splits.")
    rivals = [
        each.name
        for each in units[1:]
        if _is_plain(each) and not (each.lies_within(first.groups) and first.lies_within(each.groups))
    ]
    if rivals:
        raise InputError(
            f"The identifiers {listing([first.name, *rivals])} each repeat, so it is unclear which rows belong "
            "together. Set `groups` to the one whose new values the model will meet. If the rows are independent, "
            "name these columns in `exclude`.",
            "/groups",
            groups=[first.name, *rivals],
            exclude=[first.name, *rivals],
        )
    message = (
        f"{first.name[:60]!r} is an identifier that repeats, so the rows of each of its {len(first.sizes):,} values "
        "were kept together, as with `groups`, and the figures hold for new ones. To test on known ones, name it in "
        "`features`; to ignore it, in `exclude`; or set `groups` to another column."
    )
    return first, [Notice(code="grouped_by_identifier", message=message)]


def _is_plain(identifier: Identifier) -> bool:
    return identifier.naming == "identifier" and identifier.repeated_share >= RARELY


def _precedence(identifier: Identifier) -> tuple[bool, bool, float]:
    return not _is_plain(identifier), identifier.naming == "index", -identifier.repeated_share


def _shared(identifier: Identifier, remedy: str) -> list[Notice]:
    if identifier.repeated_share < RARELY:
        return []
    message = (
        f"{identifier.name[:60]!r} is an identifier that repeats, and the splits that you chose train and test on the "
        f"same ones, so the figures hold for known ones. {remedy}"
    )
    return [Notice(code="repeated_identifier", message=message)]
