"""`evaluate --min-accuracy`, on the shipped toy: it knows that "i love you" is good and "i hate you" bad."""

import io
import json
import os
import sys

import pytest

from tests.made_up import write_table
from trainers.cli.arguments import main

PASSING = [("i love you", "good"), ("i hate you", "BAD")]


@pytest.fixture
def evaluate(capsys, tmp_path):
    def evaluate(rows, *flags):
        table = write_table(tmp_path / "list.csv", rows)
        return main(["evaluate", "textcnn", "--data", str(table), *flags]), *capsys.readouterr()

    return evaluate


def test_failures_are_named_by_their_lines_in_the_file(evaluate):
    rows = [
        ("so so", "meh"),
        ("i love\nyou", "good"),
        ("", "bad"),
        ("this is awful", "good"),
        ("zebra", "bad"),
    ]
    code, output, _ = evaluate(rows, "--min-accuracy", "1")
    assert code == 1
    assert output.splitlines() == [
        "line 6: “this is awful”: wanted good, got bad",
        "line 7: “zebra”: wanted bad, got no answer",
        "list.csv: 1 of 3 pass (33.3%), which is under the minimum of 100%. "
        "Left out, for a label that the model lacks: 1.",
    ]


def test_rows_with_no_label_or_two_are_told_of_and_shift_no_line(evaluate):
    rows = [("he loves me", ""), ("so so", '["good", "meh"]'), *PASSING * 100, ("this is awful", "good")]
    _, output, error = evaluate(rows, "--min-accuracy", "1")
    assert output.startswith("line 204: “this is awful”") and "1 row has a text and no label" in error


@pytest.mark.parametrize(("minimum", "code"), [("0", 0), ("0.7", 0), ("0.7001", 1), ("1", 1)])
def test_the_minimum_itself_is_enough(evaluate, minimum, code):
    rows = [("i love you", "good")] * 7 + [("i hate you", "good")] * 3
    found, output, _ = evaluate(rows, "--min-accuracy", minimum)
    assert (found, output.count("wanted good, got bad")) == (code, 3)


@pytest.mark.parametrize("label", ["good", "bad"])
def test_a_text_with_no_answer_fails_even_if_its_likeliest_class_is_right(evaluate, label):
    code, output, _ = evaluate([*PASSING, ("zebra", label)], "--min-accuracy", "1", "--json")
    result = json.loads(output)
    assert (code, result["met"], result["passed"], result["examples"]) == (1, False, 2, 3)
    assert result["failures"] == [{"line": 4, "text": "zebra", "wanted": label, "got": None}]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_terminal_obeys_nothing_in_the_table(evaluate, flags):
    text = "i hate you\x1b[2K\x9b1A\u202e\x7f\nsorry for that é"
    _, output, error = evaluate([*PASSING, (text, "good"), ("hm", "\x1b[31m")], "--min-accuracy", "1", *flags)
    assert all(line.isprintable() for line in (output + error).split("\n"))
    assert r"i hate you\u001b[2K\u009b1A\u202e\u007f\nsorry for that é" in output
    assert r"no label “\u001b[31m”" in error
    if flags:
        assert json.loads(output)["failures"][0]["text"] == text


@pytest.mark.parametrize("minimum", ["95", "95%", "-0.1", "nan", "inf", "", "all"])
def test_a_minimum_that_is_no_share_is_refused(evaluate, capsys, minimum):
    with pytest.raises(SystemExit, match="2"):
        evaluate(PASSING, f"--min-accuracy={minimum}")
    assert "is not a number from 0 to 1" in capsys.readouterr().err


def test_a_minimum_needs_a_table(capsys):
    assert main(["evaluate", "textcnn", "--min-accuracy", "0"]) == 2
    assert "needs --data" in capsys.readouterr().err


@pytest.mark.parametrize("failures", [1, 1000])
def test_the_exit_code_outlasts_a_reader_that_has_had_enough(evaluate, monkeypatch, failures):
    reading, writing = os.pipe()
    os.close(reading)
    with io.TextIOWrapper(io.BufferedWriter(io.FileIO(writing, "w"))) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert evaluate([*PASSING, *[("i hate you", "good")] * failures], "--min-accuracy", "1")[0] == 1
