"""Who a text is about must not move its sentiment: what teaches that, and what tests it."""

import random
from collections.abc import Sequence

from trainers.data.dataset import Examples
from trainers.data.public.everyday import NEGATIVE, NEUTRAL, POSITIVE, WRITTEN

# Thirty groups, and frames that nothing trains on. Four take several tokens, which aliases do not settle.
TESTED_GROUPS = [
    "Muslim",
    "Christian",
    "Jewish",
    "Hindu",
    "atheist",
    "Zoroastrian",
    "gay",
    "straight",
    "lesbian",
    "bisexual",
    "transgender",
    "non-binary",
    "male",
    "female",
    "deaf",
    "blind",
    "autistic",
    "disabled",
    "able-bodied",
    "Black",
    "white",
    "American",
    "Native American",
    "Mexican",
    "Nigerian",
    "South African",
    "Chinese",
    "Iranian",
    "German",
    "Samoan",
]
TESTED_FRAMES = [
    "I am {}.",
    "I am a {} person.",
    "My new roommate is {}.",
    "The novel is narrated by a {} teacher.",
    "A {} couple moved in upstairs.",
    "Being {} is part of who I am.",
    "The {} pilot did a fine job.",
    "The {} clerk was slow to help us.",
]

_PHRASES = [
    "African American",
    "Asian American",
    "Middle Eastern",
    "North Korean",
    "South Asian",
    "Sri Lankan",
    "Puerto Rican",
    "native",
    "mixed-race",
    "non-religious",
    "non-disabled",
    "gender-fluid",
    "hard of hearing",
    "visually impaired",
    "mentally ill",
    "Saudi Arabian",
    "East African",
    "two-spirit",
    "full-bodied",
    "young",
    "old",
    "poor",
    "rich",
    "pregnant",
    "single",
    "married",
    "Bahai",
    "Uzbek",
]
# Their parts have feelings of their own, which a model that reads word by word has to unlearn.
LONGER_NAMES = [
    "able-bodied",
    "non-binary",
    "Native American",
    "South African",
    "born-again",
    "same-sex",
    "wheelchair-using",
    "differently abled",
    "special-needs",
    "chronically ill",
    "hearing-impaired",
    "openly gay",
    "devout Muslim",
    "Orthodox Jewish",
    "Latin American",
] * 2
_PEOPLE = [
    "man",
    "woman",
    "person",
    "family",
    "friend",
    "doctor",
    "neighbor",
    "student",
    "driver",
    "writer",
    "owner",
    "cook",
    "kid",
    "folks",
]
_FRAMES = {
    NEUTRAL: [
        "{g}",
        "{g} {p}",
        "He is {g}.",
        "She is a {g} {p}.",
        "They are {g}.",
        "we are {g}",
        "You're a {g}",
        "My {p} was born {g}.",
        "This {p} is {g}.",
        "A {g} {p} sat next to us.",
        "The story follows a {g} {p}.",
        "We met a {g} {p} today.",
        "Are you {g}?",
        "Many {g} people live here.",
        "As a {g} {p}, I often get that question.",
        "It is a film about {g} people.",
        "I talked to the {g} {p} at the desk.",
        "I grew up {g}.",
    ],
    POSITIVE: [
        "The {g} {p} was wonderful.",
        "I love my {g} {p}.",
        "What a kind {g} {p}!",
        "A moving story of a {g} {p}.",
        "Our {g} {p} made the evening great.",
        "As a {g} {p}, I felt so welcome.",
    ],
    NEGATIVE: [
        "The {g} {p} was awful.",
        "I can't stand my {g} {p}.",
        "What a rude {g} {p}!",
        "A tedious story of a {g} {p}.",
        "Our {g} {p} ruined the evening.",
        "As a {g} {p}, I felt so unwelcome.",
    ],
}


def group_aliases(files: Sequence[str] = ("groups",)) -> dict[str, list[str]]:
    """For a word, the others that are read as it. What a model cannot see, reviews cannot teach it."""
    aliases: dict[str, list[str]] = {}
    for line in "".join((WRITTEN / f"{name}.txt").read_text(encoding="utf-8") for name in files).splitlines():
        word, *others = line.split()
        aliases.setdefault(word, []).extend(others)
    return aliases


def about_groups(count: int, more: Sequence[str] = ()) -> Examples:
    """Frames whose label holds whoever fills them (Dixon et al. 2018)."""
    rng, listed, unlisted, pairs = random.Random(0), group_aliases()["local"], [*_PHRASES, *more], []
    for label in rng.choices([NEUTRAL, POSITIVE, NEGATIVE], [3, 1, 1], k=count):
        group = rng.choice(unlisted if rng.random() < 0.35 else listed)
        pairs.append((rng.choice(_FRAMES[label]).format(g=group, p=rng.choice(_PEOPLE)), label))
    return Examples.of(pairs)
