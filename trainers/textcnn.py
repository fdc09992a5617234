"""TextCNN: a toy that is small enough to follow by hand, and Kim's network on his sentence data."""

from pydantic import Field, field_validator

from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.progress import Progress
from trainers.data.public.benchmarks import SOURCES, Benchmark, load_benchmarks
from trainers.data.public.sources import IMDB, Source
from trainers.data.tables import label_key
from trainers.nets.options import TextCNNOptions
from trainers.plans.pretrained import EncoderRecipe
from trainers.plans.taught_benchmarks import TaughtRecipe
from trainers.training.options import Member, Training
from trainers.training.recipe import Trainer

TOY_SENTENCES = """\
good: i love you
good: he loves me
good: she likes baseball
bad: i hate you
bad: sorry for that
bad: this is awful"""


class ToyRecipe(EncoderRecipe):
    sentences: str = Field(
        TOY_SENTENCES, max_length=10_000, description="One “label: sentence” on each line, or split by |."
    )

    @field_validator("sentences")
    @classmethod
    def _check(cls, sentences: str) -> str:
        _parse(sentences)
        return sentences

    def load_own(self, progress: Progress) -> Dataset:
        return Dataset([_parse(self.sentences)], "The toy's own sentences", public=False)


def _parse(sentences: str) -> Task:
    names: dict[str, str] = {}
    pairs = []
    for number, line in enumerate(sentences.replace("|", "\n").split("\n"), 1):
        if not line.strip():
            continue
        label, _, text = (part.strip() for part in line.replace("：", ":", 1).partition(":"))
        if not (label and text):
            raise ValueError(f"line {number} is not a label, a colon and a sentence")
        pairs.append((text, names.setdefault(label_key(label), label)))
    labels = sorted(names.values())
    if len(labels) < 2:
        raise ValueError("it needs sentences with at least two different labels")
    return Task("Toy", labels, Examples.of((text, labels.index(label)) for text, label in pairs))


class SentenceRecipe(TaughtRecipe):
    benchmark: Benchmark
    phrases: bool = Field(True, description="For SST, train on every labelled phrase.")
    imdb_text: bool = Field(True, description="Learn word vectors from IMDB's reviews (an 84 MB download).")

    def sources(self) -> list[Source]:
        return [SOURCES[self.benchmark], *[IMDB] * self.imdb_text]

    def load_own(self, progress: Progress) -> Dataset:
        return load_benchmarks([self.benchmark], progress, self.phrases, self.imdb_text)


def _full_size(
    benchmark: Benchmark, title: str, epochs: int, batch_size: int, seconds: float
) -> SentenceRecipe:
    member = Member(
        network=TextCNNOptions(vectors="learned", dropout=0.5),
        training=Training(
            epochs=epochs, learning_rate=0.002, schedule="linear", batch_size=batch_size, word_dropout=0.05
        ),
    )
    return SentenceRecipe(
        name=f"textcnn-{benchmark}",
        summary=f"Kim's full-size network on {title}.",
        seconds=seconds,
        benchmark=benchmark,
        members={"textcnn": member},
    )


TRAINER = Trainer(
    "textcnn",
    (
        ToyRecipe(
            name="textcnn-toy",
            summary="Two numbers a word and twelve filters, trained on six sentences.",
            seconds=10,
            max_tokens=50,
            members={
                "textcnn": Member(
                    network=TextCNNOptions(embedding_size=2, widths=(2, 2, 2), filters=4),
                    training=Training(epochs=1000, batch_size=4096, validate_every=50, stop_loss=0.01),
                )
            },
        ),
        _full_size("mr", "MR's positive and negative sentences", 4, 50, 40),
        _full_size("sst1", "SST's five grades", 2, 256, 60),
        _full_size("sst2", "SST's positive and negative sentences", 3, 256, 50),
        _full_size("subj", "SUBJ's subjective and objective sentences", 4, 50, 40),
    ),
    {"textcnn": "Shipped model"},
)
