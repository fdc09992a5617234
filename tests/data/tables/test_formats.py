"""JSON documents, marked lines, Parquet, older workbooks, compressed files and zips of tables."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import tracemalloc
import zipfile
from pathlib import Path

import pyarrow as arrow
import pytest
from pyarrow import parquet

from trainers.data.table_dataset import load_tables
from trainers.data.tables import (
    Limits,
    open_table,
    own_suffix,
    read_labelled,
    remarks_on_format,
    write_with_columns,
)
from trainers.errors import UserError

PAIRS = [(f"parcel {n} broke, they say", label) for n, label in enumerate(["good", "bad"] * 6)]
OBJECTS = [{"text": text, "label": label} for text, label in PAIRS]
XLS = Path(__file__).with_name("book.xls")  # written by xlwt, with the label of the first two rows merged


def pairs(table):
    rows = read_labelled(table)
    return [(text, *rows.names_of(row)) for row, text in enumerate(rows.texts)]


def lines(pattern, rows=PAIRS):
    return "".join(pattern.format(text=text, label=label) + "\n" for text, label in rows)


def extended(path):
    table = open_table(path)
    target = path.with_name(f"out{own_suffix(table)}")
    write_with_columns(target, table, ["p"], ((row, [0.5]) for row in table.rows()))
    return target


def as_parquet(table, **options):
    parquet.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def as_ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def ods_row(*texts, row="", last=""):
    cells = (
        f'<table:table-cell office:value-type="string" {last if text is texts[-1] else ""}>'
        f"<text:p>{text}</text:p></table:table-cell>"
        for text in texts
    )
    return f"<table:table-row {row}>{''.join(cells)}</table:table-row>"


def label_studio_task(text, label):
    def answer(choice, **marks):
        return {"result": [{"from_name": "q", "type": "choices", "value": {"choices": [choice]}}], **marks}

    return {
        "id": 1,
        "annotations": [answer("first thought"), answer(label), answer("skipped", was_cancelled=True)],
        "predictions": [answer("a guess")],
        "data": {"text": text, "shop": text[7:9]},
    }


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        OBJECTS,
        PAIRS,
        [("text", "label"), *PAIRS],
        {"train": PAIRS},
        {"version": "one", "description": "Parcels", "names": ["good", "bad"], "data": OBJECTS},
        {"text": [text for text, _ in PAIRS], "label": [[label] for _, label in PAIRS]},
        [{"fields": {"body": text, "status": "open"}, "topic": label} for text, label in PAIRS],
        [label_studio_task(*pair) for pair in PAIRS] + [{"data": {"text": "Not yet"}, "annotations": []}],
        [{"id": 1, "data": text, "label": [label], "Comments": []} for text, label in PAIRS],
        [{"text": text, "annotations": [{"label": label, "user": 1}]} for text, label in PAIRS],
    ],
    ids=lambda value: str(value)[:40],
)
def test_json_documents(table, value, indent):
    assert pairs(table(json.dumps(value, indent=indent), "rows.json")) == PAIRS


def test_json_with_a_list_for_each_class(table):
    read = table('{"greet": ["hi", "hello"], "leave": ["bye"]}', "a.json")
    assert pairs(read) == [("hi", "greet"), ("hello", "greet"), ("bye", "leave")]


@pytest.mark.parametrize("rows", [PAIRS, OBJECTS])
def test_json_keys_give_the_split(save, rows):
    content = json.dumps({"oos_test": rows[:1], "val": rows[4:6], "train": rows[6:], "test": rows[1:4]})
    (task,) = load_tables(save(content, "a.json"), None, "", "", 0).tasks
    assert (task.test.texts, task.labels) == ([text for text, _ in PAIRS[:4]], ["bad", "good"])


def test_an_accent_far_along_one_line_is_read(table):
    rows = [{"text": "plain " * 5_000}] * 10 + [{"text": "naïve"}]
    assert table(json.dumps(rows, ensure_ascii=False), "a.json").sample[-1] == ["naïve"]


def test_a_json_list_is_not_held_as_objects(save):
    path = save(json.dumps([{"text": "a", "x": [[], [], [], []]}] * 5_000), "a.json")
    open_table(save('[{"text": "loads what is loaded once"}]', "b.json"))
    tracemalloc.start()
    open_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * path.stat().st_size  # json.loads takes 13 times the size


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            '[\n {"text": "a", "n": 1.10 },\n null, "b"]',
            '[\n {"text": "a", "n": 1.10, "p": 0.5 },\n null, {"text": "b", "p": 0.5}]',
        ),
        (
            '{"v": 1, "test": [["a"]], "train": [["b", 2]]}',
            '{"v": 1, "test": [["a", null, 0.5]], "train": [["b", 2, 0.5]]}',
        ),
        ('[["text", "id"], ["a", 7]]', '[["text", "id", "p"], ["a", 7, 0.5]]'),
    ],
)
def test_json_comes_back_as_it_was_typed(save, content, expected):
    assert extended(save(content, "a.json")).read_text() == expected


@pytest.mark.parametrize(
    "pattern",
    ["__label__{label} {text}", "__label__{label} , {text}", "{text} __label__{label}", "{text}@{label}"],
)
def test_lines_that_mark_their_labels(table, pattern):
    assert pairs(table(lines(pattern), "rows.txt")) == PAIRS


@pytest.mark.parametrize("pattern", ["__label__{label} {text}", "{text}@{label}"])
def test_a_title_does_not_hide_the_marks(table, pattern):
    assert pairs(table("Exported in May\n" + lines(pattern), "rows.txt")) == PAIRS


def test_fasttext_with_several_labels_or_none(table):
    rows = read_labelled(table("__label__a __label__b both\n__label__b one\nnone\n", "rows.train"))
    assert (rows.labels.tolist(), rows.unlabelled) == ([[True, True], [False, True]], ["none"])


@pytest.mark.parametrize("pattern", ["{text} @{label}", "{text} to me@{label}.org"])
def test_mentions_and_addresses_are_no_labels(table, pattern):
    assert "label" not in table(lines(pattern), "rows.txt").columns


def test_parquet_is_read_and_comes_back_with_its_types(save):
    own = arrow.Table.from_pylist(
        [row | {"label": [row["label"]], "date": datetime.date(2024, 5, 1), "id": 7} for row in OBJECTS]
        + [{}]
    )
    path = save(as_parquet(own, row_group_size=5), "a.parquet")
    assert pairs(open_table(path)) == PAIRS
    assert open_table(path).sample[0][2:] == ["2024-05-01", "7"]
    assert parquet.read_table(extended(path)) == own.append_column("p", [[0.5] * 12 + [None]])


@pytest.mark.parametrize("suffix", [".json", ".parquet", ".jsonl.gz"])
def test_a_table_is_written_in_the_format_that_its_name_says(table, tmp_path, suffix):
    read = table(lines("{text}\t{label}"))
    write_with_columns(target := tmp_path / f"out{suffix}", read, [], ((row, []) for row in read.rows()))
    assert own_suffix(open_table(target)) == suffix
    assert pairs(open_table(target)) == PAIRS


@pytest.mark.parametrize("name", ["book.xls", "book.ods"])
def test_older_workbooks_are_read_and_come_back_as_xlsx(save, name):
    merged = ods_row("Cold soup", "bad", last='table:number-rows-spanned="2"') + ods_row("Late, naïve")
    blank = '<table:table-cell table:number-columns-repeated="1024"/>'
    padding = f'<table:table-row table:number-rows-repeated="1048000">{blank}</table:table-row>'
    ods = as_ods(ods_row("text", "label") + merged + ods_row("Lovely", "good") + padding)
    path = save(XLS.read_bytes() if name == "book.xls" else ods, name)
    target = extended(path)
    expected = [("Cold soup", "bad"), ("Late, naïve", "bad"), ("Lovely", "good")]
    assert pairs(open_table(path)) == pairs(open_table(target)) == expected
    assert remarks_on_format(open_table(path), target)[0].startswith(f"{name} comes back as a .xlsx file")


@pytest.mark.parametrize(("suffix", "packer"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files_are_read_and_come_back_compressed(save, suffix, packer):
    path = save(packer.compress(("text\tlabel\n" + lines("{text}\t{label}")).encode()), f"a.tsv{suffix}")
    assert pairs(open_table(path)) == PAIRS
    assert packer.decompress(extended(path).read_bytes()).decode("utf-8-sig").startswith("text\tlabel\tp\r\n")
    assert remarks_on_format(open_table(path), extended(path)) == []


@pytest.mark.parametrize(
    ("first", "second", "pattern"),
    [
        ("1 may.txt", "2 june.txt", "{text}\t{label}"),
        ("1 may.txt", "2 june.txt", "{label};{text}"),
        ("1 may.dat", "2 june.dat", "{text}|{label}"),
        ("news.train", "news.valid", "__label__{label} {text}"),
        ("admin.jsonl", "unknown.jsonl", '{{"text": "{text}", "label": ["{label}"]}}'),
    ],
)
def test_a_zip_of_tables_is_one_table(pack, save, first, second, pattern):
    path = pack({first: lines(pattern, PAIRS[:6]), second: lines(pattern, PAIRS[6:])})
    assert pairs(open_table(path)) == pairs(open_table(save(path.read_bytes(), "export.bin"))) == PAIRS


def test_shards_of_splits(pack):
    parts = {"train-0-of-2": OBJECTS[4:8], "train-1-of-2": OBJECTS[8:], "test-0-of-1": OBJECTS[:4]}
    path = pack(
        {f"{name}.parquet": as_parquet(arrow.Table.from_pylist(rows)) for name, rows in parts.items()}
    )
    assert read_labelled(open_table(path)).is_test.tolist() == [False] * 8 + [True] * 4


def repeated_text(wrap):
    texts = arrow.DictionaryArray.from_arrays([0] * 900, ["a" * 50_000])
    return as_parquet(arrow.table({"text": wrap(texts)}), store_schema=False)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"a,b\n" * 500_000) * 5_000, "too large unpacked"),
        ("a.parquet", lambda: repeated_text(lambda texts: texts), "too large unpacked"),
        (
            "a.parquet",
            lambda: repeated_text(lambda texts: arrow.ListArray.from_arrays([0, 900], texts)),
            "unpacked",
        ),
        ("a.parquet", lambda: as_parquet(arrow.table({"text": arrow.nulls(100_000)})), "1,000 rows"),
        ("a.json", lambda: "[" + '{"text":"a"},' * 2_000, "1,000 rows"),
        (
            "a.ods",
            lambda: as_ods(
                ods_row(
                    "a",
                    row='table:number-rows-repeated="1000000"',
                    last='table:number-columns-repeated="999"',
                )
            ),
            "too many cells",
        ),
        ("a.ods", lambda: as_ods(ods_row("a" * 50_000, row='table:number-rows-repeated="900"')), "unpacked"),
        ("a.ods", lambda: as_ods(ods_row('<text:s text:c="999999999"/>')), "unpacked"),
        ("a.json", lambda: '[\n{"text": "a"},\n{"text": "b"', "line 3: not whole JSON"),
        ("a.json", lambda: '{"may": [{"text": "a"}], "june": [{"text": "b"}]}', "'may' and 'june'"),
        ("a.csv.gz", lambda: gzip.compress(b"a,b\n" * 50)[:-9], "damaged"),
        ("a.parquet", lambda: "text,label\n", "not a Parquet file"),
        ("a.xls", lambda: "<html><table></table></html>", "not read"),
        ("a.tar.gz", lambda: gzip.compress(b"x"), "not read"),
    ],
)
def test_refusals(save, name, content, cause):
    with pytest.raises(UserError, match=cause):
        open_table(save(content(), name), Limits(unpacked_bytes=10_000_000, rows=1_000))
