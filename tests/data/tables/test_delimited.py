import csv
import io
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trainers.data.tables import Limits, open_table, read_labelled
from trainers.errors import UserError

CLEAN = 'text,label\n"late, again",bad\nLovely driver,good\nCold soup,bad\n'
ROWS = [["late, again", "bad"], ["Lovely driver", "good"], ["Cold soup", "bad"]]


def cells(table):
    return [row.cells for row in table.rows()]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("text,label", "text , label"),
        CLEAN.replace("text,label", '"text" , "label"'),
        CLEAN.replace('"', ""),
        CLEAN.replace("soup", "soup\0"),
        CLEAN + "\n,\n  \n",
        "\n\n" + CLEAN,
        "Deliveries\n" + CLEAN,
        "Deliveries, north, May\n\n" + CLEAN,
        "Date,2024-05-01\nSource,Shop\n\n" + CLEAN,
        "sep=;\ntext;label\nlate, again;bad\nLovely driver;good\nCold soup;bad\n",
        *(f"text{s}label\nlate, again{s}bad\nLovely driver{s}good\nCold soup{s}bad" for s in ";\t|"),
    ],
)
def test_ways_of_saving_give_the_same_rows(table, content):
    assert table(content).columns == ["text", "label"]
    assert cells(table(content)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, text) for name in ("utf-8", "utf-8-sig", "utf-16") for text in ("café", "送货很快")),
        *(("cp1252", text) for text in ("café", "didn’t", "très déçu", "€10 – ok", "25°C")),
        *(("gb18030", text) for text in ("好", "送货很快，好评", "iPhone 很好")),
        *(("cp1252", text) for text in ("Côté", "Müller", "Sauvé")),
        ("cp1250", "Świetny produkt i szybka wysyłka"),
        ("cp1251", "Отличный товар"),
        ("cp1253", "Πολύ καλό προϊόν"),
        ("cp1254", "Kargo çok hızlıydı ama beğenmedim"),
        ("cp1255", "מוצר מצוין"),
        ("cp1256", "منتج ممتاز"),
        ("cp874", "สินค้าดีมาก"),
        ("cp932", "とても良い商品です"),
        ("cp949", "배송이 빨라요"),
        ("big5", "送貨很快，好評"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 1_200])
def test_encodings(table, encoding, text, plain_rows):
    read = table("text,label\n" + "plain,a\n" * plain_rows + f"{text},b\n", encoding=encoding)
    assert read.columns == ["text", "label"]
    assert cells(read)[-1] == [text, "b"]


def test_lines_are_those_of_the_file(table):
    read = table('Title\n\ntext,label\n"two\r\nlines",a\n\nlast,b\n\n')
    assert list(read.rows()) == [(4, ["two\nlines", "a"]), (6, ["", ""]), (7, ["last", "b"])]
    assert list(read.rows()) == list(read.rows())
    assert read.notices == [(1, "dropped", "above the header")]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("late, again;bad\nnice, thanks;good\n", ["late, again", "bad"]),
        ("Dull,bad\nLovely,good\n", ["Dull", "bad"]),
        ("late, again,slow\nfine,ok\nwell, well, well,ok\n", ["late, again", "slow"]),
        ("送货很快,好评\n质量太差,差评\n", ["送货很快", "好评"]),
        ("Where is it,question\nIt broke,complaint\nWhy so slow,question\n", ["Where is it", "question"]),
        ("1,Dull\n2,Lovely film\n3,Too long\n", ["1", "Dull"]),
        ("No label here,\n" + "It came late,slow\nIt came early,fast\n" * 3, ["No label here", ""]),
        (
            "The box was wet through,damp\n" + "Late,slow\nEarly,fast\n" * 3,
            ["The box was wet through", "damp"],
        ),
    ],
)
def test_without_a_header_the_first_row_is_data(table, content, first):
    read = table(content)
    assert (read.has_header, read.columns) == (False, ["column 1", "column 2"])
    assert cells(read)[0] == first


@pytest.mark.parametrize(
    "header", ["Anliegen,Team", "What did you think of us?,Verdict", "0,1", "评论内容,类别"]
)
@pytest.mark.parametrize("title", ["", "Spring survey\n"])
def test_unfamiliar_headers(table, header, title):
    read = table(f"{title}{header}\n" + "It came far too late,slow\nIt came a day early,fast\n" * 2)
    assert read.columns == header.split(",")


@pytest.mark.parametrize("name", ["texts.txt", "texts.csv"])
@pytest.mark.parametrize("header", ["", "Review\n"])
@pytest.mark.parametrize(
    "texts",
    [
        ["late, again", "nice, thanks", "cold, wet"],
        ["Fine", "", "one, two, three; four", '"Great" film', "a | b"],
        ["送货很快,很好", "质量太差", "还行,一般,不推荐"],
        ["Only this, really"],
    ],
)
def test_one_text_a_line(table, name, header, texts):
    read = table(header + "\n".join(texts), name)
    assert read.has_header == bool(header)
    assert cells(read) == [[text] for text in texts]


def test_one_column_saved_by_a_spreadsheet(table):
    assert cells(table('text\n"late, again"\n"two\nlines"\n')) == [["late, again"], ["two\nlines"]]


def test_names_are_unique_and_unnamed_columns_with_values_stay(table):
    read = table(",text,,Text,label,\n0,a,,b,c,\n")
    assert read.columns == ["column 1", "text", "Text (2)", "label"]
    assert cells(read) == [["0", "a", "b", "c"]]


@pytest.mark.parametrize("rest", ["Fine,good\nCold,bad\n", 'Fine,good\n"Cold",bad\n'])
def test_a_stray_quote_swallows_nothing(table, rest):
    rows = list(table('text,label\n"Never again,bad\n' + rest).rows())
    assert rows == [(2, ['"Never again', "bad"]), (3, ["Fine", "good"]), (4, ["Cold", "bad"])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('text,label\nOk,good\nNo,bad\n"Never,bad\nFine,good\nOnly 5",bad\n', "line 4: a double quote"),
        ('text,label\nOk,good\n"Cut off in the\nmiddle', "line 3: a double quote"),
        ("text,label\nOk,good\nlate,again,bad\n", "line 3: 3 cells where the table has 2"),
        ("", "is empty"),
        ("text,label\n", "header but no rows"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_refusals_name_the_cause_and_only_the_file_name(save, tmp_path, content, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        open_table(save(content))
    assert str(refusal.value).startswith("table.csv")
    assert str(tmp_path) not in str(refusal.value)


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (Limits(file_bytes=20), "limit is 20 bytes"),
        (Limits(rows=2), "more than 2 rows"),
        (Limits(text_characters=12), "line 3: a text is longer"),
    ],
)
def test_past_a_limit(save, limits, cause):
    with pytest.raises(UserError, match=cause):
        open_table(save(CLEAN), limits)


def test_at_the_limits(save):
    assert cells(open_table(save(CLEAN), Limits(file_bytes=len(CLEAN), rows=3, text_characters=13))) == ROWS


def test_missing_file_and_other_formats(save, tmp_path):
    with pytest.raises(UserError, match=r"^gone\.csv cannot be read"):
        open_table(tmp_path / "gone.csv")
    with pytest.raises(UserError, match="format that is not read"):
        open_table(save("%PDF", "scan.pdf"))


def test_rows_stream(table):
    read = table("text,label\n" + ("word " * 100 + ",a\n") * 6_000)
    tracemalloc.start()
    count = sum(1 for _ in read.rows())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6_000
    assert peak < 1_500_000


@settings(derandomize=True, max_examples=100, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    texts=st.lists(st.text('ab é好,;|\t"\n', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_standard_csv_comes_back(table, texts, separator, encoding):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["text", "label"], *([text, "x"] for text in texts)])
    assert read_labelled(table(file.getvalue(), encoding=encoding)).texts == texts
