"""Whose score a single column is: the positive class's, the negative one's, or that of each row's predicted class."""

from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.evaluation.class_scores import OVERSHOOT, ScoreType
from tenfold.tables import Fields
from tenfold.tables.identifiers import name_words

_ANSWERS = {"label", "class", "pred", "predict", "predicted", "prediction"}
_FEWEST_ROWS, _FEWEST_A_SIDE = 20, 3


def of_positive_class(scores: Floats, said_positive: Any, score_type: ScoreType | None, pointer: str) -> Floats:
    """One column as the positive class's scores, given which rows were predicted positive.

    PyCaret, Hugging Face pipelines and others give the probability of the predicted class. That is high whichever
    class was predicted, and no threshold on it gives the predictions.
    """
    if score_type == "positive_class":
        return scores
    column, low, high = scores[:, 0], scores.min(), scores.max()
    whole = 100.0 if low >= 50 and high <= 100 else 1.0
    bounded = low >= 0 and high <= whole * (1 + OVERSHOOT)
    if score_type == "predicted_class":
        if not bounded:
            raise InputError(f'{pointer} must hold probabilities from 0 to 1 to be of the "predicted_class".', pointer)
        return np.where(said_positive, column / whole, 1 - column / whole)[:, None]
    if bounded and _high_for_both(column, said_positive, whole / 2):
        raise InputError(
            f"{pointer} is above a half even where the negative class was predicted, so it seems to be the score of "
            'the predicted class. If so, set `score_type` to "predicted_class"; if not, to "positive_class".',
            pointer,
            score_type=["predicted_class", "positive_class"],
        )
    _refuse_reversed(column, said_positive, pointer)
    return scores


def _high_for_both(scores: Floats, said_positive: Any, half: float) -> bool:
    if np.count_nonzero(scores >= half) < 0.75 * len(scores):
        return False
    of_positives, of_negatives = scores[said_positive], scores[~said_positive]
    if not len(of_negatives) or np.mean(of_negatives > half) < 0.75:
        return False
    return not len(of_positives) or bool(of_positives.max() >= half and of_negatives.max() > of_positives.min())


def _refuse_reversed(scores: Floats, said_positive: Any, pointer: str) -> None:
    """A threshold that gives the predictions upside down shows the wrong column of `predict_proba`."""
    positives = np.count_nonzero(said_positive)
    if len(scores) < _FEWEST_ROWS or min(positives, len(scores) - positives) < _FEWEST_A_SIDE:
        return
    highest = scores.max(where=said_positive, initial=-np.inf)
    if scores.min() < scores.max() and highest <= scores.min(where=~said_positive, initial=np.inf):
        raise InputError(
            f"{pointer} is lower wherever the positive class was predicted, so it seems to be the score of the other "
            "class. Send the other column, or change `positive`. To score it as it stands, set `score_type` to "
            '"positive_class".',
            pointer,
            positive=[],
            score_type=["positive_class"],
        )


def refuse_unpaired(scores: Floats, fields: Fields, pointer: str) -> None:
    """Scores from a half up, beside a column of answers that the request leaves out and no threshold on them gives."""
    table = fields.table
    if table is None or table.rows != len(scores) or not 0.5 <= np.fmin.reduce(scores) <= np.fmax.reduce(scores) <= 1:
        return
    for name in table.names:
        if name in fields.used or _ANSWERS.isdisjoint(name_words(name)):
            continue
        distinct = table.column(name, pointer).distinct()
        if len(distinct.values) != 2:
            continue
        sides = [scores[distinct.codes == code] for code in (0, 1)]
        if max(map(np.fmin.reduce, sides)) < min(map(np.fmax.reduce, sides)):
            raise InputError(
                f"{pointer} is never under a half, whichever class {name[:60]!r} holds, so it seems to be the score of "
                f'the predicted class. If so, set `y_pred` to that column and `score_type` to "predicted_class"; if '
                'not, set `score_type` to "positive_class".',
                pointer,
                y_pred=[name],
                score_type=["predicted_class", "positive_class"],
            )
