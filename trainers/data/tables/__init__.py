"""Tables as people save them: reading, guessing columns, tidying labels, and writing results."""

from .columns import choose_text_column
from .label_column import choose_label_column, label_choices, predicted_columns
from .labelled import LabelledRows, check_trainable, read_labelled
from .labels import label_key
from .limits import Limits
from .reading.opening import open_table
from .table import Notice, Row, Table
from .writing import Cell, own_suffix, write_table, write_with_columns
