import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import trainers
from tests.made_up import topic_rows, write_table
from tests.waiting import until
from trainers.catalog import RECIPES
from trainers.cli.arguments import main
from trainers.data.tables import open_table
from trainers.insight import labelling
from trainers.runs.run import Run

ROOT = Path(__file__).parent.parent


@pytest.fixture
def run(capsys):
    def run(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


def test_recipes(run):
    assert [line.split()[0] for line in run("recipes")[1].splitlines()] == list(RECIPES)
    assert "widths=2,2,2" in run("recipes", "textcnn-toy")[1]


def test_download_finds_a_local_copy(run, data_folder):
    assert run("download", "surnames")[1] == run("download", "surname")[1] == f"{data_folder / 'data.zip'}\n"


def test_predict_prints_a_json_line_for_each_text_and_nothing_else():
    command = [
        sys.executable,
        "-m",
        "trainers",
        "predict",
        "textcnn",
        "--json",
        "i love you",
        " ",
        "i hate you",
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["text"], line["label"]) for line in lines] == [
        ("i love you", "good"),
        (" ", None),
        ("i hate you", "bad"),
    ]
    assert list(lines[0]) == ["text", "label", "probabilities", "note"] and lines[1]["note"]
    assert done.stderr == ""


def test_predict_reads_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("i love you\n\ni hate you\n"))
    assert [line[:3] for line in run("predict", "textcnn")[1].splitlines()] == ["goo", "no ", "bad"]


def test_pipes_carry_utf_8_whatever_the_locale():
    def piped(content):
        command = [sys.executable, "-m", "trainers", "predict", "textcnn", "--json"]
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run(command, cwd=ROOT, env=environment, input=content, capture_output=True)

    assert json.loads(piped("i love 你\n".encode("utf-8-sig")).stdout)["text"] == "i love 你"
    refused = piped("i love café\n".encode("cp1252"))
    assert refused.returncode == 2 and b"not UTF-8" in refused.stderr


def test_a_multi_task_model_answers_with_every_head(run):
    line = json.loads(run("predict", "multitask", "a wonderful film", "--json")[1])
    assert list(line["tasks"]) == ["SST-1", "SST-2", "SUBJ", "IMDB"]
    assert (
        json.loads(run("predict", "multitask", "a wonderful film", "--json", "--task", "sst2")[1])["label"]
        == "Positive"
    )


ROWS = [("1", "i love you", "=1+1"), ("2", "", "@home"), ("3", "i hate you", "x")]


def test_a_labelled_file_keeps_its_rows_and_columns_in_order(run, tmp_path, monkeypatch):
    monkeypatch.setattr(labelling, "_PIECE_CHARACTERS", 5)  # several pieces
    source = write_table(tmp_path / "in.csv", ROWS, ("id", "text", "label"))
    header, *rows = csv.reader(io.StringIO(run("predict", "textcnn", "--file", source)[1]))
    assert header == ["id", "text", "label", "predicted label", "probability", "note"]
    assert [row[:4] for row in rows] == [
        ["1", "i love you", "'=1+1", "good"],
        ["2", "", "@home", ""],
        ["3", "i hate you", "x", "bad"],
    ]
    assert rows[1][5] == "No text in this row." and 0.5 < float(rows[0][4]) <= 1

    assert run("predict", "textcnn", "--file", source, "--out", tmp_path / "out.xlsx")[0] == 0
    sheet = [row.cells for row in open_table(tmp_path / "out.xlsx").rows()]
    assert [row[2:4] for row in sheet] == [["=1+1", "good"], ["@home", ""], ["x", "bad"]]
    lines = run("predict", "textcnn", "--file", source, "--json")[1].splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["good", None, "bad"]


def test_explain_in_json_on_a_line_and_as_a_column(run, tmp_path):
    line = json.loads(run("predict", "sentiment", "A dreadful film", "--explain", "--json")[1])
    assert [token["text"] for token in line["explanation"]] == ["A", "dreadful", "film"]
    assert "\tfor: dreadful (+" in run("predict", "sentiment", "--explain", "A dreadful film")[1]
    source = write_table(tmp_path / "in.csv", [("1", "A dreadful film"), ("2", "")], ("id", "text"))
    rows = csv.DictReader(io.StringIO(run("predict", "sentiment", "--file", source, "--explain")[1]))
    assert [row["why"][:13] for row in rows] == ["for: dreadful", ""]


def test_evaluate_a_table(run, tmp_path):
    rows = [("i love you", "GOOD"), ("i hate you", "bad"), ("this is awful", "good"), ("he loves me", "good")]
    result = json.loads(
        run("evaluate", "textcnn", "--data", write_table(tmp_path / "t.csv", rows), "--json")[1]
    )
    assert (result["accuracy"], result["examples"], result["macro_f1"]) == (
        0.75,
        4,
        pytest.approx((2 / 3 + 0.8) / 2),
    )


def test_rows_whose_label_the_model_lacks_are_reported_and_the_rest_scored(run, tmp_path):
    table = write_table(tmp_path / "u.csv", [("i love you", "good"), ("so so", "meh"), ("i hate you", "bad")])
    code, output, error = run("evaluate", "textcnn", "--data", table, "--json")
    result = json.loads(output)
    assert (code, result["accuracy"], result["examples"], result["unknown_labels"]) == (0, 1, 2, 1)
    assert "leaves out 1 of 3 rows" in error and "line 3: the model has no label “meh”" in error
    code, _, error = run("evaluate", "textcnn", "--data", write_table(table, [("so", "meh"), ("no", "eh")]))
    assert code == 2 and "(eh, meh) is one of the model's" in error


def test_a_score_is_headed_by_its_file_and_by_a_head_only_among_several(run, tmp_path):
    table = write_table(tmp_path / "mine.csv", [("A dreadful film", "negative"), ("Superb", "positive")])
    output = run("evaluate", "sentiment", "--data", table)[1]
    assert output.startswith("mine.csv: accuracy") and "IMDB" not in output
    output = run("evaluate", "multitask", "--data", table, "--task", "sst2")[1]
    assert output.startswith("mine.csv, with the SST-2 head: accuracy")


def test_the_encoding_is_shown_and_can_be_set(run, tmp_path):
    table = tmp_path / "t.csv"
    table.write_bytes("text,label\ni love you č,good\n=i hate you,bad\n".encode("cp1250"))
    assert "t.csv was read as cp" in run("predict", "textcnn", "--file", table)[2]
    _, output, error = run("predict", "textcnn", "--file", table, "--set", "encoding=Windows-1250")
    assert "i love you č," in output and "read as cp1250" in error and "1 cell that a spreadsheet" in error
    assert "read as cp852" in run("evaluate", "textcnn", "--data", table, "--set", "encoding=cp852")[2]
    assert (
        "line 2: not text in utf-8"
        in run("evaluate", "textcnn", "--data", table, "--set", "encoding=utf8")[2]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "nothing"], "no recipe called nothing"),
        (["train", "surname", "--set", "epochs"], "KEY=VALUE"),
        (["train", "surname", "--seed", "x"], "invalid int"),
        (["train", "own-data", "--data", "missing.csv"], "no file or folder"),
        (["train", "surname", "--out", ROOT / "assets" / "models" / "surname"], "is not empty"),
        (["predict", "nothing", "text"], "no model called nothing"),
        (["predict", ROOT / "docs", "text"], "has no model.json"),
        (["predict", "textcnn", "text", "--jsno"], "unrecognized"),
        (["predict", "textcnn", "--file", "missing.csv"], "missing.csv"),
        (["download", "nothing"], "nothing called nothing"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(run, arguments, message):
    code, output, error = run(*arguments)
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert message in error


def test_train_with_corrected_columns_then_evaluate(run, tmp_path):
    rows = [(label, number % 2, text) for number, (text, label) in enumerate(topic_rows(200))]
    table = write_table(tmp_path / "t.csv", rows, ("kind", "label", "words"))
    code, output, _ = run(
        "train",
        "sentiment-quick",
        "--data",
        table,
        "--out",
        tmp_path / "m",
        "--set",
        "label_column=Kind",
        "epochs=9",
        "epsilon=1e-4",  # the recipe's own is tuned to 25,000 reviews
    )
    assert (code, output.splitlines()[-1]) == (0, str(tmp_path / "m"))
    assert json.loads(run("evaluate", tmp_path / "m", "--json")[1])["accuracy"] > 0.9
    assert json.loads(run("evaluate", tmp_path / "m", "--data", table, "--json")[1])["examples"] == 200
    # Only the model knows that this word heads a column.
    (tmp_path / "more.txt").write_text("words\nripe mango\nmy hammer\n")
    labelled = csv.DictReader(io.StringIO(run("predict", tmp_path / "m", "--file", tmp_path / "more.txt")[1]))
    assert [row["words"] for row in labelled] == ["ripe mango", "my hammer"]


def test_ctrl_c_stops_a_run_and_the_same_request_resumes_it(tmp_path):
    settings, stored = {"epochs": 150, "stop_loss": 0}, Run(tmp_path / "m")
    command = [
        sys.executable,
        "-m",
        "trainers",
        "train",
        "textcnn-toy",
        "--out",
        stored.folder,
        "--set",
        "epochs=150",
        "stop_loss=0",
    ]
    process = subprocess.Popen(
        command,
        cwd=ROOT,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    until(lambda: stored.has_model)
    process.send_signal(signal.SIGINT)
    assert "To go on" in process.communicate()[1]
    assert (process.returncode, stored.status().state) == (130, "stopped")
    assert trainers.train("textcnn-toy", out=stored.folder, settings=settings) == stored.folder
    assert (stored.status().state, stored.history()[0][-1].step) == ("finished", 150)


def test_exporting_a_toy_says_that_its_sentences_go_with_it(tmp_path, capsys):
    assert main(["export", "textcnn", "--format", "zip", "--out", str(tmp_path / "toy")]) == 0
    assert "own sentences go with it" in capsys.readouterr().err
