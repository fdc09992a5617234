"""The site's scripts against Python's: probabilities, labels, notes and explanations."""

import gzip
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

import trainers
from tests.made_up import topic_rows, train_here, write_table
from tests.site.browsing import awkward_texts, site_answers
from tests.test_export import ARCHITECTURES, WORDS, model_with_rules, untrained_model
from tests.test_privacy import ROWS, SECRETS
from trainers.insight.explanation import influences_on
from trainers.nets.options import NgramOptions, TextCNNOptions

NAMES = ["Kowalczyk", "Nakamura", "de", "la", "Cruz", "o'neil", "-"]
PRIVATE = {"columns": ("text", "label")}  # so that its words leave as digests
CASES = {
    "words": lambda folder: untrained_model(folder, ARCHITECTURES[::2]),
    "digests": lambda folder: untrained_model(folder, ARCHITECTURES[1::2], **PRIVATE),
    "pieces of words": lambda folder: untrained_model(
        folder, [NgramOptions(character_order=5), NgramOptions(character_order=1, word_order=3)], **PRIVATE
    ),
    "capitals": lambda folder: untrained_model(
        folder, [NgramOptions(character_order=4), TextCNNOptions()], tokenizer="capitalized-letters"
    ),
    "any script": lambda folder: untrained_model(
        folder, [NgramOptions(character_order=2), TextCNNOptions()], tokenizer="characters"
    ),
    "encoders and rules": model_with_rules,
    "surname": lambda folder: "surname-world",
}


@pytest.mark.parametrize("case", CASES)
def test_every_architecture_answers_and_explains_as_in_python(tmp_path, www, open_site, case):
    model, unicode, precision, repeats = CASES[case](tmp_path / "model"), unicodedata, None, 5
    if case == "encoders and rules":
        # The subword libraries go by different years of Unicode. The app explains a long text in one pass.
        unicode, precision, repeats = unicodedata.ucd_3_2_0, 0.9, 1
    explained = ["It didn’t, Straße!", " ".join(WORDS[:9] * repeats)]
    texts = explained + awkward_texts(
        150, NAMES if case == "surname" else WORDS, longest=200, unicode=unicode
    )
    site = trainers.export(model, "site", www / case.replace(" ", "-"), precision=precision)
    answers = site_answers(open_site(site, "licences.txt"), texts, explained=len(explained))
    classifier = trainers.load(model)
    for number, task in enumerate(classifier.card.tasks):
        expected = classifier.predict(texts, task.name, precision=precision)
        assert np.std([max(p.probabilities.values()) for p in expected if p.probabilities]) > 0.001
        for found, wanted in zip((answer[number] for answer in answers), expected, strict=True):
            where, chosen = (task.name, wanted.text), [task.labels[label] for label in found["chosen"]]
            assert found["probabilities"] == pytest.approx([*wanted.probabilities.values()], abs=1e-4), where
            assert " ".join(found["notes"]) == (wanted.note or ""), where
            assert found["answered"] == (wanted.label is not None), where
            if wanted.label:
                assert chosen == (wanted.labels if task.several else [wanted.label]), where
            if "why" in found:
                likeliest = replace(wanted, label=task.labels[found["ranking"][0]])
                influences = influences_on(classifier, likeliest, task.name)
                assert influences
                assert found["why"] == [
                    [i.text, i.known, pytest.approx(i.weight, abs=1e-3)] for i in influences
                ]


def test_a_site_holds_no_word_of_the_table_nor_its_name(tmp_path):
    table = write_table(tmp_path / "patients-march.csv", [*ROWS, *topic_rows(4)])
    quick = {"epochs": 2, "nbsvm.epochs": 1}
    run = train_here(tmp_path / "run", "own-data", data_file=table, architecture="ngrams", **quick)
    site = trainers.export(run.folder, "site", tmp_path / "site")
    files = [path for path in site.rglob("*") if path.is_file() and "onnxruntime" not in path.name]
    readable = b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".bin" else path.read_bytes() for path in files
    )
    assert b'"concealed":true' in readable
    assert [secret for secret in [*SECRETS, str(tmp_path)] if secret.encode() in readable] == []
