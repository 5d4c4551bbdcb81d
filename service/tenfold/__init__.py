"""Tenfold tells you how good a model really is.

>>> from tenfold import Tenfold
>>> result = Tenfold().studies.error("diabetes", target="target")
"""

__version__ = "0.2.0"

from tenfold.client import Tenfold
from tenfold.errors import InputError, TenfoldError

__all__ = ["InputError", "Tenfold", "TenfoldError"]
