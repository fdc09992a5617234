import pytest

from trainers.catalog import RECIPES, find_recipe
from trainers.errors import UserError


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_every_setting_reads_back_from_its_text(recipe):
    assert recipe.change({key: setting.text for key, setting in recipe.settings().items()}) == recipe


def test_plain_names_reach_the_main_network_and_dotted_ones_its_partner():
    recipe = find_recipe("sentiment").change({"epochs": "9", "ngrams.epochs": "7", "bilstm.hidden-size": "5"})
    assert [member.training.epochs for member in recipe.members.values()] == [9, 7]
    assert recipe.members["bilstm"].network.hidden_size == 5


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("sentiment", {"epoch": "1"}, "no setting called epoch. Did you mean epochs?"),
        ("sentiment", {"epochs": "0"}, "epochs cannot be '0': it should be greater than or equal to 1"),
        ("sentiment", {"learning_rate": "nan"}, "learning_rate cannot be 'nan'"),
        ("sentiment", {"name": "other"}, "no setting called name"),
        ("textcnn-toy", {"widths": "2,x"}, "widths cannot be 'x'"),
        ("textcnn-toy", {"sentences": "good: a|oops"}, "line 2 is not a label, a colon and a sentence"),
        ("textcnn-toy", {"sentences": "good: a|Good: b"}, "at least two different labels"),
        ("multitask-coupled", {"tasks": "sst1,sst2,subj"}, "exactly two tasks, not 3"),
        ("multitask-uniform", {"language_model_epochs": "1"}, "Only Model III"),
    ],
)
def test_a_bad_setting_is_named(name, changes, message):
    with pytest.raises(UserError) as raised:
        find_recipe(name).change(changes)
    assert message in str(raised.value)


def test_glove_is_announced_with_its_size():
    assert [source.megabytes for source in find_recipe("sentiment-tutorial").missing_downloads()] == [84, 862]
    assert find_recipe("surname").missing_downloads() == []


def test_a_time_estimate_follows_the_number_of_steps():
    tutorial, cnn = find_recipe("surname-tutorial"), find_recipe("sentiment-textcnn")
    assert tutorial.change({"balanced_steps": 100_000}).expected_seconds(tutorial) == 10 * tutorial.seconds
    assert cnn.change({"batch_size": 1}).expected_seconds(cnn) > 10 * cnn.expected_seconds(cnn)


def test_a_teacher_is_needed_for_training_but_not_for_reading_the_data():
    best = find_recipe("sentiment-best")
    assert [source.name for source in best.sources()] == ["imdb", "sst"]
    assert "dynasent" in [source.name for source in best.downloads()]
    assert "the encoder intfloat/e5-small-v2 (134 MB)" in best.download_notice()
