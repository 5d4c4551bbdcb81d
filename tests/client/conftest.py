import numpy as np
import pandas as pd
import pytest

from tenfold import Tenfold


@pytest.fixture(scope="session")
def local():
    with Tenfold(workers=1) as tf:
        yield tf


@pytest.fixture(scope="session")
def remote(server):
    with Tenfold(server.url, workers=1) as tf:
        yield tf


@pytest.fixture(scope="session")
def numbers():
    """A regression table in which two rows have no target, so that row numbers differ from positions."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(82, 3)), columns=["a", "b", "c"])
    frame["y"] = frame.a - 2 * frame.b + rng.normal(size=82)
    frame.loc[[3, 40], "y"] = np.nan
    return frame


@pytest.fixture(scope="session")
def shop():
    """Two text classes, with a category, a missing number and a column of sentences, under a shuffled index."""
    rng = np.random.default_rng(1)
    left = rng.random(120) < 0.4
    words = np.array(["slow", "dear", "broken", "fine", "quick", "kind", "cheap", "late"])
    return pd.DataFrame(
        {
            "plan": pd.Categorical(rng.choice(["basic", "plus", "pro"], 120)),
            "age": np.where(rng.random(120) < 0.1, np.nan, rng.normal(40 - 5 * left, 10)),
            "review": [" ".join(rng.choice(words[:5] if gone else words[2:], 6)) for gone in left],
            "left": np.where(left, "yes", "no"),
        },
        index=rng.permutation(120) + 1000,
    )
