import json
import shutil
import zipfile

import pytest

import trainers
from tests.made_up import topic_rows, write_table
from tests.test_format_1 import STORED
from trainers.api import table_behind
from trainers.catalog import RECIPES, recipe_of
from trainers.exporting.archive import import_model
from trainers.model.folder import read_card
from trainers.runs.run import Run, list_runs

FILES = {path.name: path.read_bytes() for path in (STORED / "bilstm").iterdir()}
WEIGHTS = next(name for name in FILES if name.startswith("weights"))


def zipped(folder, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "model.zip", "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "model.zip"


def with_card(*place, value):
    fields = card = json.loads(FILES["model.json"])
    for step in place[:-1]:
        fields = fields[step]
    fields[place[-1]] = value
    return FILES | {"model.json": json.dumps(card)}


def test_a_zip_comes_back_as_a_run_that_answers_the_same(tmp_path, home):
    (archive,) = trainers.export(STORED / "bilstm", "zip", tmp_path / "out").iterdir()
    folder = trainers.import_model(archive)
    assert folder.parent == home / "runs" and Run(folder).status().state == "finished"
    assert trainers.load(folder).predict("a pear") == trainers.load(STORED / "bilstm").predict("a pear")
    again, copied = trainers.import_model(archive), shutil.copytree(folder, home / "runs" / "later copy")
    assert Run(again).spec().title == "bilstm (imported) (2)"
    assert len({spec.title for _, spec in list_runs(copied.parent)}) == 3


@pytest.mark.parametrize("name", ["", ".", "rows.csv"])
def test_a_strangers_card_names_no_file_here(tmp_path, home, monkeypatch, name):
    monkeypatch.chdir(write_table(tmp_path / "rows.csv", topic_rows(30)).parent)
    files = with_card("settings", "data_file", value=name)
    with zipfile.ZipFile(archive := zipped(tmp_path, files)) as opened:
        opened.extractall(tmp_path / "unzipped")
    for folder in (trainers.import_model(archive), tmp_path / "unzipped"):
        with pytest.raises(trainers.UserError, match="is not here"):
            table_behind(folder, read_card(folder))


def test_no_name_or_path_in_an_archive_is_followed(tmp_path, home, table):
    files = with_card("settings", "data_file", value=str(table))
    files = {f"../../{name}": content for name, content in files.items()}
    folder = trainers.import_model(zipped(tmp_path, files | {"setup.py": "", "run.json": "{}"}))
    assert {path.name for path in folder.iterdir()} == {*FILES, "run.json", "status.json"}
    assert {path.name for path in tmp_path.iterdir()} == {"home", "model.zip"}
    assert recipe_of(Run(folder)).data_file == ""
    with pytest.raises(trainers.UserError, match="is not here"):
        trainers.evaluate(folder)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": "hello"}, "holds no models"),
        (FILES | {"other/model.json": "{}"}, "holds 2 models"),
        (FILES | {"model.json": "[" * 100_000}, "cannot be read"),
        (FILES | {WEIGHTS: b"other"}, "checksum"),
        ({name: FILES[name] for name in FILES if name != WEIGHTS}, "is missing"),
        (FILES | {"weights-0123456789ab.safetensors": bytes(3_000_000)}, "the limit is 2.0 MB"),
        (with_card("format", value=99), "newer TextLab"),
        (with_card("recipe", value="unheard"), "recipe that this TextLab lacks"),
        (with_card("members", 1, "sizes", value=[10**12, [3]]), "do not fit"),
        (with_card("members", 0, "sizes", 1, value=[10**12]), "do not fit"),
        (with_card("members", 1, "network", "hidden_size", value=1024), "do not fit"),
        (with_card("tasks", 0, "labels", value=["one"]), "no valid answers"),
        (with_card("tasks", 0, "heads", value={"nobody": 0}), "no valid answers"),
        (with_card("tasks", value=[]), "cannot be read"),
    ],
)
def test_a_malformed_or_oversized_archive_is_refused_and_leaves_nothing(tmp_path, files, cause):
    with pytest.raises(trainers.UserError, match=cause) as refusal:
        import_model(zipped(tmp_path, files), tmp_path / "runs" / "new", RECIPES, 2_000_000)
    assert "model.zip" in str(refusal.value) and not any((tmp_path / "runs").iterdir())


def test_what_is_no_ordinary_zip_is_refused(tmp_path, home):
    for content in (
        b"not a zip",
        zipped(tmp_path, FILES).read_bytes()[:-40],
        zipped(tmp_path, FILES, zipfile.ZIP_BZIP2).read_bytes(),
    ):
        (tmp_path / "model.zip").write_bytes(content)
        with pytest.raises(trainers.UserError, match="not an ordinary zip"):
            trainers.import_model(tmp_path / "model.zip")
