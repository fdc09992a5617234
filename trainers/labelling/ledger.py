"""What a person has said about a table's texts. It is worked out from a log, to which acts are only added."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

from pydantic import Field

from trainers.data.dataset import text_key
from trainers.data.tables import label_key
from trainers.settings import Settings

RESERVED_ONE_IN = 6
KEY_BITS = 53  # as many as a browser's numbers hold

Classes = tuple[str, ...]


def key_of(text: str) -> int:
    """A text's name, which its copies share. In the order of their keys, texts are shuffled for good."""
    hashed = blake2b(text_key(text).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(hashed) >> (64 - KEY_BITS)


def is_reserved(key: Any) -> Any:
    """Whether a text, or each of an array, is one that may be held out. The model never picks those."""
    return key % RESERVED_ONE_IN == 0


class Act(Settings):
    """`label` gives the text `key` its `classes`, and `example` does so for a typed `text`.

    `add` and `remove` take classes. `rename` takes the old name and the new, and merges if that is taken.
    For `undo`, `text` is an act's id, and for `encoder` it is a name. For `file`, `key` is a file's number.
    """

    id: str = Field(min_length=1, max_length=64)  # an act that is sent twice counts once
    do: Literal["label", "example", "skip", "add", "remove", "rename", "undo", "encoder", "file"]
    key: int = Field(0, ge=0, lt=1 << KEY_BITS)
    classes: Classes = ()
    text: str = ""
    drawn: bool = False  # the text was shown because it was drawn at random
    typed: bool = False  # the names were typed, and not picked from a list that may be out of date


class Label(NamedTuple):
    classes: Classes
    source: Literal["file", "typed", "drawn", "picked"]  # how the text first came to be labelled
    held_out: bool
    file: int  # the number of the file that gave these classes; 0 if they were given in the page


class Ledger:
    def __init__(self) -> None:
        self.labels: dict[int, Label] = {}
        self.skipped: set[int] = set()
        self.confirmed: set[int] = set()  # texts whose label has been looked at a second time
        self.encoder = "auto"
        self.is_as_filed = True  # no act has touched what the files say
        self._names: dict[str, str] = {}  # of the classes, by `label_key`
        self._renamed: dict[str, str] = {}  # the present name, by the `label_key` of an earlier one
        self._filed: dict[int, Classes] = {}  # what the files last said, as they spelled it
        self._filed_names: dict[tuple[int, str], str | None] = {}  # what each file's classes have become

    @property
    def classes(self) -> list[str]:
        return list(self._names.values())

    def present_name(self, name: str) -> str | None:
        """What the class that is, or once was, called `name` is called now."""
        key = label_key(name)
        return self._names.get(key) or self._renamed.get(key)

    def present_names(self, names: Iterable[str]) -> Classes:
        return tuple(dict.fromkeys(filter(None, map(self.present_name, names))))

    def filed_names(self, file: int, names: Classes) -> Classes:
        """What has become of a file's classes. One of their old names may be another class's by now."""
        return tuple(dict.fromkeys(filter(None, (self._filed_names.get((file, name)) for name in names))))

    def counts(self) -> Counter[str]:
        return Counter(name for label in self.labels.values() for name in label.classes)

    def apply(self, act: Act) -> None:
        self.is_as_filed &= act.do in ("skip", "add", "encoder", "undo")
        match act.do:
            case "label" | "example":
                self._label(act)
            case "skip":
                self.skipped.add(act.key)
            case "add":
                self._admit(act.classes, typed=True)
            case "remove":
                for name in self.present_names(act.classes):
                    self._replace(name, None)
            case "rename" if old := self.present_name(act.classes[0]):
                is_respelled = label_key(old) == label_key(new := act.classes[1])
                self._replace(old, new if is_respelled else self._names.get(label_key(new), new))
            case "encoder":
                self.encoder = act.text

    def add_file(self, number: int, rows: Iterable[tuple[int, Classes, bool]]) -> None:
        """Each labelled row's key, classes, and whether it is held out.

        Only what a file says anew counts, so last week's rows do not undo the corrections made since.
        """
        said: dict[int, list[Classes]] = {}
        trained_on = set()
        for key, classes, held_out in rows:
            said.setdefault(key, []).append(classes)
            if not held_out:
                trained_on.add(key)
        admitted: dict[Classes, Classes] = {}
        for key, copies in said.items():
            for classes in copies:
                if classes not in admitted:
                    admitted[classes] = self._admit(classes, typed=False)
                    self._filed_names |= {(number, name): self.present_name(name) for name in classes}
            classes = copies[0] if len(copies) == 1 else Counter(copies).most_common(1)[0][0]
            if self._filed.get(key) == classes:
                continue
            self._filed[key] = classes
            if before := self.labels.get(key):
                self.labels[key] = before._replace(classes=admitted[classes], file=number)
            else:
                self.labels[key] = Label(admitted[classes], "file", key not in trained_on, number)

    def _label(self, act: Act) -> None:
        classes, is_drawn = self._admit(act.classes, act.typed), act.drawn and is_reserved(act.key)
        self.skipped.discard(act.key)
        if not classes:
            self.labels.pop(act.key, None)
        elif before := self.labels.get(act.key):
            self.labels[act.key] = before._replace(classes=classes, file=0)
            self.confirmed.add(act.key)
        elif act.do == "example":
            self.labels[act.key] = Label(classes, "typed", False, 0)
        else:
            self.labels[act.key] = Label(classes, "drawn" if is_drawn else "picked", is_drawn, 0)

    def _admit(self, names: Classes, typed: bool) -> Classes:
        """Their present names. A name that is new makes a class, and so does an old one that is `typed`."""
        for name in names:
            if typed or not self.present_name(name):
                self._names.setdefault(label_key(name), name)
        return self.present_names(names)

    def _replace(self, old: str, new: str | None) -> None:
        """Wherever `old` stands. With no `new`, it goes."""
        names = [new if name == old else name for name in self._names.values()]
        self._names = {label_key(name): name for name in names if name}
        earlier = self._renamed | {label_key(old): old}
        self._renamed = {key: now for key, name in earlier.items() if (now := new if name == old else name)}
        self._filed_names |= {filed: new for filed, name in self._filed_names.items() if name == old}
        for key, label in list(self.labels.items()):
            if old not in label.classes:
                continue
            if classes := self.present_names(label.classes):
                self.labels[key] = label._replace(classes=classes)
            else:
                del self.labels[key]
