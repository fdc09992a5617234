"""The views that need no browser."""

import html
import random
import re

import numpy as np
import pytest

from demo.panels.settings_form import PARTNERS, changed_by
from demo.views.comparison import Entry, comparison
from trainers.catalog import RECIPES, SHIPPED
from trainers.errors import UserError
from trainers.model.folder import read_card
from trainers.model.target import ONE_LABEL
from trainers.phrasing import percent
from trainers.views.markup import excerpt, short_labels
from trainers.views.plots import confusion_figure


def entry(title, shipped, **changes):
    return Entry(title, SHIPPED[shipped], read_card(SHIPPED[shipped]).model_copy(update=changes))


def legends(markup):
    captions = re.findall("<figcaption><b>Training loss</b>(.*?)</figcaption>", markup)
    return [re.findall("</i>(.*?)</span>", caption) for caption in captions]


def test_a_blend_is_compared_by_its_score_and_never_by_one_members_curve():
    blend = entry("blend", "sentiment")
    last = blend.card.members[-1]
    curve = [point for point in blend.card.curves if point.stage == last.name]
    single = entry("single", "sentiment", members=[last], curves=curve)
    shown = comparison([blend, single])
    assert legends(shown) == [["single"]]
    assert "blend is a blend" in shown
    assert percent(blend.card.tasks[0].scores.accuracy) in shown

    both = comparison([blend, entry("twin", "sentiment")])
    assert legends(both) == [[f"blend ({last.name} only)", f"twin ({last.name} only)"]]


def test_curves_share_axes_only_on_the_same_split():
    entries = [entry("a", "textcnn"), entry("b", "textcnn", data_digest="other"), entry("c", "textcnn")]
    assert legends(comparison(entries)) == [["a", "c"], ["b"]]


@pytest.mark.parametrize("seed", range(20))
def test_settings_that_differ_show_each_difference(seed):
    rng = random.Random(seed)
    common, values = rng.choices("abc ", k=rng.randint(3, 400)), []
    for mark, place in zip("XYZ", rng.sample(range(len(common)), 3), strict=True):
        values.append("".join([*common[:place], mark, *common[place + rng.randint(0, 1) :]]))
    entries = [entry(str(n), "textcnn", settings={"sentences": value}) for n, value in enumerate(values)]
    row = re.search("<tr><td[^>]*>sentences</td>(.*?)</tr>", comparison(entries))[1]
    cells = re.sub("<[^>]*>", "", row.replace("</td>", "\n")).splitlines()
    for mark, cell, value in zip("XYZ", cells, values, strict=True):
        assert mark in cell and cell.strip("…") in value


def test_the_matrix_draws_labels_as_typed_in_the_pages_colour():
    labels = ["ink: #010203", '<b c="x: #010203">']
    figure = confusion_figure(ONE_LABEL.score(np.eye(2), np.arange(2), labels))
    assert set(labels) <= {html.unescape(text) for text in re.findall(">([^<]*)</text>", str(figure))}
    assert "fill: currentColor" in figure and "fill: #010203" not in figure


def test_long_labels_that_begin_alike_stay_apart():
    short = short_labels(["x" * 3000 + "a", "x" * 3000 + "b", "plain"])
    assert len(set(short)) == 3 and max(map(len, short)) < 60 and short[2] == "plain"


def test_a_reviews_line_breaks_are_not_shown_as_tags():
    assert excerpt("Good.<br /><br />See <b>it</b>.") == "Good. See <b>it</b>."


def test_the_form_takes_no_path_and_drops_a_partners_setting_that_is_taken_out():
    recipe = RECIPES["own-data"]
    for edited in ({"data_file": "table.csv"}, {PARTNERS: "textcnn.vectors-file=vectors.txt"}):
        with pytest.raises(UserError, match="takes no paths"):
            changed_by(recipe, edited)
    earlier = recipe.change({"bayes.epochs": 7})
    assert changed_by(earlier, {}) == earlier
    assert changed_by(earlier, {PARTNERS: ""}) == recipe
