"""A TextCNN's steps as tables of its own numbers, shaded by size."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from trainers.insight.textcnn_steps import Steps
from trainers.model.target import ONE_LABEL
from trainers.views.markup import heading, join, note, short_labels, shorten, table

# A large network is shown in part; one more row sums up the filters that are left out.
MOST_FILTERS, MOST_DIMENSIONS, MOST_WORDS, MOST_CLASSES = 12, 6, 30, 4


def steps_view(steps: Steps, labels: list[str]) -> Markup:
    labels = short_labels(labels, 24)
    classes = np.sort(np.argsort(-steps.logits)[:MOST_CLASSES])
    pushes = steps.pooled[:, None] * steps.output_weights[:, classes]  # [filters, classes]
    shown = np.sort(np.argsort(-np.ptp(pushes, axis=1), kind="stable")[:MOST_FILTERS]).tolist()
    return (
        _embeddings(steps)
        + _activations(steps, shown)
        + _pooling(steps, shown)
        + _logits(steps, shown, classes, [labels[number] for number in classes])
    )


def _embeddings(steps: Steps) -> Markup:
    values = steps.embeddings[:MOST_WORDS, :MOST_DIMENSIONS].T
    rows = [(f"Number {place}", *_shaded(row, values)) for place, row in enumerate(values, 1)]
    caption = f"Each word becomes {steps.embeddings.shape[1]} numbers. All unknown words get the same."
    if values.size < steps.embeddings.size:
        caption += f" Shown: the first {len(values)} numbers of the first {values.shape[1]} words."
    return _step("1. Embeddings", caption, ["", *steps.words[:MOST_WORDS]], rows)


def _activations(steps: Steps, shown: list[int]) -> Markup:
    words = steps.words[:MOST_WORDS]
    caption = (
        "Each filter slides over the words. Under a word is its response to the window that starts there: "
        "weights times embeddings, plus a bias, with negatives set to 0. The largest is outlined."
    )
    if len(shown) < len(steps.filters):
        caption += f" Shown: the {len(shown)} of {len(steps.filters)} filters that matter most here."
    rows = []
    for number in shown:
        values = steps.filters[number].activations
        cells = _shaded(
            values[: len(words)], steps.pooled[shown], outlined=int(values.argmax()) if values.any() else -1
        )
        rows.append((f"Filter {number + 1}", *cells, *[""] * (len(words) - len(cells))))
    return _step("2. Filters", caption, ["", *words], rows, _filter_weights(steps, shown))


def _filter_weights(steps: Steps, shown: list[int]) -> Markup:
    if max(steps.filters[number].weights.size for number in shown) > 12:
        return Markup("")
    rows = [
        (
            f"Filter {number + 1}",
            " ".join(f"{value:.3f}" for value in steps.filters[number].weights.ravel()),
            f"{steps.filters[number].bias:.3f}",
        )
        for number in shown
    ]
    sheet = table(["", "Weights, word by word", "Bias"], rows, numbers=(1, 2))
    return Markup("<details><summary>The filters' weights</summary>{}</details>").format(sheet)


def _pooling(steps: Steps, shown: list[int]) -> Markup:
    rows = []
    for number, value in zip(shown, _shaded(steps.pooled[shown], steps.pooled[shown]), strict=True):
        found = steps.filters[number]
        window = " ".join(steps.words[found.activations.argmax() :][: len(found.weights)])
        rows.append(
            (f"Filter {number + 1}", shorten(window, 60) if found.activations.any() else "none", value)
        )
    caption = "Only each filter's largest response goes on. Together they are the pooled vector."
    return _step("3. Max over time", caption, ["", "Winning window", "Pooled"], rows)


def _logits(steps: Steps, shown: list[int], classes: np.ndarray, labels: list[str]) -> Markup:
    def line(title: str, values: np.ndarray) -> tuple:
        return (title, "", *(f"{value:.3f}" for value in values[classes]))

    weights = steps.output_weights[:, classes]
    rows = [
        (f"Filter {n + 1}", f"{steps.pooled[n]:.3f}", *_shaded(weights[n], weights[shown])) for n in shown
    ]
    if len(shown) < len(steps.filters):
        rows.append(
            line("The others add", np.delete(steps.pooled, shown) @ np.delete(steps.output_weights, shown, 0))
        )
    rows += [
        line("Bias", steps.output_bias),
        line("Logit", steps.logits),
        line("Softmax", ONE_LABEL.probabilities(steps.logits[None])[0]),
    ]
    caption = (
        "A class's logit is the sum of each pooled value times its weight, plus a bias. "
        "A model with validation data then rescales the logits, so its answer can differ from this softmax."
    )
    return _step("4. Logits", caption, ["", "Pooled", *labels], rows)


def _step(
    title: str, caption: str, columns: list[str], rows: Sequence[Sequence[object]], more: str = ""
) -> Markup:
    sheet = table(columns, rows, numbers=range(1, len(columns)))
    return Markup('<div class="step">{}{}{}{}</div>').format(heading(title), note(caption), sheet, more)


def _shaded(values: np.ndarray, among: np.ndarray, outlined: int = -1) -> list[Markup]:
    cell, full = (
        Markup('<mark class="{}" style="--push:{:.2f}">{:.3f}</mark>'),
        max(np.abs(among).max(), 1e-6),
    )
    return [
        cell.format(
            ("for" if value >= 0 else "against") + " winner" * (place == outlined), abs(value) / full, value
        )
        for place, value in enumerate(values.tolist())
    ]


def plane_view(words: list[str], frames: np.ndarray, frame: int, epoch: float) -> Markup:
    """Each word where it stood at `frame` of `frames` [frames, words, 2], with its path so far."""
    low, high = frames.min((0, 1)), frames.max((0, 1))
    places = ((frames - low) / np.maximum(high - low, 1e-6) * [340, -280] + [25, 300]).round(1)
    word = Markup(
        '<polyline points="{}"/><circle cx="{x}" cy="{y}" r="3.5"/>'
        '<text x="{x}" y="{y}" dx="6" dy="-4">{}</text>'
    )
    parts = [
        word.format(
            " ".join(f"{x},{y}" for x, y in path[: frame + 1]),
            shorten(name, 14),
            x=path[frame, 0],
            y=path[frame, 1],
        )
        for name, path in zip(words, places.transpose(1, 0, 2), strict=True)
    ]
    return Markup(
        '<figure class="chart plane"><figcaption><b>The words after {0:g} epochs</b></figcaption>'
        '<svg viewBox="0 0 420 320" role="img" aria-label="Words on a plane">{1}</svg></figure>'
    ).format(epoch, join(parts)) + note(
        "Across is a word's first number, and up its second. Lines are the paths so far."
    )
