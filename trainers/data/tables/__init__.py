"""Tables as people save them: reading, guessing columns, tidying labels, and writing results."""

from .columns import choose_text_column, columns_of, text_reader
from .joined import split_as_known
from .label_cells import are_strays
from .label_column import NoLabelsError, choose_label_column, label_choices, predicted_columns
from .labelled import LabelledRows, check_trainable, label_array, read_labelled
from .labels import label_key
from .limits import Limits
from .reading.json_objects import table_of_objects
from .reading.opening import FORMATS, open_table
from .table import Cell, Notice, Row, Table
from .writing import own_suffix, remarks_on_format, write_json_lines, write_table, write_with_columns
