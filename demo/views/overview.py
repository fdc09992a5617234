"""A table as it was read, and the list of those that were brought before."""

import time
from itertools import islice

import numpy as np
from markupsafe import Markup

from trainers.data.dataset import text_key
from trainers.data.tables import LabelledRows, Notice, check_trainable
from trainers.errors import UserError
from trainers.labelling.tables import Brought
from trainers.labelling.work import Listed, title_of
from trainers.views.markup import heading, join, note, shorten, table, tiles

_PREVIEW_ROWS = 6
_MOST_NOTICES = 2000


def overview(brought: Brought) -> Markup:
    rows, opened = brought.labelled, brought.table
    first = [
        (row.line, shorten(row.text), shorten(", ".join(row.classes or ()), 60))
        for row in islice(brought.rows(), _PREVIEW_ROWS)
    ]
    columns = ["Line", brought.text_column, rows.label_column if rows else ""]
    preview = heading("First rows") + table(columns, first, numbers=[0])
    if not opened.has_header:
        preview += note("The file has no header, so its first row is data.")
    if rows is None:
        lead = note(
            f"{opened.row_count:,} rows, and no labels yet. You need to label only a few of them.", "strong"
        )
        return lead + preview + (_notices(opened.notices) if opened.notices else Markup())
    if rows.is_test is not None:
        preview += note(f"The table marks {rows.is_test.sum():,} rows for testing.")
    preview += note(" ".join(rows.remarks))
    try:
        check_trainable(rows)
    except UserError as error:  # with more labels, or added to another table, it may do
        return (
            note(str(error), "failure" if brought.is_labelled else "strong")
            + preview
            + _notices(rows.notices)
        )
    counts = rows.class_sizes()
    by_size = [(rows.label_names[n], f"{counts[n]:,}") for n in np.argsort(-counts, kind="stable")]
    classes = heading("Classes") + table(["Class", "Rows"], by_size, numbers=[1])
    pair = Markup('<div class="pair wide-left"><div>{}</div><div>{}</div></div>').format(preview, classes)
    return _figures(rows) + pair + _notices(rows.notices)


def earlier_tables(works: list[Listed]) -> Markup:
    entry = Markup(
        '<li><button name="open" value="{0}"><b>{1}</b><small>{2}</small></button>'
        '<details><summary>Delete</summary><button name="delete" value="{0}" class="act danger">'
        "Delete it and its labels for good</button></details></li>"
    )
    entries = join(entry.format(work.folder.name, title_of(work.files), _about(work)) for work in works)
    if not entries:
        return entries
    advice = note("To add new or corrected rows to one of these, upload them above.")
    return heading("Go on with a table") + Markup("<ul>{}</ul>").format(entries) + advice


def _about(work: Listed) -> str:
    """Enough to tell two readings of one file apart."""
    first = next(iter(work.files.values()), None)
    columns = " → ".join(filter(None, [first.text_column, first.label_column])) if first else ""
    return " · ".join(
        filter(None, [shorten(columns, 60), time.strftime("%d %b %H:%M", time.localtime(work.changed))])
    )


def _figures(rows: LabelledRows) -> Markup:
    lengths, counts = np.array(list(map(len, rows.texts))), rows.class_sizes()
    copies = len(rows.texts) - len(set(map(text_key, rows.texts)))
    alike = f"{copies:,} are copies, kept together" if copies else "no copies"
    return tiles(
        [
            ("Labelled rows" if rows.unlabelled else "Rows", f"{len(rows.texts):,}", alike),
            ("Classes", f"{len(counts):,}", f"{_span(counts)} rows each"),
            ("Typical length", f"{np.median(lengths):,.0f}", f"characters; {_span(lengths)}"),
        ]
    )


def _span(numbers: np.ndarray) -> str:
    return " to ".join(f"{end:,}" for end in sorted({numbers.min(), numbers.max()}))


def _notices(notices: list[Notice]) -> Markup:
    if not notices:
        return note("No row was dropped or merged.")
    listed = [(notice.line or "", notice.action, notice.reason) for notice in notices[:_MOST_NOTICES]]
    more = len(notices) - len(listed)
    return (
        heading(f"Dropped, merged or worth a look ({len(notices):,})")
        + table(["Line", "Row", "Why"], listed, numbers=[0])
        + note(f"And {more:,} more." if more else None)
    )
