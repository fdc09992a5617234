"""Whatever a file holds, it is read or refused with a UserError, and neither takes quadratic time."""

import io
import json
import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trainers.data.tables import Limits, open_table, own_suffix, read_labelled, write_with_columns
from trainers.errors import UserError

PIECES = [
    *',,;\t|"""\n\n\n\r \0[]{}:#=',
    "text",
    "label",
    "split",
    "train",
    "good",
    "0",
    "1",
    "é",
    "好",
    "_!_",
]
PIECES += ["__label__", "sep=", "Open-Ended Response", '{"ImportId"', "probability", "note", "\ufeff"]
KEYS = st.sampled_from(["text", "Text", "label", "0", "columns", "data", "choices", "", "\ud83d"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(0, 1) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
shared_folder = settings(suppress_health_check=list(HealthCheck))


def use(path):
    with suppress(UserError):
        table = open_table(path, Limits(cells=1_000_000))
        rows = ((row, ["a"]) for row in table.rows())
        write_with_columns(path.with_name(f"out{own_suffix(table)}"), table, ["added"], rows)
        assert all(len(row.cells) == len(table.columns) for row in table.rows())
        labelled = read_labelled(table)
        assert len(labelled.texts) == len(labelled.labels) <= table.row_count


@shared_folder
@given(st.lists(st.sampled_from(PIECES), max_size=60), st.sampled_from(["utf-8", "utf-16", "gb18030"]))
def test_any_text(save, pieces, encoding):
    use(save("".join(pieces), encoding=encoding))


@shared_folder
@given(st.lists(VALUES, min_size=1, max_size=3))
def test_any_json(save, values):
    use(save("\n".join(map(json.dumps, values)), "rows.jsonl"))


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        content[chance.randrange(len(content))] = chance.choice([*b'019AZ"<>/ ', chance.randrange(256)])
    return bytes(content)


@pytest.mark.parametrize("seed", range(2))
def test_damaged_zips_and_workbooks(save, pack, workbook, seed):
    chance = random.Random(seed)
    book = workbook(Data=[["text", "label"], ["Cold soup", 1], ["Lovely", 2]]).read_bytes()
    folders = pack({"pós/1.txt": "Lovely", "neg/1.txt": "Dull"}).read_bytes()
    for _ in range(60):
        use(save(damaged(folders, chance), "damaged.zip"))
        use(save(damaged(book, chance), "damaged.xlsx"))
        with zipfile.ZipFile(io.BytesIO(book)) as whole:
            parts = {name: whole.read(name) for name in whole.namelist()}
        name = chance.choice(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/sharedStrings.xml"])
        use(save(pack(parts | {name: damaged(parts[name], chance)}).read_bytes(), "damaged.xlsx"))


def test_damaged_parquet_and_xls(save):
    chance = random.Random(0)
    frame = pd.DataFrame({"text": ["Cold soup", "Lovely"], "label": [["bad"], ["good"]]}).to_parquet()
    book = Path(__file__).with_name("book.xls").read_bytes()
    for _ in range(60):
        use(save(damaged(frame, chance), "damaged.parquet"))
        use(save(damaged(book, chance), "damaged.xls"))


def test_files_that_invite_quadratic_time(save, tmp_path):
    """Together these take seconds. Quadratic work on any one takes many minutes."""
    save("text,label\n" + 'a","b\n' * 200_000, "slow/quotes.csv")
    save("Title" + "," * 500_000 + "\ntext,label\n" + "a,b\n" * 50_000, "slow/title.csv")
    save("text,label\n" + "a" + "\u0301\u0316" * 1_000_000 + ",b\n", "slow/long accents.csv")
    accents = "\u0301\u0316" * 49_000
    save("text,label\n" + "".join(f"{n}{accents},{n}{accents}\n" for n in range(12)), "slow/accents.csv")
    save("text,label\n" + f"-{'a' * 99_000},+{'1 ' * 49_000}\n" * 20, "slow/signs.csv")
    program = (
        f"import sys, pathlib, {__name__} as tests\nfor name in sys.argv[1:]: tests.use(pathlib.Path(name))"
    )
    command = [sys.executable, "-c", program, *(tmp_path / "slow").iterdir()]
    subprocess.run(command, cwd=Path(__file__).parents[3], check=True, timeout=120)
