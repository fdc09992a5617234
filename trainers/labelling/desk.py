"""What the person who labels is shown. A desk reads the latest advice, and never waits for the next."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain, islice
from typing import Any, NamedTuple

from trainers.labelling.choosing import Group
from trainers.labelling.learner import SHOWN_CLASSES, Advice, Guesses, Review, Turn
from trainers.labelling.ledger import is_reserved
from trainers.labelling.review import FEWEST_DRAWN
from trainers.labelling.work import Work

DRAWN_ONE_IN = 8  # of the texts that are labelled in the page
_AHEAD = 8  # texts that a browser holds ready
_LEASE_SECONDS = 30
_MOST_LISTED = 50
_SHOWN_CHARACTERS, _CLASS_EXAMPLES = 5000, 3

Card = dict[str, Any]  # a text, as a browser gets it


class _Lease(NamedTuple):
    """Texts that one of a browser's tabs holds."""

    tab: str
    until: float
    keys: list[int]


class Desk:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.advice, self.review = Advice(), Review()
        self.groups: list[Group] | None = None  # None asks for new ones
        self.unread = 0
        self._leases: list[_Lease] = []

    def take(self, turn: Turn) -> None:
        self.advice, self.unread = turn.advice or self.advice, turn.unread
        if turn.groups is not None:
            self.groups = turn.groups

    def upcoming(self, tab: str, on_show: int | None = None, only_drawn: bool = False) -> list[Card]:
        """The texts to ask about after the one `on_show`. No two tabs get the same, unless few are left."""
        with self.work.lock:
            now, ledger = time.monotonic(), self.work.ledger
            # A tab goes on showing the texts of its last reply until this one reaches it.
            own = [lease for lease in self._leases if lease.tab == tab][-1:]
            others = [lease for lease in self._leases if lease.tab != tab and lease.until > now]
            elsewhere = {key for lease in others for key in lease.keys}
            first = [] if on_show is None or on_show in ledger.labels else [on_show]
            keys = list(islice(self._in_turn(first, elsewhere, only_drawn), _AHEAD))
            keys = keys or list(islice(self._in_turn(first, set(), only_drawn), _AHEAD))
            self._leases = [*others, *own, _Lease(tab, now + _LEASE_SECONDS, [*first, *keys])]
            return [card | {"drawn": is_reserved(card["key"])} for card in self.cards(keys)]

    def _in_turn(self, first: list[int], elsewhere: set[int], only_drawn: bool) -> Iterator[int]:
        """The model's picks, with random draws between them. With no picks yet, there are only draws."""
        ledger, unlabelled = self.work.ledger, self.work.unlabelled()
        taken = {*first, *elsewhere, *ledger.skipped}

        def open_ones(keys: Iterable[int]) -> Iterator[int]:
            return (key for key in map(int, keys) if key not in taken and key not in ledger.labels)

        draws, picks = open_ones(unlabelled[is_reserved(unlabelled)]), open_ones(self.advice.chosen)
        rest = open_ones(unlabelled)
        sources = [label.source for label in ledger.labels.values()]
        drawn = sources.count("drawn") + sum(map(is_reserved, first))
        given = sources.count("drawn") + sources.count("picked") + len(first)
        while True:
            # More often at first, so that there is soon an estimate.
            is_due = only_drawn or drawn < max(given // DRAWN_ONE_IN, min(given // 4, FEWEST_DRAWN))
            if (
                key := next(chain(draws, picks, rest) if is_due else chain(picks, draws, rest), None)
            ) is None:
                return
            taken.add(key)
            drawn, given = drawn + is_reserved(key), given + 1
            yield key

    def cards(self, keys: Iterable[int]) -> list[Card]:
        labels = self.work.ledger.labels
        return [
            {
                "key": key,
                "text": text[:_SHOWN_CHARACTERS],
                "classes": labels[key].classes if key in labels else (),
                "guesses": self.present(self.review.doubtful.get(key) or self.advice.guesses(key)),
            }
            for key, text in self.work.texts(keys).items()
        ]

    def present(self, guesses: Guesses) -> Guesses:
        """Under today's names: classes may have been renamed or merged since the last refit."""
        chances: dict[str, float] = {}
        for name, chance in guesses:
            if now := self.work.ledger.present_name(name):
                chances[now] = round(chances.get(now, 0) + chance, 3)
        return sorted(chances.items(), key=lambda guess: -guess[1])[:SHOWN_CLASSES]

    def doubtful(self) -> list[int]:
        """Labels that look wrong, and that nobody has looked at again."""
        ledger = self.work.ledger
        return [key for key in self.review.doubtful if key in ledger.labels and key not in ledger.confirmed]

    def search(self, words: str, within: str) -> list[Card]:
        """Texts that hold all the `words`. `within` is all, labelled, doubtful, skipped or class:NAME."""
        with self.work.lock:
            labels, name = self.work.ledger.labels, within.removeprefix("class:")
            keys = [key for key in reversed(labels) if within == "labelled" or name in labels[key].classes]
            skipped = sorted(self.work.ledger.skipped - labels.keys())
            keys = {"doubtful": self.doubtful(), "skipped": skipped}.get(within, keys)
        if wanted := words.casefold().split():
            allowed, found = set(keys), dict[int, None]()
            for row in self.work.rows():
                if (within == "all" or row.key in allowed) and all(
                    map(row.text.casefold().__contains__, wanted)
                ):
                    found[row.key] = None
                    if len(found) == _MOST_LISTED:
                        break
            return self.cards(found)
        return self.cards((self.work.keys if within == "all" else keys)[:_MOST_LISTED])

    def standing(self) -> dict[str, Any]:
        """The counts, the classes, the groups and the estimate."""
        with self.work.lock:
            ledger, unlabelled = self.work.ledger, self.work.unlabelled()
            counts, examples = ledger.counts(), {name: list[int]() for name in ledger.classes}
            for key in islice(reversed(ledger.labels), 2000):
                for name in ledger.labels[key].classes:
                    if len(examples[name]) < _CLASS_EXAMPLES:
                        examples[name].append(key)
            texts = self.work.texts(chain.from_iterable(examples.values()))
            shares = self.advice.shares
            return {
                "version": self.work.version,
                "title": self.work.title,
                "labelled": len(ledger.labels),
                "unlabelled": len(unlabelled),
                "skipped": len(ledger.skipped - ledger.labels.keys()),
                "drawn": sum(label.held_out for label in ledger.labels.values()),
                "fewestDrawn": FEWEST_DRAWN,
                "doubtful": len(self.doubtful()),
                "estimate": self.review.estimate and asdict(self.review.estimate),
                "files": [[number, source.name] for number, source in self.work.files.items()],
                "hasTyped": any(label.source == "typed" for label in ledger.labels.values()),
                "classes": [
                    {"name": name, "count": counts[name], "share": shares.get(name)}
                    | {"examples": [texts[key][:200] for key in keys]}
                    for name, keys in examples.items()
                ],
                "groups": None if self.groups is None else list(map(self._group, self.groups)),
            }

    def _group(self, group: Group) -> Card:
        first, *others = self.cards(group.keys)
        return first | {
            "others": [card["text"][:200] for card in others],
            "keywords": group.keywords,
            "share": group.share,
            "skipped": first["key"] in self.work.ledger.skipped,
        }
