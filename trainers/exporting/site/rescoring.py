"""What quantizing did to a model, measured by running the very file that the site carries."""

import numpy as np
import onnxruntime

from trainers.data.dataset import Examples, text_key
from trainers.data.features.batches import length_buckets
from trainers.data.progress import Progress
from trainers.data.table_dataset import match_labels, read_for_scoring
from trainers.errors import UserError
from trainers.exporting.request import Exported, ExportOptions
from trainers.model.card import Card, TaskCard
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.phrasing import percent
from trainers.processes import usable_cores

_MOST_TOKENS = 30_000  # of a task's rows; an encoder reads about 2,000 a second on one core
_BATCH_ROWS, _BATCH_TOKENS = 32, 512
_ROUNDED = "This site runs the model with its weights rounded to 8 bits."
_FULL_SCORES = "The figures below are those of the model before rounding."


def rescored(
    model: Exported, classifier: Classifier, network: bytes, options: ExportOptions
) -> list[tuple[TaskCard, str]]:
    """Each task, with the quantized model's own scores if held-out rows can give them, and a remark."""
    card, results = read_card(model.folder), []
    rows = _rows(model, card, options)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = usable_cores()
    session = onnxruntime.InferenceSession(network, settings)
    for number, (task, own) in enumerate(zip(classifier.card.tasks, card.tasks, strict=True)):
        if own.name not in rows:
            absent = "Its held-out examples were not at hand to score it again."
            results.append((task, f"{_ROUNDED} {absent} {_FULL_SCORES}"))
            continue
        examples = _sample(classifier, rows[own.name])
        which = f"{len(examples):,}"
        if len(examples) < len(rows[own.name]):
            which = f"a random {which} of {len(rows[own.name]):,}"
        full = classifier.answer(examples.texts, task.name, options.progress)
        rounded = _probabilities(session, classifier, number, examples.texts, options.progress)
        is_same = task.target.decide(rounded)[0] == full.predicted
        same = percent(is_same.reshape(len(examples), -1).all(1).mean())
        if not options.data and task.scored_on != "test":
            remark = (
                f"It has trained on every row, so none is left to score it again. On {which} of those rows, "
                f"{same} of its answers are the same as before rounding. {_FULL_SCORES}"
            )
        else:
            before, after = (
                task.target.score(found, examples.labels, task.labels)
                for found in (full.probabilities, rounded)
            )
            task = task.but(scores=after, scored_on="test")
            source = "rows of a table given at export" if options.data else "held-out examples"
            remark = (
                f"Its scores below are its own, on {which} {source}. "
                f"Before rounding, its accuracy on them was {percent(before.accuracy)}, "
                f"and {same} of its answers are the same."
            )
            if card.figures or task.promises:
                remark += " Other tests and promises are from before rounding."
        results.append((task, f"{_ROUNDED} {remark}"))
    return results


def _rows(model: Exported, card: Card, options: ExportOptions) -> dict[str, Examples]:
    """By task: those of the table that was given, or else those behind the model's scores."""
    try:
        # An unfinished run's test rows are still unread, and stay so.
        own = dict(model.scored_rows(model.folder, card, options.progress)) if card.finished else {}
    except UserError:
        own = {}
    if not options.data:
        return own
    task = card.tasks[0]
    table = read_for_scoring(options.data, ("", ""), card.columns)
    examples = match_labels(table, task.labels, options.data.name, task.target.is_several)[0]
    if task.scored_on != "test" and task.name in own:
        seen = set(map(text_key, own[task.name].texts))
        examples = examples.where([text_key(text) not in seen for text in examples.texts])
    if not len(examples):
        raise UserError(
            f"The model has trained on every text of {options.data.name}, so none can give a score."
        )
    return {task.name: examples}


def _sample(classifier: Classifier, examples: Examples) -> Examples:
    order = np.random.default_rng(0).permutation(len(examples))
    lengths = classifier.texts([examples.texts[row] for row in order[:_MOST_TOKENS]]).tokens.lengths
    count = np.searchsorted(lengths.cumsum(), _MOST_TOKENS) + 1
    return examples.where(np.isin(np.arange(len(examples)), order[:count]))


def _probabilities(
    session: onnxruntime.InferenceSession,
    classifier: Classifier,
    task: int,
    raw: list[str],
    progress: Progress,
) -> np.ndarray:
    probabilities = np.empty((len(raw), len(classifier.card.tasks[task].labels)))
    batches = length_buckets(classifier.texts(raw).tokens.lengths, _BATCH_ROWS, _BATCH_TOKENS)
    for done, rows in enumerate(batches):
        progress("Scoring the quantized model", done, len(batches))
        texts = classifier.texts([raw[row] for row in rows])
        inputs = {"lengths": np.maximum(texts.tokens.lengths, 1).astype(np.int32)}
        for number, features in enumerate(classifier.features.values()):
            inputs |= {
                name.format(member=number): part for name, part in features.graph_inputs(texts).items()
            }
        (probabilities[rows],) = session.run([f"probabilities_{task}"], inputs)
    return probabilities
