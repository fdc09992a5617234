"""Each user's tables and labels: who may open which, and how much room they may take."""

import shutil
from pathlib import Path
from threading import Lock

from demo.hosting.visitor_files import VisitorFiles
from demo.hosting.visitors import User
from trainers.data.tables import Limits
from trainers.encoders.store import KNOWN
from trainers.errors import UserError
from trainers.labelling.coach import Coach, Pupil
from trainers.labelling.ledger import Act
from trainers.labelling.tables import Brought, add_table, has_file
from trainers.labelling.vectors import EncoderReader
from trainers.labelling.work import GONE, STORE, Listed, Work, list_works
from trainers.runs.run import new_folder

_KIND = "labels"
_ROW_BYTES, _VECTOR_BYTES = 80, 776  # in the store besides its text; and from one of the known encoders
_UNCHECKED_ACTS = 200  # between two looks at a visitor's room, which walk through all visitors' files
_SMALL_ACT = 1000  # characters


class Works:
    def __init__(self, files: VisitorFiles, encoders: list[str]) -> None:
        """`encoders` are those that visitors may use."""
        self._files, self._encoders, self._bringing = files, encoders, Lock()
        self.coach = Coach()

    def encoders(self, user: User) -> list[str]:
        return list(dict.fromkeys([*KNOWN, *self._encoders])) if user.is_owner else self._encoders

    def listed(self, user: User) -> list[Listed]:
        return list_works(self._files.works(user)) if user.is_owner or user.name else []

    def has(self, user: User, name: str) -> bool:
        return name in (path.parent.name for path in self._files.works(user).glob(f"*/{STORE}"))

    def open(self, user: User, name: str) -> Pupil:
        """Every look-up by name goes through here."""
        return self.coach.pupil(self._folder(user, name), self.encoders(user))

    def begin(self, user: User) -> str:
        """An empty work's name."""
        self._check_room(user)
        return Work.create(new_folder(_KIND, self._files.works(user))).folder.name

    def bring(self, user: User, brought: Brought, into: str = "") -> tuple[str, bool]:
        """The name of the work that now has the table, and whether it had it before."""
        source, table = brought.source(), brought.table
        with self._bringing:  # two tabs, or two clicks, get one work
            for listed in self.listed(user):
                if into in ("", listed.folder.name) and has_file(listed.files, source):
                    return listed.folder.name, True
            texts = (
                table.row_count
                * sum(len("".join(cells).encode()) for cells in table.sample)
                // len(table.sample)
            )
            vectors = _VECTOR_BYTES * min(table.row_count, EncoderReader.most_texts)
            self._check_room(
                user, brought.path.stat().st_size + texts + _ROW_BYTES * table.row_count + vectors
            )
            name = into or self.begin(user)
            try:
                desk = self.open(user, name).desk
                add_table(desk.work, brought, self._limits(user))
                desk.groups = None  # the new texts may make new ones
            except BaseException:
                if not into:
                    self.delete(user, name)
                raise
            return name, False

    def record(self, user: User, work: Work, acts: list[Act]) -> list[str]:
        """Returns why each act that was not stored makes no sense."""
        sizes = [len(act.text) + sum(map(len, act.classes)) for act in acts]
        if work.version % _UNCHECKED_ACTS + len(acts) >= _UNCHECKED_ACTS or max(sizes) > _SMALL_ACT:
            self._check_room(user, sum(sizes))
        return work.record(acts)

    def delete(self, user: User, name: str) -> None:
        folder = self._folder(user, name)
        self.coach.forget(folder)
        (folder / STORE).unlink()  # first, so that nothing more is written beside it
        shutil.rmtree(folder, ignore_errors=True)

    def _folder(self, user: User, name: str) -> Path:
        if not self.has(user, name):
            raise UserError(GONE)
        return self._files.works(user) / name

    def _limits(self, user: User) -> Limits:
        return Limits() if user.is_owner else self._files.limits.tables

    def _check_room(self, user: User, more: int = 0) -> None:
        if not user.is_owner:
            self._files.check_room(user, more)
