"""Families of candidates, and bundles of them that are fitted together."""

from collections.abc import Hashable, Iterable, Sequence

from tenfold.learners import Candidate, Inputs


def families_of(candidates: Sequence[Candidate]) -> list[list[int]]:
    """The positions of each family, those with the same inputs next to one another."""
    groups: dict[Inputs, dict[Hashable, list[int]]] = {}
    for position, candidate in enumerate(candidates):
        groups.setdefault(candidate.inputs, {}).setdefault(candidate.family, []).append(position)
    return [family for families in groups.values() for family in families.values()]


def bundles(families: Iterable[tuple[float, list[int]]], most: float) -> list[tuple[float, list[int]]]:
    """Next-fit bin packing: families, each with its cost, are joined in turn while their total is at most `most`."""
    packed: list[tuple[float, list[int]]] = []
    for cost, family in families:
        total, members = packed.pop() if packed and packed[-1][0] + cost <= most else (0.0, [])
        members += family
        packed.append((total + cost, members))
    return packed
