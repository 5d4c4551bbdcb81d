"""Numbers and names as people read them."""

import json
import math
import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from tenfold.schemas import Estimate

MISSING = "—"
_MOST_DIGITS = 7
_NAMES = {
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "roc_auc_ovo": "pairwise ROC AUC",
    "partial_auc": "partial AUC",
    "auc_below_half": "AUC below half",
    "brier": "Brier score",
    "observed_expected": "observed over expected",
    "kappa_quadratic": "quadratic kappa",
    "pinball": "pinball loss",
    "selection_rate": "share predicted positive",
    "f1": "F1",
    "f1_macro": "macro F1",
    "f1_weighted": "weighted F1",
    "aicc": "AICc",
    "cp": "Cp",
    "in_sample_error": "in-sample error",
    "bias2": "bias²",
    "bias2_plus_noise": "bias² + noise",
    "model_bias2": "model bias²",
    "estimation_bias2": "estimation bias²",
    "squared": "squared error",
    "zero_one": "error rate",
    "log": "log loss",
    "oob": "out of bag",
    "e632": ".632",
    "e632plus": ".632+",
    **{name: name.title() for name in ("pearson", "spearman", "kendall")},
    **{name: name.upper() for name in ("mse", "rmse", "mae", "mape", "mcc", "npv", "aic", "bic", "mdl", "gcv", "srm")},
}


def term(name: str) -> str:
    """A metric, criterion or field as it is written in a sentence."""
    return _NAMES.get(name, name.replace("_", " "))


def heading(name: str) -> str:
    text = term(name)
    return text[:1].upper() + text[1:]


def number(value: float | None, digits: int = 3, beside: float = 0) -> str:
    """It takes the notation of a larger number that it stands `beside`. Millions keep only their `digits`."""
    if value is None:
        return MISSING
    small = value == 0 or max(abs(value), beside) < 1e9
    if float(value).is_integer() and small:
        return f"{int(value):,}".replace("-", "−")
    plain, places = small and abs(value) >= 1e-4, digits - 1 - _magnitude(value)
    if plain and abs(value) >= 1e6:
        value = round(value, places)
    text = f"{value:,.{max(places, 0)}f}" if plain else f"{value:.{digits - 1}e}"
    return text.replace("-", "−")


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def figure(estimate: Estimate) -> tuple[str, str]:
    """The value and its interval, with enough digits to tell the bounds apart."""
    value, lower, upper = estimate.value, estimate.lower, estimate.upper
    digits = 3
    if value and lower is not None and upper is not None and 0 < upper - lower < math.inf:
        digits = min(max(digits, _magnitude(value) - _magnitude(upper - lower) + 2), _MOST_DIGITS)
    largest = max(abs(each or 0) for each in (value, lower, upper))
    middle, low, high = (number(each, digits, largest) for each in (value, lower, upper))
    if lower == upper == value:
        return low, ""
    if lower is None:
        return middle, "" if upper is None else f"at most {high}"
    return middle, f"at least {low}" if upper is None else f"{low} to {high}"


def stated(estimate: Estimate, interval: str = "") -> str:
    """As in "0.81 (95% interval 0.72 to 0.88)"."""
    value, bounds = figure(estimate)
    if estimate.value is None:
        return "undefined"
    return f"{value} ({f'{interval} {bounds}'.strip()})" if bounds else value


def in_units(leading: str, metrics: Mapping[str, Estimate]) -> str:
    """For a finding that leads with the MSE, whose squared units mean little to a reader."""
    if leading != "mse" or (root := metrics.get("rmse")) is None or root.value is None:
        return ""
    return f"In the target's own units, its RMSE is {stated(root)}."


def percent(share: float) -> str:
    """Never rounded to all or none."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def signed_percent(share: float | None) -> str:
    if share is None:
        return MISSING
    return percent(share) if 0 <= share <= 1 else f"{round(100 * share):,}%".replace("-", "−")


def probability(p: float | None) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 'es' if noun.endswith('s') else 's'}"


def spelt(value: Any) -> str:
    """A label or a setting as the request has it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={spelt(value)}" for key, value in values.items())


def short(text: str, most: int = 120) -> str:
    """One printable line. It is cut in the middle, between words if it can be: names tend to differ at their ends."""
    if len(text) > most:
        head, tail = text[: most // 2], text[len(text) - (most - 1) // 2 :]
        text = f"{re.sub(r' [^ ]{0,10}$', '', head)}…{re.sub(r'^[^ ]{0,10} ', '', tail)}"
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "�" for letter in text)


def text_width(text: str) -> int:
    """In Latin letters, of which an East Asian character takes two."""
    return len(text) + sum(unicodedata.east_asian_width(letter) in ("W", "F") for letter in text)


def wrapped(text: str, width: int) -> list[str]:
    """Lines of about this `text_width`."""
    return textwrap.wrap(text.strip(), max(1, width * len(text) // max(1, text_width(text))))


def quoted(name: Any) -> str:
    return f"“{short(spelt(name))}”"


def joined(items: Sequence[str], most: int = 4) -> str:
    if len(items) > most:
        items = [*items[: most - 1], count(len(items) - most + 1, "other")]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def only(shown: int, total: int, which: str) -> str:
    """Says what a chart or a table leaves out."""
    return f" Shown: the {shown:,} {which} of {total:,}." if total > shown else ""
