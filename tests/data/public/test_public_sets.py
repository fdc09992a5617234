import hashlib
from dataclasses import replace

from tests import made_up
from trainers.data.progress import silent
from trainers.data.public import imdb
from trainers.data.public.benchmarks import load_benchmarks
from trainers.data.public.sentences import load_sst, load_subj
from trainers.data.public.surnames import load_surnames, split_tenth


def words_of(examples):
    return {tuple(text.lower().replace(".", "").split()) for text in examples.texts}


def test_surnames_are_split_by_spelling_without_junk_or_copies():
    (task,) = load_surnames(silent).tasks
    assert task.labels == made_up.LANGUAGES
    everything = task.everything()
    assert len(set(zip(everything.texts, everything.labels, strict=True))) == len(everything)
    assert "To The First Page" not in everything.texts
    assert [set(map(split_tenth, split.texts)) for split in (task.test, task.validation)] == [{0, 1}, {2}]
    assert split_tenth("O’Müller") == int(hashlib.sha256(b"omuller").hexdigest(), 16) % 10


def test_sst_trains_on_phrases_and_scores_whole_sentences():
    five, two = load_sst(False, True, silent), load_sst(True, True, silent)
    assert (len(five.validation), len(five.test)) == (1101, 2210)
    assert five.train.labels[five.train.texts.index("superb")] == 4
    assert two.train.labels[two.train.texts.index("weak")] == 0
    assert len(two.test) == sum(not text.endswith("plain") for text in five.test.texts)
    assert "superb" not in load_sst(False, False, silent).train.texts


def test_no_task_trains_on_a_sentence_that_any_task_holds_out():
    sst, subj = load_sst(False, True, silent), load_subj(silent)
    assert words_of(sst.test) & words_of(subj.train) and words_of(subj.test) & words_of(sst.train)
    tasks = load_benchmarks(["sst1", "sst2", "subj"], silent, phrases=True, imdb_text=False).tasks
    trained_on = set().union(*(words_of(task.train) for task in tasks))
    for task in tasks:
        assert not trained_on & words_of(task.test + task.validation)
    assert [len(task.test) for task in tasks[::2]] == [2210, 1000]


def test_imdb_validates_on_other_films_and_learns_from_no_test_text(tmp_path, monkeypatch):
    files = {"aclImdb/train/unsup/0_0.txt": "only unlabelled", "aclImdb/train/unsup/1_0.txt": "test pos 3"}
    for side in ("pos", "neg"):
        files[f"aclImdb/train/urls_{side}.txt"] = "\n".join(f"film/{number // 3}" for number in range(60))
        files |= {
            f"aclImdb/train/{side}/{number}_7.txt": f"{side} {number} film{number // 3}"
            for number in range(60)
        }
        files |= {f"aclImdb/test/{side}/{number}_7.txt": f"test {side} {number}" for number in range(5)}
    made_up.write_tar(tmp_path / "aclImdb_v1.tar.gz", files)
    monkeypatch.setenv("TEXTLAB_DATA", str(tmp_path))
    monkeypatch.setattr(imdb, "IMDB", replace(imdb.IMDB, member_count=len(files)))

    task = imdb.load_imdb(30, silent)
    train_films, validation_films = (
        {text.split()[-1] for text in split.texts} for split in (task.train, task.validation)
    )
    assert train_films and validation_films and not train_films & validation_films
    everything = task.everything()
    assert [task.labels[label] == "Positive" for label in everything.labels] == [
        "pos" in text for text in everything.texts
    ]
    assert set(imdb.load_corpus(silent)) == {*task.train.texts, *task.validation.texts, "only unlabelled"}
