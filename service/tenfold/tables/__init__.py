"""From bytes to typed columns: files, JSON arrays, labels and the built-in samples."""

from tenfold.tables.data_spec import DataReport, DataSpec
from tenfold.tables.dataset import Dataset, Feature
from tenfold.tables.description import ColumnDescription, TableDescription
from tenfold.tables.export import csv_chunks
from tenfold.tables.fields import Fields
from tenfold.tables.files import read_table
from tenfold.tables.json_body import parse_json
from tenfold.tables.labels import Labels
from tenfold.tables.loading import TableSpec, load_table
from tenfold.tables.options import ReadOptions
from tenfold.tables.preparing import Prepared, prepare
from tenfold.tables.samples import SAMPLES
from tenfold.tables.spelling import canonical, in_order, likeness
from tenfold.tables.table import Table
from tenfold.tables.values import Matrix, Values

__all__ = [
    "SAMPLES",
    "ColumnDescription",
    "DataReport",
    "DataSpec",
    "Dataset",
    "Feature",
    "Fields",
    "Labels",
    "Matrix",
    "Prepared",
    "ReadOptions",
    "Table",
    "TableDescription",
    "TableSpec",
    "Values",
    "canonical",
    "csv_chunks",
    "in_order",
    "likeness",
    "load_table",
    "parse_json",
    "prepare",
    "read_table",
]
