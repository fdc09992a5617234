"""What people would use instead. Times leave out imports, loading the texts and scoring."""

import re
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import workloads
from trainers.data.progress import silent
from trainers.data.public.surnames import load_surnames

_TOKEN = r"[\w']+|[^\w\s]"


def nb_trigrams() -> tuple[float, float]:
    """Seconds and accuracy of Wang and Manning's model, as logistic regression."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    (train, test), start = workloads.reviews(), time.perf_counter()
    counter = CountVectorizer(
        ngram_range=(1, 3), binary=True, min_df=2, token_pattern=_TOKEN, dtype=np.float32
    )
    counts = counter.fit_transform(train.texts)
    good, bad = (1 + np.asarray(counts[train.labels == label].sum(0)) for label in (1, 0))
    ratios = np.log(good / good.sum() / (bad / bad.sum()))
    model = LogisticRegression(C=0.3, solver="liblinear", dual=True).fit(
        counts.multiply(ratios).tocsr(), train.labels
    )
    seconds = time.perf_counter() - start
    return seconds, model.score(counter.transform(test.texts).multiply(ratios).tocsr(), test.labels)


def tfidf_svm() -> tuple[float, float]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    (train, test), start = workloads.reviews(), time.perf_counter()
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=_TOKEN)
    model = make_pipeline(words, LinearSVC(C=0.5)).fit(train.texts, train.labels)
    return time.perf_counter() - start, model.score(test.texts, test.labels)


def fasttext_bigrams() -> tuple[float, float]:
    import fasttext

    def write(path: Path, examples: workloads.Examples) -> str:
        order, find = np.random.default_rng(0).permutation(len(examples)), re.compile(_TOKEN).findall
        path.write_text(
            "".join(
                f"__label__{examples.labels[n]} {' '.join(find(examples.texts[n].lower()))}\n" for n in order
            )
        )
        return str(path)

    (train, test), start = workloads.reviews(), time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        lines = write(Path(scratch, "train"), train)
        model = fasttext.train_supervised(lines, lr=1.0, dim=10, epoch=7, wordNgrams=2, thread=2, verbose=0)
        return time.perf_counter() - start, model.test(write(Path(scratch, "test"), test))[1]


def surname_ngrams() -> tuple[float, float]:
    """Accuracy and macro-F1, with half the log prior taken off."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.pipeline import make_pipeline

    (task,) = load_surnames(silent).tasks
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), strip_accents="unicode")
    model = make_pipeline(letters, LogisticRegression(C=30, max_iter=1000)).fit(
        task.train.texts, task.train.labels
    )
    guesses = (model.predict_log_proba(task.test.texts) - np.log(np.bincount(task.train.labels)) / 2).argmax(
        1
    )
    return np.mean(guesses == task.test.labels), f1_score(task.test.labels, guesses, average="macro")


def distilbert_rate() -> float:
    """Reviews a second, one at a time: on a CPU, padding costs more than a batch gains."""
    from transformers import pipeline

    classify = pipeline("text-classification", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    texts = workloads.reviews()[1].texts[::200]
    classify(texts[:3], truncation=True)
    start = time.perf_counter()
    classify(texts, truncation=True)
    return len(texts) / (time.perf_counter() - start)


def torch_seconds(kind: str) -> float:
    """An epoch of the BiLSTM, or a step of the TextCNN. Padding is not packed, which would be slower."""
    import torch
    from torch import nn

    embedding = nn.Embedding(workloads.WORDS, 100)
    if kind == "bilstm":
        (texts, labels), layers, head = (
            workloads.encoded_reviews(),
            nn.LSTM(100, 128, bidirectional=True),
            nn.Linear(256, 2),
        )
        batches, warm_up = workloads.epoch(texts), 0
    else:
        (texts, labels), head = workloads.even_reviews(), nn.Linear(300, 2)
        layers = nn.ModuleList(nn.Conv1d(100, 100, width) for width in (3, 4, 5))
        batches, warm_up = list(np.arange(len(texts)).reshape(-1, 32)), workloads.WARM_UP
    optimizer = torch.optim.Adam(nn.ModuleList([embedding, layers, head]).parameters(), fused=True)
    for step, rows in enumerate(batches):
        if step == warm_up:
            start = time.perf_counter()
        ids = torch.from_numpy(texts.padded(rows)[0])
        if kind == "bilstm":
            features = layers(embedding(ids.T))[0].masked_fill(ids.T[..., None] == 0, -1).max(0)[0]
        else:
            words = embedding(ids).transpose(1, 2)
            features = torch.cat([layer(words).max(2)[0] for layer in layers], 1).relu()
        optimizer.zero_grad()
        nn.functional.cross_entropy(head(features), torch.from_numpy(labels[rows]).long()).backward()
        optimizer.step()
    return (time.perf_counter() - start) / (
        1 / workloads.EPOCH_PARTS if kind == "bilstm" else workloads.STEPS
    )


def stock_tutorial_step() -> float:
    """Seconds for a step of MindSpore's tutorial on its stock layers: the quickest of four."""
    import mindspore as ms
    from mindspore import nn, ops

    embedding = nn.Embedding(400_002, 100)
    lstm, head = nn.LSTM(100, 256, num_layers=2, bidirectional=True, batch_first=True), nn.Dense(512, 1)
    optimizer = nn.Adam(nn.CellList([embedding, lstm, head]).trainable_params(), 0.001)
    texts, labels = workloads.encoded_reviews()

    def loss(ids: ms.Tensor, right: ms.Tensor) -> ms.Tensor:
        last = lstm(embedding(ids))[1][0]
        return nn.BCEWithLogitsLoss()(head(ops.concat((last[-2], last[-1]), 1)), right)

    differentiated, times = ms.value_and_grad(loss, None, optimizer.parameters), []
    for rows in np.arange(4 * 64).reshape(-1, 64):
        ids, start = texts.padded(rows)[0][:, :500], time.perf_counter()
        _, gradients = differentiated(ms.Tensor(ids), ms.Tensor(labels[rows, None], ms.float32))
        optimizer(gradients)
        head.weight.asnumpy()  # waits for the step to end
        times.append(time.perf_counter() - start)
    return min(times)
