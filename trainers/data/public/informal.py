"""How people type: emoji, emoticons, slips of the finger and stretched words."""

import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from trainers.data.dataset import Examples
from trainers.data.public.everyday import MARKS, NEUTRAL, WRITTEN

_SKIN_TONES = "🏻🏼🏽🏾🏿"
_SEXES = "\u200d♀\ufe0f", "\u200d♂\ufe0f"
_SHORTEST_MISSPELT = 5  # letters; a slip in a shorter word is often another word
_RARER = 100  # a spelling counts as a slip if the word is this many times as common


def faces() -> dict[int, list[str]]:
    lines = (WRITTEN / "emoji.txt").read_text(encoding="utf-8").splitlines()
    return {MARKS[line[0]]: line.split()[1:] for line in lines}


def with_faces(examples: Examples, count: int) -> Examples:
    """Faces alone, after a text that agrees, and after a neutral one, to which they give their feeling."""
    rng, by_label, pairs = random.Random(0), faces(), []
    short = {
        label: [text for text in examples.where(examples.labels == label).texts if len(text) < 60]
        for label in by_label
    }
    every = [(face, label) for label, own in by_label.items() for face in own]
    for face, label in rng.choices(every, k=count):
        row = " ".join(
            [face, *rng.choices([face, face, rng.choice(by_label[label])], k=rng.choice([0, 0, 1, 2]))]
        )
        kind = rng.random()
        text = "" if kind < 0.25 else rng.choice(short[NEUTRAL if kind < 0.8 else label]).rstrip(".")
        pairs.append((f"{text} {row}".strip(), label))
    return Examples.of(pairs)


def emoji_aliases() -> dict[str, list[str]]:
    """An emoji means the same in any skin tone, sex or style."""
    endings = [tone + sex for tone in ("", "\ufe0f", *_SKIN_TONES) for sex in ("", *_SEXES)][1:]
    people = "👍👌👏🙌🙏💪🤘🤙✌🫶🤝👎🖕🤦👋👉👇🤷"
    return {
        face: [face + ending for ending in (endings if face in people else ["\ufe0f"])]
        for own in faces().values()
        for face in own
        if not face.isascii()
    }


def misspellings(words: Sequence[str], counts: Mapping[str, int]) -> dict[str, list[str]]:
    """For each word, its slips. One that two share goes to the earlier, and a real word stays itself."""
    taken, aliases = set(words), {}
    for word in words:
        slips = {slip for slip in _slips(word) if counts.get(slip, 0) * _RARER <= counts[word]} - taken
        aliases[word], taken = sorted(slips), taken | slips
    return aliases


def _slips(word: str) -> Iterator[str]:
    for place, letter in enumerate(word):
        before, after = word[:place], word[place + 1 :]
        if letter in "aeiouy" or not after:
            yield from (before + letter * times + after for times in (3, 4, 5))
        if len(word) >= _SHORTEST_MISSPELT - 1:
            yield before + letter * 2 + after
        if len(word) >= _SHORTEST_MISSPELT and place:
            yield before + after
            yield before + after[:1] + letter + after[1:]


def most_telling(words: list[str], by_label: np.ndarray, count: int) -> list[str]:
    """Those whose counts [2, words] in negative and positive texts lean furthest for their number."""
    negative, positive = (by_label + 1) / (by_label + 1).sum(1, keepdims=True)
    lean = np.abs(np.log(positive / negative)) * by_label.sum(0) ** 0.3
    ranked = (words[number] for number in np.argsort(-lean, kind="stable"))
    return [word for word in ranked if word.isascii() and word.isalpha() and len(word) > 2][:count]
