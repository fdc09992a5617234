"""Several names in one string: labels such as `late#rude`, and choices of columns such as `subject,body`."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain, pairwise

from .labels import label_key

SEPARATORS = ";|#,"
_MOST_PIECES = 12  # of one name that holds the separator itself


def known_parts(joined: str, separator: str, is_known: Callable[[str], bool]) -> list[str] | None:
    """`joined` as a row of known names, which may hold the separator themselves. None if it is not one."""
    pieces, parts, start = joined.split(separator), [], 0
    while start < len(pieces):
        for stop in range(min(len(pieces), start + _MOST_PIECES), start, -1):
            if is_known(part := separator.join(pieces[start:stop]).strip()):
                parts.append(part)
                break
        else:
            if pieces[start].strip():
                return None
        start = stop
    return parts or None


def split_as_known(label: str, keys: Collection[str]) -> list[str] | None:
    """The labels in `label`, if each has one of a model's `keys`."""

    def is_known(part: str) -> bool:
        key = label_key(part)
        return key in keys and key.count(",") == part.count(",")  # 3,0 is two labels here, and not 3.0

    readings = (known_parts(label, separator, is_known) for separator in SEPARATORS)
    return next(filter(None, readings), None)


def split_joined(labels: Iterable[str]) -> dict[str, list[str]]:
    """The parts of each of a column's labels. Only the column as a whole shows which marks separate."""
    parts = {label: [label] for label in labels}
    for separator in SEPARATORS:
        if splits := _split_at(separator, set(chain.from_iterable(parts.values()))):
            parts = {
                label: [piece for part in own for piece in splits.get(part, [part])]
                for label, own in parts.items()
            }
    return parts


def _split_at(separator: str, labels: set[str]) -> dict[str, list[str]]:
    if not any(separator in label for label in labels):
        return {}
    pieces = {label: [part for part in label.split(separator) if part.strip()] for label in labels}
    if separator == ",":
        if _are_decimals([label.strip() for label in labels if "," in label]):
            return {}
        pieces = _with_phrases_whole(pieces)
    if not _combine_freely({tuple(map(label_key, own)) for own in pieces.values()}):
        return {}
    return {label: [part.strip() for part in own] for label, own in pieces.items() if separator in label}


def _are_decimals(labels: list[str]) -> bool:
    """Ratings in halves, or grades such as 3,3, which no list of labels would repeat."""
    if not all(re.fullmatch(r"-?\d+,\d+", label) for label in labels):
        return False
    pairs = [label.split(",") for label in labels]
    return all(end in ("0", "00", "5", "50") for _, end in pairs) or any(start == end for start, end in pairs)


def _with_phrases_whole(pieces: dict[str, list[str]]) -> dict[str, list[str]]:
    """Joins words again that never occur apart, as in `Billing, invoices`."""
    keyed = {label: list(map(label_key, own)) for label, own in pieces.items()}
    uses = Counter(chain.from_iterable(keyed.values()))
    together = Counter(chain.from_iterable(map(pairwise, keyed.values())))
    whole = {}
    for label, own in pieces.items():
        whole[label] = parts = own[:1]
        for piece, (before, key) in zip(own[1:], pairwise(keyed[label]), strict=True):
            if uses[before] == uses[key] == together[before, key] and not key.isdigit():
                parts[-1] += f",{piece}"
            else:
                parts.append(piece)
    return whole


def _combine_freely(rows: set[tuple[str, ...]]) -> bool:
    """Whether the parts also stand alone or change places, which the levels of `Billing|Refund` do not."""
    places: dict[str, set[int]] = {}
    for row in rows:
        for place, part in enumerate(row):
            places.setdefault(part, set()).add(place)
    are_free = [[(part,) in rows or len(places[part]) > 1 for part in row] for row in rows if len(row) > 1]
    return any(map(all, are_free)) and sum(map(sum, are_free)) > 0.6 * sum(map(len, are_free))
