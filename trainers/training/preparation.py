"""From a data set to what one network trains on: its vocabulary, its starting vectors and its lessons."""

from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from trainers.data.cache import Arrays, cached, digest, pack, unpack
from trainers.data.dataset import Dataset, Examples, Task
from trainers.data.features import learned_vectors, tokenizers
from trainers.data.features.batches import Encoded
from trainers.data.features.counted_weights import language_model_weights, naive_bayes_weights
from trainers.data.features.ngrams import build_table
from trainers.data.features.tokenizers import TOKENIZERS, TokenizedTexts
from trainers.data.features.vector_files import read_glove, read_vectors
from trainers.data.features.vocabulary import FIRST_WORD, Vocabulary
from trainers.data.progress import Progress
from trainers.errors import UserError
from trainers.model.folder import Encoder
from trainers.nets.options import Architecture, EmbeddingOptions, NgramOptions, Sizes
from trainers.nets.runtime import release_memory
from trainers.training.lessons import Lesson
from trainers.training.recipe import Recipe


@dataclass(frozen=True)
class Prepared:
    options: Architecture
    encoder: Encoder
    sizes: Sizes
    lessons: list[Lesson]
    vectors: Arrays | None = None  # `rows` of the embedding, and the `vectors` that they start from
    start: Arrays | None = None  # weights that do not start at random

    def only(self, task: int) -> "Prepared":
        return replace(self, lessons=[lesson for lesson in self.lessons if lesson.task == task])


class Preparer:
    def __init__(self, recipe: Recipe, dataset: Dataset, progress: Progress) -> None:
        self.recipe, self.dataset, self.progress = recipe, dataset, progress
        self._tokens: WeakKeyDictionary[Examples, TokenizedTexts] = WeakKeyDictionary()

    def tokens(self, examples: Examples) -> TokenizedTexts:
        if examples not in self._tokens:
            self._tokens[examples] = self._tokenize(examples.texts).first(self.recipe.max_tokens)
        return self._tokens[examples]

    def prepare(self, options: Architecture, tasks: dict[int, Task]) -> Prepared:
        """`tasks` go by their numbers in the data set, and get a head each."""
        trains = [self.tokens(task.train) for task in tasks.values()]
        classes = tuple(len(task.labels) for task in tasks.values())
        if not any(len(train.tokens) for train in trains):
            raise UserError("The training texts hold nothing that this recipe can read.")
        encoder: Encoder
        vectors = start = None
        if isinstance(options, NgramOptions):
            self.progress("Counting n-grams", 0, 0)
            (task,) = tasks.values()
            orders, rows = (options.word_order, options.character_order), options.max_weights // classes[0]
            encoder, bags = build_table(
                trains[0], task.train.labels, orders, options.weighting, options.min_count, rows
            )
            encoded: list[Encoded] = [bags]
            labels = task.train.labels
            if options.start == "naive-bayes":
                start = {"bags.0.table": naive_bayes_weights(bags, labels, encoder.size, classes[0])}
            elif options.start == "language-model":
                start = {"bags.0.table": language_model_weights(trains[0], labels, encoder, classes[0])}
        else:
            learned = isinstance(options, EmbeddingOptions) and options.vectors == "learned"
            extra = [self._tokenize(self.dataset.corpus())] if learned and self.dataset.corpus else []
            encoder = Vocabulary.count(trains + extra, options.vocabulary_size, options.min_count)
            encoded = [encoder.encode(train) for train in trains]
            if isinstance(options, EmbeddingOptions) and options.vectors != "random":
                vectors = self._vectors(options, encoder, [*extra, *trains])
                size = vectors["vectors"].shape[1]  # a file has its own size
                options = options.model_copy(update={"embedding_size": size})
        lessons = [
            Lesson(
                number,
                head,
                train,
                task.train.labels,
                encoder.encode(self.tokens(task.validation)),
                task.validation.labels,
                task.train.doubts,
            )
            for head, ((number, task), train) in enumerate(zip(tasks.items(), encoded, strict=True))
        ]
        return Prepared(options, encoder, Sizes(encoder.size, classes), lessons, vectors, start)

    def _vectors(
        self, options: EmbeddingOptions, vocabulary: Vocabulary, texts: list[TokenizedTexts]
    ) -> Arrays:
        """`texts` are the data set's corpus, if it has one, and then each task's training texts."""
        if options.vectors == "glove":
            found = read_glove(options.embedding_size, vocabulary.words, self.progress)
        elif options.vectors == "file":
            if not options.vectors_file:
                raise UserError("vectors=file needs vectors_file, the path of a GloVe or word2vec text file.")
            found = read_vectors(Path(options.vectors_file), vocabulary.words, self.progress)
        else:
            corpus = texts[0] if self.dataset.corpus else TokenizedTexts.joined(texts)
            words, vectors = self._learn(corpus, options.embedding_size)
            rows = np.array([vocabulary.ids.get(word, 0) for word in words], int)
            return {"rows": rows[rows > 0], "vectors": vectors[rows > 0]}
        return {"rows": found["rows"] + FIRST_WORD, "vectors": found["vectors"]}

    def _learn(self, corpus: TokenizedTexts, size: int) -> tuple[list[str], np.ndarray]:
        def learn() -> Arrays:
            release_memory()  # this is the peak of a run's memory
            words, vectors = learned_vectors.learn_vectors(corpus, size, self.progress)
            return {"words": pack(words), "vectors": vectors}

        made_from = [_source_of(learned_vectors), size, corpus.tokens, corpus.offsets, *corpus.words]
        stored = cached("learned", made_from, learn) if self.dataset.public else learn()
        return unpack(stored["words"]), stored["vectors"]

    def _tokenize(self, texts: list[str]) -> TokenizedTexts:
        tokenizer = TOKENIZERS[self.recipe.tokenizer]
        self.progress("Reading the texts", 0, 0)
        if not self.dataset.public or len(texts) < 1000:
            return tokenizer.tokenize(texts)

        def tokenize() -> Arrays:
            made = tokenizer.tokenize(texts)
            return {"words": pack(made.words), "tokens": made.tokens, "offsets": made.offsets}

        stored = cached("tokens", [_source_of(tokenizers), self.recipe.tokenizer, *texts], tokenize)
        return TokenizedTexts(unpack(stored["words"]), stored["tokens"], stored["offsets"])


def _source_of(module: object) -> str:
    """The code is part of what a cached result was made from."""
    return digest([Path(str(getattr(module, "__file__", ""))).read_text(encoding="utf-8")])
