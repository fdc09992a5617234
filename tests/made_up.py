"""Small data that the tests make for themselves, in the layouts of the real sets."""

import csv
import io
import random
import tarfile
import zipfile

from trainers.catalog import find_recipe
from trainers.data.dataset import Examples, Task
from trainers.data.features.interface import Texts
from trainers.data.features.tokenizers import TOKENIZERS
from trainers.runs.run import Run
from trainers.training.tasks import EncodedTask
from trainers.worker import work

FILLER = "the a this that my our it was is so very today again please really with for and".split()
TOPICS = {
    "fruit": "apple pear plum mango cherry grape".split(),
    "tool": "hammer saw drill wrench chisel pliers".split(),
    "weather": "rain snow wind fog hail thunder".split(),
}
GRADED = ["dreadful", "weak", "plain", "nice", "superb"]
LANGUAGES = [f"Tongue{letter}" for letter in "ABCDEFGHIJKLMNOPQR"]


def sentence(rng, keyword, filler=6):
    words = [*rng.choices(FILLER, k=filler), keyword]
    rng.shuffle(words)
    return " ".join(words)


def topic_rows(count, seed=0):
    rng = random.Random(seed)
    topics = [list(TOPICS)[number % 3] for number in range(count)]
    return [(sentence(rng, rng.choice(TOPICS[topic])), topic) for topic in topics]


def write_table(path, rows, header=("text", "label")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_tar(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def write_public_data(folder):
    rng = random.Random(0)

    def names(number):
        endings = [f"{'bcdfghjklmnpqrstvw'[number]}{vowel}" for vowel in "ao"]
        stems = ["".join(rng.choices("aeioulmnrst", k=rng.randint(3, 6))) for _ in range(60)]
        return "\n".join(["To The First Page", *[(stem + rng.choice(endings)).title() for stem in stems] * 2])

    write_zip(folder / "data.zip", {f"data/names/{name}.txt": names(n) for n, name in enumerate(LANGUAGES)})

    def graded(count):
        return [(grade := rng.randrange(5), rng.choices(FILLER, k=4), GRADED[grade]) for _ in range(count)]

    def tree(grade, filler, word):
        return f"({grade} (2 {' '.join(f'(2 {token})' for token in filler)}) ({grade} {word}))"

    sst = {"train": graded(8544), "dev": graded(1101), "test": graded(2210)}
    trees = {
        f"trees/{split}.txt": "\n".join(tree(*row) for row in rows) + "\n" for split, rows in sst.items()
    }
    write_zip(folder / "trainDevTestTrees_PTB.zip", trees)

    # As in the real sets, SUBJ quotes SST's sentences, with other case and punctuation.
    quoted = [
        " ".join([*filler, word]).upper() + " ." for rows in sst.values() for _, filler, word in rows[:600]
    ]
    quotes = quoted + [sentence(rng, rng.choice(GRADED)) for _ in range(5000 - len(quoted))]
    plots = [sentence(rng, rng.choice(TOPICS["tool"])) for _ in range(5000)]
    write_tar(
        folder / "rotten_imdb.tar.gz",
        {"quote.tok.gt9.5000": "\n".join(quotes), "plot.tok.gt9.5000": "\n".join(plots)},
    )


def train_here(folder, name, **settings):
    """Train in this process, which saves starting another. The worker's code is the same."""
    run = Run.create(find_recipe(name).change(settings), folder)
    work(run)
    return run


def encoded_task(number, texts, labels):
    """It validates on its own training texts."""
    examples = Examples([""] * len(labels), labels)
    return EncodedTask(number, number, Task("made up", [], examples, examples), texts, labels, texts)


def as_texts(raw, tokenizer="words"):
    return Texts(raw, TOKENIZERS[tokenizer], 1000)
