"""Whose score a single column is: the positive class's, the negative one's, or that of each row's predicted class."""

from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.tables import Fields
from tenfold.tables.identifiers import name_words

_ANSWERS = {"label", "class", "pred", "predict", "predicted", "prediction"}
_FEWEST_ROWS, _FEWEST_A_SIDE = 20, 3


def refuse_reversed(scores: Floats, said_positive: Any, pointer: str) -> None:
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
