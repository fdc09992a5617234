"""What a site's scripts need to know of a model, besides its network: `Description` in classifier.js."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from itertools import chain, groupby
from typing import Any

import numpy as np
import regex
from anyascii import anyascii

from trainers.data.features.coverage import is_emoji, is_punctuation, script_of
from trainers.data.features.ngrams import NgramTable
from trainers.data.features.subwords import Subwords
from trainers.data.features.tokenizers import LetterTokenizer
from trainers.data.features.vocabulary import are_digests
from trainers.exporting.rules import task_rules
from trainers.model.card import Card, TaskCard
from trainers.model.classifier import MAX_CHARACTERS, NO_OPINION, UNFAMILIAR, Classifier

_CODE_POINTS = range(0x34000), range(0xE0000, 0xE0200)  # the rest is unassigned, or for private use
_IN_A_NAME = regex.compile(r"[\p{M}[\p{L}&&[\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}]]]", regex.VERSION1)


def reading_files(classifier: Classifier, precisions: Iterable[float]) -> dict[str, bytes]:
    """The description, and each n-gram table's arrays."""
    files: dict[str, bytes] = {}
    members: dict[int, dict[str, Any]] = {}
    for number, features in enumerate(classifier.features.values()):
        member: dict[str, Any] = {"words": features.words, "concealed": are_digests(features.words)}
        if isinstance(features, NgramTable):
            member |= asdict(features.hashing) | {"weighting": features.weighting}
            files[f"kept_{number}"] = features.kept.tobytes()
            files[f"scales_{number}"] = features.scales.astype(np.float32).tobytes()
        elif isinstance(features, Subwords):
            if any(other.get("key") == features.key for other in members.values()):
                continue
            settings, vocabulary = map(json.loads, features.script_files().values())
            member = settings | {"tokenizer": vocabulary}
        members[number] = member | {"kind": features.kind}
    card, tokenizer = classifier.card, classifier.tokenizer
    description = {
        "tokenizer": {
            "name": card.tokenizer,
            "unit": tokenizer.unit,
            "ask": tokenizer.ask,
            "gap": tokenizer.gap,
            "aliases": card.aliases,
        },
        "max_tokens": card.max_tokens,
        "max_characters": MAX_CHARACTERS,
        "cost": max(features.cost for features in classifier.features.values()),
        "characters": _character_tables()
        | {"romanized": _romanized() if isinstance(tokenizer, LetterTokenizer) else {}},
        "members": members,
        "tasks": [_task(card, task, precisions) for task in card.tasks],
    }
    return files | {"description": json.dumps(description, separators=(",", ":")).encode()}


def _task(card: Card, task: TaskCard, precisions: Iterable[float]) -> dict[str, Any]:
    """`Task` in rules.js."""
    return task_rules(card, task) | {
        "name": task.name,
        "labels": task.labels,
        "no_opinion": {"confidence": card.no_opinion_below, "note": NO_OPINION},
        "unfamiliar_note": UNFAMILIAR,
        "cuts": {
            str(precision): {
                "confidence": cut.confidence,
                "note": f"Not sure enough for {100 * precision:g}% precision.",
            }
            for precision in precisions
            if (cut := task.cut_for(precision))
        },
    }


def _characters() -> str:
    return "".join(map(chr, chain(*_CODE_POINTS)))


@cache
def _character_tables() -> dict[str, Any]:
    def traits(character: str) -> tuple[str, str]:
        tests = {"e": is_emoji, "p": is_punctuation, "a": str.isalnum, "d": str.isdigit}
        return "".join(kind for kind, holds in tests.items() if holds(character)), script_of(character)

    characters = _characters()
    runs = [(ord(next(alike)), *shared) for shared, alike in groupby(characters, traits)]
    tables: dict[str, Any] = dict(zip(("starts", "kinds", "scripts"), zip(*runs, strict=True), strict=True))
    folded = {letter: letter.casefold() for letter in characters if letter.casefold() != letter.lower()}
    return tables | {"folded": folded}


@cache
def _romanized() -> dict[str, str]:
    spellings = {
        letter: "".join(filter(str.isalpha, anyascii(letter).lower()))
        for letter in _IN_A_NAME.findall(_characters())
    }
    return {letter: spelling for letter, spelling in spellings.items() if spelling}
