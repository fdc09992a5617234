"""A work: one folder with a person's tables, and a SQLite file of their rows and of all that was said.

Each act is on the disk before it is acknowledged. Any number of threads and processes may hold a work open.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import numpy as np

from trainers.data.tables import Limits, label_key
from trainers.errors import UserError
from trainers.labelling.ledger import Act, Classes, Ledger, key_of
from trainers.model.classifier import MAX_CHARACTERS
from trainers.settings import Record

FORMAT = 1
STORE = "work.sqlite"
TYPED = 0  # the number of the file in which typed examples stand
LONGEST_NAME = 200
GONE = "That table is not here any more."

_SCHEMA = f"""
BEGIN;
CREATE TABLE files (number INTEGER PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE rows (file INTEGER, line INTEGER, key INTEGER, text TEXT, classes TEXT, held_out INTEGER);
CREATE INDEX rows_by_key ON rows (key, file);
CREATE TABLE log (number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, time REAL, act TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class SourceFile(Record):
    """A table that was brought, and how it was read."""

    name: str
    digest: str
    text_column: str
    label_column: str  # empty if it has no labels
    encoding: str
    has_split: bool = False


class StoredRow(NamedTuple):
    file: int
    line: int
    key: int
    text: str
    classes: Classes | None  # as the file has them; None is a blank, and () says that none applies
    held_out: bool


class Work:
    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, RLock()
        self.version = 0  # the number of the last act that has been taken in
        self.ledger, self.files = Ledger(), dict[int, SourceFile]()
        self.keys = np.zeros(0, np.int64)  # of the files' texts, in order
        self.refresh()

    @classmethod
    def create(cls, folder: Path) -> "Work":
        folder.mkdir(parents=True)
        with closing(sqlite3.connect(folder / STORE)) as store:
            store.executescript(_SCHEMA)
        return cls(folder)

    @property
    def title(self) -> str:
        return title_of(self.files)

    def path_of(self, number: int) -> Path:
        return self.folder / "files" / str(number) / self.files[number].name

    def refresh(self) -> None:
        """Take in what has been added to the log since the last look."""
        with self.lock, _opened(self.folder) as store:
            new = _acts_after(store, self.version)
            if any(act.do == "undo" for act in new.values()):
                new, self.ledger = _acts_after(store, 0), Ledger()
            undone = {act.text for act in new.values() if act.do == "undo"}
            for act in new.values():
                if act.id in undone:
                    continue
                if act.do == "file":
                    query = "SELECT key, classes, held_out FROM rows WHERE file = ? AND classes IS NOT NULL"
                    rows = store.execute(query, [act.key])
                    self.ledger.add_file(act.key, ((key, _classes(own), held) for key, own, held in rows))
                else:
                    self.ledger.apply(act)
            if any(act.do == "file" for act in new.values()) and (files := _files_in(store)) != self.files:
                numbers = ", ".join(map(str, files))
                found = store.execute(f"SELECT DISTINCT key FROM rows WHERE file IN ({numbers}) ORDER BY key")
                self.files, self.keys = files, np.fromiter((key for (key,) in found), np.int64)
            self.version = max(new, default=self.version)

    def record(self, acts: Sequence[Act]) -> list[str]:
        """Store the acts that make sense, all at once. Returns why each other one does not."""
        refusals = []
        with self.lock:
            with _opened(self.folder) as store:
                names = set(map(label_key, self.ledger.classes))
                for act in acts:
                    try:
                        act = _checked(store, act, names)
                    except UserError as refusal:
                        refusals.append(str(refusal))
                        continue
                    if _log(store, act) and act.do == "example":
                        row = TYPED, 0, act.key, act.text, None, False
                        store.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)", row)
            self.refresh()
        return refusals

    @contextmanager
    def adding(self, source: SourceFile, rows: Iterable[StoredRow]) -> Iterator[Path]:
        """Yield the place for a file's copy. Its rows count once the copy is there."""
        spelled = cache(lambda classes: None if classes is None else json.dumps(classes))
        with self.lock:
            with _opened(self.folder) as store:
                added = store.execute("INSERT INTO files VALUES (NULL, ?)", [source.model_dump_json()])
                number = added.lastrowid or 0
                store.executemany(
                    "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)",
                    ((number, line, key, text, spelled(own), held) for _, line, key, text, own, held in rows),
                )
                _log(store, Act(id=f"file {number}", do="file", key=number))
                (place := self.folder / "files" / str(number)).mkdir(parents=True, exist_ok=True)
                yield place / source.name
            self.refresh()

    def unlabelled(self) -> np.ndarray:
        """The keys of the texts that have no label, in order."""
        with self.lock:
            return self.keys[~np.isin(self.keys, np.fromiter(self.ledger.labels, np.int64))]

    def texts(self, keys: Iterable[int]) -> dict[int, str]:
        """By key, in the order of `keys`. One that names no text is left out."""
        query = "SELECT text FROM rows WHERE key = ? LIMIT 1"
        with _opened(self.folder) as store:
            return {
                key: found[0] for key in map(int, keys) if (found := store.execute(query, [key]).fetchone())
            }

    def rows(self) -> Iterator[StoredRow]:
        """File by file, and then the typed examples."""
        for condition in ("file != ?", "file = ?"):
            last = 0
            while True:  # in pieces, so that no label waits for a slow reader
                with _opened(self.folder) as store:
                    query = f"SELECT rowid, * FROM rows WHERE rowid > ? AND {condition} LIMIT 5000"
                    piece = store.execute(query, [last, TYPED]).fetchall()
                if not piece:
                    break
                last = piece[-1][0]
                for _, file, line, key, text, classes, held_out in piece:
                    if file == TYPED or file in self.files:
                        yield StoredRow(file, line, key, text, classes and _classes(classes), held_out)

    def classes_of(self, row: StoredRow) -> Classes | None:
        """Today's. Copies of a text keep their own labels, even if those differ, until it is corrected."""
        if not (label := self.ledger.labels.get(row.key)):
            return None
        own = self.ledger.filed_names(row.file, row.classes or ()) if label.file == row.file else ()
        return own or label.classes

    def row_count(self) -> int:
        with _opened(self.folder) as store:
            return store.execute("SELECT coalesce(max(rowid), 0) FROM rows").fetchone()[0]


class Listed(NamedTuple):
    folder: Path
    files: dict[int, SourceFile]
    changed: float


def list_works(parent: Path) -> list[Listed]:
    """The last to be changed first. One that holds nothing, or cannot be read, is passed over."""
    found = []
    for path in parent.glob(f"*/{STORE}"):
        with suppress(UserError, OSError), _opened(path.parent) as store:
            if store.execute("SELECT 1 FROM log").fetchone():
                found.append(Listed(path.parent, _files_in(store), path.stat().st_mtime))
    return sorted(found, key=lambda listed: -listed.changed)


def title_of(files: dict[int, SourceFile]) -> str:
    names = [source.name for source in files.values()] or ["Typed examples"]
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


@contextmanager
def _opened(folder: Path) -> Iterator[sqlite3.Connection]:
    """What is written inside the block is one transaction."""
    if not (folder / STORE).is_file():
        raise UserError(GONE)
    try:
        address = f"{(folder / STORE).resolve().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, timeout=60, uri=True)) as store, store:
            if store.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise UserError("These labels were stored by a newer TextLab. Upgrade to open them.")
            yield store
    except sqlite3.DatabaseError as error:
        raise UserError(f"The labels cannot be read or saved: {error}.") from error


def _acts_after(store: sqlite3.Connection, number: int) -> dict[int, Act]:
    found = store.execute("SELECT number, act FROM log WHERE number > ? ORDER BY number", [number])
    return {number: Act.model_validate_json(act) for number, act in found}


def _files_in(store: sqlite3.Connection) -> dict[int, SourceFile]:
    """Without those whose adding was undone."""
    found = store.execute(
        """SELECT number, description FROM files WHERE NOT EXISTS (
            SELECT 1 FROM log
            WHERE json_extract(act, '$.do', '$.text') = json_array('undo', 'file ' || files.number)
        ) ORDER BY number"""
    )
    return {number: SourceFile.model_validate_json(description) for number, description in found}


def _log(store: sqlite3.Connection, act: Act) -> bool:
    """Whether it is new."""
    entry = act.id, time.time(), act.model_dump_json(exclude_defaults=True)
    return bool(store.execute("INSERT OR IGNORE INTO log VALUES (NULL, ?, ?, ?)", entry).rowcount)


@lru_cache(maxsize=4096)
def _classes(stored: str) -> Classes:
    return tuple(json.loads(stored))


def _checked(store: sqlite3.Connection, act: Act, names: set[str]) -> Act:
    """Tidied. `names` holds the `label_key` of each class, and gains the act's."""
    act = act.but(classes=tuple(" ".join(name.split()) for name in act.classes), text=act.text.strip())
    keys = set(map(label_key, act.classes))
    if act.do == "file" or (act.do == "rename" and len(act.classes) != 2):
        raise UserError("That request makes no sense. Reload the page.")
    if "" in keys or any(len(name) > LONGEST_NAME and label_key(name) not in names for name in act.classes):
        raise UserError(f"A class's name needs 1 to {LONGEST_NAME} characters.")
    if act.do != "rename" and len(names | keys) > Limits().classes:
        raise UserError(f"There may be {Limits().classes:,} classes at most.")
    if len(act.text) > MAX_CHARACTERS or (act.do == "example" and not act.text):
        raise UserError(f"An example needs 1 to {MAX_CHARACTERS:,} characters.")
    is_known = store.execute("SELECT 1 FROM rows WHERE key = ?", [act.key]).fetchone()
    if act.do in ("label", "skip") and not is_known:
        raise UserError("That text is not in this table.")
    names |= keys
    return act.but(key=key_of(act.text)) if act.do == "example" else act
