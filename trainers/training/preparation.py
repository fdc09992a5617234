"""From a data set to what one network trains on: its features, its starting weights and its encoded tasks."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from trainers.data.cache import Arrays, cached, code_in, pack, unpack
from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.features import tokenizers
from trainers.data.features.interface import Features, Texts
from trainers.data.features.options import Corpus
from trainers.data.features.tokenizers import TokenizedTexts, tokenizer_named
from trainers.data.progress import Progress
from trainers.errors import UserError
from trainers.model.target import target_for
from trainers.nets.options import Options, Sizes
from trainers.training.configuration import Configuration
from trainers.training.tasks import EncodedTask


@dataclass(frozen=True)
class Prepared:
    options: Options
    features: Features
    sizes: Sizes
    tasks: list[EncodedTask]
    vectors: Arrays | None = None  # `rows` of the embedding, and the `vectors` that they start from
    start: Arrays | None = None  # weights that do not start at random
    remarks: tuple[str, ...] = ()  # on what else it learns from

    def only(self, number: int) -> "Prepared":
        return replace(self, tasks=[task for task in self.tasks if task.number == number])


class Preparer:
    def __init__(
        self,
        configuration: Configuration,
        dataset: Dataset,
        progress: Progress,
        aliases: dict[str, str] | None = None,
    ) -> None:
        self.configuration, self.dataset, self.progress = configuration, dataset, progress
        self.aliases = aliases or {}
        self._tokenizer = tokenizer_named(configuration.tokenizer, self.aliases)
        self._texts: WeakKeyDictionary[Examples, Texts] = WeakKeyDictionary()
        self._memo: dict = {}  # so that an encoder reads each text once, whatever the fold or candidate

    def texts(self, examples: Examples) -> Texts:
        """The same object each time, so that they are tokenized once."""
        return self._texts.setdefault(examples, self.read(examples.texts))

    def read(self, raw: list[str]) -> Texts:
        kind = _PublicTexts if self.dataset.public and len(raw) >= 1000 else Texts
        return kind(
            raw,
            self._tokenizer,
            self.configuration.max_tokens,
            self.progress,
            self._memo,
        )

    def forget(self) -> None:
        """Free what encoders have read."""
        self._memo.clear()

    def prepare(self, options: Options, splits: dict[int, Task]) -> Prepared:
        """`splits` go by their tasks' numbers in the data set, and get a head each."""
        self.progress("Reading the texts", 0, 0)
        trains = [self.texts(split.train) for split in splits.values()]
        if not any(len(train.tokens.tokens) for train in trains):
            raise UserError("The training texts hold nothing that this recipe can read.")
        labels = [split.train.labels for split in splits.values()]
        names, more = [split.labels for split in splits.values()], self.dataset.corpus
        if self.dataset.unlabelled:
            more = [*trains[0].raw, *self.dataset.unlabelled].copy
        unlabelled = (lambda: self.read(more())) if more else None
        fitted = options.fit_features(
            Corpus(trains, labels, names, unlabelled, self.dataset.public, self.progress)
        )
        tasks, target = [], target_for(labels[0])
        if target.is_several and hasattr(options, "single_logit"):  # two classes are no longer opposites
            options = options.but(single_logit=False)
        for head, (number, split) in enumerate(splits.items()):
            validation = fitted.features.encode(self.texts(split.validation))
            task = EncodedTask(
                number,
                head,
                split,
                fitted.trains[head],
                labels[head],
                validation,
                split.train.doubts,
                target=target,
            )
            tasks.append(replace(task, labels=fitted.labels[head], doubts=None) if fitted.labels else task)
        options, sizes = (
            options.model_copy(update=fitted.changes),
            Sizes(fitted.features.size, tuple(map(len, names))),
        )
        return Prepared(options, fitted.features, sizes, tasks, fitted.vectors, fitted.start)


class _PublicTexts(Texts):
    """Their tokens are kept in the shared cache."""

    is_public = True

    @cached_property
    def whole(self) -> TokenizedTexts:
        def tokenize() -> Arrays:
            made = self.tokenizer.tokenize(self.raw)
            return {"words": pack(made.words), "tokens": made.tokens, "offsets": made.offsets}

        kind = type(self.tokenizer).__name__, vars(self.tokenizer)
        stored = cached("tokens", [code_in(tokenizers.__file__), kind, *self.raw], tokenize)
        return TokenizedTexts(unpack(stored["words"]), stored["tokens"], stored["offsets"])
