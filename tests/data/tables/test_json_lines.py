import pytest

from trainers.errors import UserError


def test_keys_become_columns(table):
    read = table(
        '{"text": "null", "label": 1}\n\n{"Label": null, "text": "cut \\ud83d", "tags": ["é"]}\n',
        "rows.jsonl",
    )
    assert read.columns == ["text", "label", "tags"]
    assert list(read.rows()) == [(1, ["null", "1", ""]), (2, ["", "", ""]), (3, ["cut ?", "", '["é"]'])]


@pytest.mark.parametrize("line", ['{"text": "cut', '[{"text": "a"}]'])
def test_a_broken_line_is_named(table, line):
    with pytest.raises(UserError, match="line 2: not a whole JSON object"):
        table('{"text": "fine"}\n' + line, "rows.jsonl")
