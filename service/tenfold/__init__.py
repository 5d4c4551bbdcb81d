"""Tenfold tells you how good a model really is."""

__version__ = "0.2.0"
