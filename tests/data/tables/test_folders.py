import pytest

from trainers.data.tables import Limits, open_table, read_labelled
from trainers.errors import UserError


@pytest.fixture(params=["zip", "folder"])
def lay_out(request, pack, save, tmp_path):
    def as_folder(files):
        for name, content in files.items():
            save(content, f"texts/{name}")
        return tmp_path / "texts"

    return pack if request.param == "zip" else as_folder


def pairs(rows):
    return [(text, rows.label_names[label]) for text, label in zip(rows.texts, rows.labels, strict=True)]


def test_a_folder_for_each_class(lay_out):
    files = {
        "all/pos/1.txt": "Lovely\nfilm\n",
        "all/neg/1.txt": "Dull",
        "all/neg/2.txt": "",
        "all/neg/a.pdf": "x",
    }
    clutter = {"all/README.txt": "Hello", "__MACOSX/all/pos/._1.txt": "x", "all/pos/.DS_Store": "x"}
    table = open_table(lay_out(files | clutter))
    rows = read_labelled(table)
    assert table.columns == ["text", "label", "file"]
    assert pairs(rows) == [("Dull", "neg"), ("Lovely\nfilm", "pos")]
    assert rows.is_test is None
    assert [notice.reason for notice in rows.notices if notice.action == "dropped"] == [
        "all/neg/a.pdf is not a text file",
        "no text (all/neg/2.txt)",
    ]


def test_train_and_test_levels(lay_out):
    files = {f"set/{split}/{label}/1.txt": split for split in ("train", "test") for label in ("pos", "neg")}
    files |= {"set/train/unsup/1.txt": "x", "set/train/urls_pos.txt": "x", "set/words.txt": "x"}
    rows = read_labelled(open_table(lay_out(files)))
    assert pairs(rows) == [("test", "neg"), ("test", "pos"), ("train", "neg"), ("train", "pos")]
    assert rows.is_test.tolist() == [True, True, False, False]


def test_a_file_for_each_class(lay_out):
    files = {
        "data/names/French.txt": "Côté\n\nRoy\n".encode("cp1252"),
        "data/names/Irish.txt": "Byrne\nWalsh",
    }
    rows = read_labelled(open_table(lay_out(files | {"data/other.txt": "Go.\tVa !"})))
    assert pairs(rows) == [("Côté", "French"), ("Roy", "French"), ("Byrne", "Irish"), ("Walsh", "Irish")]
    assert rows.lines.tolist() == [1, 3, 1, 2]


def test_classes_in_suffixes(lay_out):
    rows = read_labelled(open_table(lay_out({"films.pos": "a\nb", "films.neg": "c\nd"})))
    assert rows.label_names == ["neg", "pos"]


def test_one_folder_of_documents_is_one_class(lay_out):
    rows = read_labelled(open_table(lay_out({"pos/1.txt": "Lovely", "pos/2.txt": "Superb"})))
    assert pairs(rows) == [("Lovely", "pos"), ("Superb", "pos")]


def test_a_single_table_is_that_table(lay_out):
    table = open_table(lay_out({"export/rows.csv": "text;label\nDull;bad\n", "README.md": "Hello"}))
    assert list(table.rows()) == [(2, ["Dull", "bad"])]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8"])
def test_zip_names_in_an_undeclared_encoding(pack, encoding):
    name = "好评".encode(encoding)
    path = pack({"Q" * len(name) + "/1.txt": "很快", "other/1.txt": "太慢"})
    path.write_bytes(path.read_bytes().replace(b"Q" * len(name), name))
    assert read_labelled(open_table(path)).label_names == ["other", "好评"]


@pytest.mark.parametrize(
    ("files", "limits", "cause"),
    [
        ({"a.csv": "x", "b.csv": "x"}, Limits(), "several files"),
        ({"a.png": "x"}, Limits(), "no table and no text"),
        ({"train.txt": "a\nb", "test.txt": "c\nd"}, Limits(), "named after splits"),
        ({"a/1.txt": "x" * 9_000, "b/1.txt": "x"}, Limits(unpacked_bytes=5_000), "unpacked"),
        ({"a/1.txt": "x" * 9_000, "b/1.txt": "x"}, Limits(text_characters=5_000), "a/1.txt.*longer"),
    ],
)
def test_refusals(lay_out, files, limits, cause):
    with pytest.raises(UserError, match=cause):
        open_table(lay_out(files), limits)


def test_a_damaged_zip(pack):
    path = pack({"a/1.txt": "x", "b/1.txt": "y"})
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(UserError, match="damaged"):
        open_table(path)
