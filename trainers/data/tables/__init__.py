"""Tables as people save them: reading, guessing columns, tidying labels, and writing results."""

from .columns import choose_label_column, choose_text_column
from .labelled import LabelledRows, check_trainable, read_labelled
from .labels import label_key
from .limits import Limits
from .opening import open_table
from .table import Notice, Row, Table
from .writing import write_table

__all__ = [
    "LabelledRows",
    "Limits",
    "Notice",
    "Row",
    "Table",
    "check_trainable",
    "choose_label_column",
    "choose_text_column",
    "label_key",
    "open_table",
    "read_labelled",
    "write_table",
]
