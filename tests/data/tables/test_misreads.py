"""Tables that have a plausible wrong reading."""

import json

import pandas as pd
import pytest

from trainers.data.table_dataset import load_tables, read_for_scoring
from trainers.data.tables import choose_text_column, open_table, read_labelled
from trainers.errors import UserError

TEXTS = [f"parcel {number} broke after a day" for number in range(24)]
LABELS = ["good", "bad"] * 12
PAIRS = list(zip(TEXTS, LABELS, strict=True))


def pairs(table, *columns):
    rows = read_labelled(table, *columns)
    return [(text, rows.label_names[label]) for text, label in zip(rows.texts, rows.labels, strict=True)]


def lines(header, row):
    """`row` may use {n}, {text}, {label}, and {code} and {other}, which are 1 and 0 for a good row."""
    body = (
        row.format(n=n, text=text, label=label, code=1 - n % 2, other=n % 2, topic="abcdefgh"[n // 3])
        for n, (text, label) in enumerate(PAIRS)
    )
    return "\n".join([header, *body]).strip() + "\n"


@pytest.mark.parametrize("order", [1, -1])
def test_a_stray_byte_in_utf_8_is_refused_by_its_line(table, order):
    body = ["naïve,a\n".encode(), b"plain,b\n", b"caf\xe9,a\n"][::order]
    with pytest.raises(UserError, match=f"line {3 + order}: not text in utf-8"):
        table(b"text,label\n" + b"".join(body))


def test_a_stray_byte_far_down_is_refused_by_its_line(table):
    with pytest.raises(UserError, match="line 3002: not text in utf-8"):
        table(("text,label\n" + "naïve,a\n" * 3000).encode() + b"caf\xe9,a\n")


@pytest.mark.parametrize(("encoding", "text"), [("cp1250", "Děkuji"), ("cp1252", "naïve"), ("cp852", "żle")])
def test_the_encoding_is_known_and_can_be_set(save, pack, encoding, text):
    content = f"text,label\n{text},a\n".encode(encoding)
    for path in (save(content), pack({"table.csv": content})):
        guessed = open_table(path)
        assert guessed.sample[0][0] == text.encode(encoding).decode(guessed.origin.encoding)
        assert open_table(path, encoding=encoding.upper()).sample == [[text, "a"]]


def test_training_takes_an_encoding_and_remarks_on_it(save):
    path = save(lines("text,label", "č {text},{label}"), encoding="cp852")
    dataset = load_tables(path, None, "", "", 0, encoding="cp852")
    assert dataset.tasks[0].train.texts[0].startswith("č ")
    assert "table.csv was read as cp852." in dataset.remarks


@pytest.mark.parametrize("name", ["ansi", "punycode", "hex", "unicode_escape", "utf-7", "a\0"])
def test_what_is_no_encoding_is_refused(save, name):
    with pytest.raises(UserError, match="no encoding called"):
        open_table(save("text\na\n"), encoding=name)


@pytest.mark.parametrize(
    "content",
    [
        lines("", '{{"text":"{text}","label":["{label}"]}}') + '{"text":"none yet","label":[]}',
        lines("text\tlabel", '{text}\t{{"choices":["{label}"]}}') + 'none yet\t{"choices":[]}',
        lines("text,label", "{text},['{label}']") + "none yet,[]",
        lines("", '{{"text":"{text}","cats":{{"good":{code},"bad":{other}}}}}'),
        lines("text,label", "{text},__label__{label}"),
        lines("", "__label__{label}\t{text}"),
        lines("text,good,bad", "{text},{code},{other}"),
        lines("id,good,bad,text,channel", "{n},{code}.0,{other}.0,{text},{topic}"),
        lines("annotator,choice,text", "{topic},{label},{text}"),
        lines("verdict,text,labelled by", "{label},{text},ann{code}"),
        lines("Reason,Agent,Message", "{label},ann{code},{text}"),
        lines("Team,Agent name,Message", "{label},ann{code},{text}"),
        lines("text,label,probability,note,corrected topic", "{text},p{code},0.9,,{label}"),
        lines("text,topic,label,probability,note", "{text},{label},p{code},0.9,"),
        lines(
            "text,label,predicted label,probability,note,true label", "{text},{topic},p{code},0.9,,{label}"
        ),
        lines("text,IMDB label,IMDB probability,note,mine", "{text},p{code},0.9,,{label}"),
        lines("Id,Your view?,Verdict\n,Open-Ended Response,Response", "{n},{text},{label}"),
        lines("id,text,label\n,Open-Ended Response,Response", "{n},{text},{label}"),
        lines('Q1,Q2\nYour comment,Category\n{"ImportId":"Q1"},{"ImportId":"Q2"}', "{text},{label}"),
        lines("V1,V2,text,label\nProgress,Duration,What happened?,How was it?", "100,{n},{text},{label}"),
        lines("", "70{n}_!_10{code}_!_{label}_!_{text}_!_足球,联赛{n}"),
        lines("", "{n} +++$+++ {label} +++$+++ {text}"),
        lines("", "{label},10{n},NO_QUERY,user{n},{text}"),
    ],
    ids=lambda content: content[:60],
)
def test_texts_and_labels_are_found(table, content):
    assert pairs(table(content)) == PAIRS


def test_a_named_column_of_0_and_1_stays_the_label_beside_another(table):
    read = table(lines("text,sentiment,spam", "{text},{code},0") + "Buy now,0,1")
    assert read_labelled(read).label_column == "sentiment"


def test_a_label_in_brackets_stays(table):
    assert pairs(table("text,label\nGone,[deleted]\n")) == [("Gone", "[deleted]")]


def test_a_few_codes_beat_many_topics_but_not_their_own_names(table):
    assert read_labelled(table(lines("", "{code},{topic},{text}"))).label_names == ["0", "1"]
    assert pairs(table(lines("", "{label},{code},{text}"))) == PAIRS


@pytest.mark.parametrize("copies", [1, 30])
def test_a_first_row_that_sounds_like_names_is_data(table, copies):
    read = table("0,101,NO_QUERY,user7,broke fast\n4,102,NO_QUERY,user8,works well\n" * copies)
    assert pairs(read) == [("broke fast", "0"), ("works well", "4")] * copies


def test_columns_of_classes_are_named_so_that_they_can_be_asked_for_again(save):
    path = save(lines('text,"good, really",bad', "{text},{code},{other}"))
    first = read_labelled(open_table(path))
    again = read_for_scoring(path, ("", ""), (first.text_column, first.label_column))
    assert first.label_names == again.label_names == ["bad", "good, really"]
    assert read_labelled(open_table(path), "", "bad").label_names == ["0", "1"]


@pytest.mark.parametrize("labels", [["Billing, invoices", "Billing"], ["1", "1,5", "5"], ["C#", "C"]])
def test_a_mark_in_a_label_does_not_make_it_several(table, labels):
    content = "text\tlabel\n" + "".join(f"Some words\t{label}\n" for label in labels)
    assert set(read_labelled(table(content)).label_names) == set(labels)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("text,label,probability,note", "{text},{label},0.9,"), "a model's own predictions"),
        (lines("text,channel,label,probability,note", "{text},{topic},{label},0.9,"), "own predictions"),
        (lines("id,subject,body", "{n},Order {n},{text}"), "looks like labels"),
        ("id,subject,body\n" + "1,Late,It came far too late\n2,Wet,The box was wet\n" * 20, "like labels"),
        ("ticket,topic,channel\n" + "1,Returns,web form\n2,Billing,email\n" * 30, "holds text"),
        (lines("id,review,label", "{n},,{label}"), "'review' of table.csv is empty"),
        (lines("subject,body,label", "{text},,{label}"), "'body' of table.csv is empty"),
        (lines("text,Team,label", ",{topic},{label}"), "'text' of table.csv is empty"),
        (lines("Nr,Anliegen,Team", "{n},,{label}"), "'Anliegen' of table.csv is empty"),
    ],
    ids=lambda content: content[:40],
)
def test_no_other_column_stands_in(table, content, cause):
    with pytest.raises(UserError, match=cause):
        read_labelled(table(content))


def test_a_model_is_not_scored_against_its_own_predictions(save):
    path = save(lines("text,label,probability,note,corrected", "{text},p{code},0.9,,{label}"))
    assert read_for_scoring(path, ("", ""), ("text", "label")).label_names == ["bad", "good"]


@pytest.mark.parametrize("name", ["split", "set"])
def test_a_split_column_gives_the_test_set(save, name):
    rows = [f"{text},{label},{'test' if n < 5 else 'Train'}" for n, (text, label) in enumerate(PAIRS)]
    (task,) = load_tables(save("\n".join([f"text,Team,{name}", *rows])), None, "", "", 0).tasks
    assert (task.test.texts, task.labels, task.given_test) == (TEXTS[:5], ["bad", "good"], True)


@pytest.mark.parametrize(("pattern", "header"), [("{}.txt", ""), ("data/news.{}.tsv", "text\tlabel\n")])
def test_files_named_after_splits_are_a_training_and_a_test_table(pack, pattern, header):
    rows = [f"{text}\t{label}\n" for text, label in PAIRS]
    parts = {"test": rows[:6], "train": rows[6:]}
    files = {pattern.format(split): header + "".join(part) for split, part in parts.items()}
    (task,) = load_tables(pack(files | {"class.txt": "good\nbad\n"}), None, "", "", 0).tasks
    assert (task.test.texts, task.labels) == (TEXTS[:6], ["bad", "good"])
    assert sorted(task.train.texts + task.validation.texts) == sorted(TEXTS[6:])


def test_a_header_that_only_the_model_knows(table):
    read = table("Anliegen\nZu spät\nKaputt\n").expecting("anliegen", "Team")
    assert (read.columns, read.row_count) == (["Anliegen"], 2)
    assert table("Zu spät\nKaputt\n").expecting("Anliegen", "").row_count == 2


@pytest.mark.parametrize("orient", ["columns", "index", "split", "lists"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_from_pandas(table, orient, indent):
    frame = pd.DataFrame(PAIRS, columns=["text", "label"])
    if orient == "lists":
        content = json.dumps(frame.to_dict("list"), indent=indent)
    else:
        content = frame.to_json(orient=orient, indent=indent)
    assert pairs(table(content, "frame.json")) == PAIRS


def test_an_empty_column_for_remarks_does_not_hide_the_texts(table):
    assert choose_text_column(table(lines("Anliegen,Team,comment", "{text},{label},"))) == "Anliegen"
