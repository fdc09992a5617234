"""A user's list of texts and right answers for one tab. It lies among their runs, and goes as they do."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from demo.hosting.limits import MB
from demo.hosting.visitor_files import VisitorFiles
from demo.hosting.visitors import User
from trainers.data.cache import digest
from trainers.data.table_dataset import column_to_use, summarize
from trainers.data.tables import Limits, label_key, open_table, read_labelled
from trainers.data.tables.labels import normalized
from trainers.errors import UserError
from trainers.storage import patiently, write_atomically

MOST_TEXTS, LONGEST_TEXT, _LONGEST_LABEL = 200, 2_000, 200
COLUMNS = ["text", "label"]
_UPLOAD = Limits(file_bytes=5 * MB, unpacked_bytes=20 * MB, rows=MOST_TEXTS, cells=100_000)
_DEFUSED = re.compile(r"^'(?=\s*[=＝+\-@＋－＠])")  # as a download writes a text that looks like a formula
_changing = Lock()


class Entry(NamedTuple):
    text: str
    label: str

    @classmethod
    def checked(cls, text: object, label: object) -> "Entry":
        """From whatever a browser sent, in the form that a table's reader would give it."""
        entry = cls(_tidied(text), _tidied(label))
        if not entry.text:
            raise UserError("Type a text first.")
        if not label_key(entry.label):
            raise UserError("Choose the right answer first.")
        for name, value, most in ("text", entry.text, LONGEST_TEXT), ("label", entry.label, _LONGEST_LABEL):
            if len(value) > most:
                raise UserError(
                    f"The {name} “{value[:30]}…” has {len(value):,} characters; the list's limit is {most:,}."
                )
        return entry

    @property
    def key(self) -> str:
        """Names it for removal, wherever it has moved to in the list."""
        return digest([self.text, label_key(self.label)])[:16]


def _tidied(value: object) -> str:
    if not isinstance(value, str):
        return ""
    return normalized("NFC", value.encode(errors="replace").decode()).replace("\xa0", " ").strip()


class MustPassList:
    def __init__(self, files: VisitorFiles, user: User, tab: str) -> None:
        self._files, self._user = files, user
        self._path = files.runs(user) / "must-pass" / f"{tab}.json"

    def entries(self) -> list[Entry]:
        try:
            return [Entry(text, label) for text, label in json.loads(patiently(self._path.read_bytes))]
        except FileNotFoundError:
            return []
        except (ValueError, TypeError):
            raise UserError(f"The list is damaged. Mend or delete {self._path}") from None

    def add(self, new: list[Entry], classes: list[list[str]]) -> None:
        """A new answer replaces a text's old one if both are among the same `classes`: those of one head."""
        rivals: dict[str, set[str]] = {}
        for keys in {frozenset(map(label_key, labels)) for labels in classes}:
            for entry in new:
                if label_key(entry.label) in keys:
                    rivals.setdefault(entry.text, set()).update(keys - {label_key(entry.label)})

        def with_new(old: list[Entry]) -> list[Entry]:
            kept = [entry for entry in old if label_key(entry.label) not in rivals.get(entry.text, ())]
            entries = list({entry.key: entry for entry in [*kept, *new]}.values())
            if len(entries) > MOST_TEXTS:
                raise UserError(f"That would make {len(entries):,} texts; the list's limit is {MOST_TEXTS}.")
            if not self._user.is_owner:
                self._files.check_room(self._user, len(_stored(entries)) - len(_stored(old)))
            return entries

        self._change(with_new)

    def remove(self, keys: list[str]) -> None:
        self._change(lambda old: [entry for entry in old if entry.key not in keys])

    def _change(self, change: Callable[[list[Entry]], list[Entry]]) -> None:
        with _changing:
            if entries := change(self.entries()):
                write_atomically(self._path, _stored(entries))
            else:
                self._path.unlink(missing_ok=True)


def _stored(entries: list[Entry]) -> bytes:
    return json.dumps(entries, ensure_ascii=False).encode()


def entries_in(path: Path) -> tuple[list[Entry], list[str]]:
    """Of an uploaded table, with remarks on the rows that it leaves out."""
    table = open_table(path, _UPLOAD).expecting(*COLUMNS)
    text_column, label_column = (column_to_use(table, "", column) for column in COLUMNS)
    rows = read_labelled(table, text_column, label_column, whole_cells=True)
    entries = [
        Entry.checked(_DEFUSED.sub("", text), _DEFUSED.sub("", label))
        for row, text in enumerate(rows.texts)
        for label in rows.names_of(row)
    ]
    return entries, [*rows.remarks, *summarize(row for row in rows.notices if row.action == "dropped")]
