"""matplotlib figures, as inline SVG that takes the page's text colour and so suits both themes."""

import io
import re
import warnings
from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from trainers.model.metrics import Scores
from trainers.views.markup import note, short_labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES = 20
_INK = "#010203"  # stands in for the page's text colour
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, and has fonts for every script
    "text.parse_math": False,  # a label such as $x$ is shown as typed
    "font.size": 10,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], _INK),
}
_drawing = Lock()  # matplotlib's settings are global


def confusion_figure(scores: Scores) -> Markup:
    """Each row is an actual class, and sums to 100% over all predictions."""
    counts = scores.confusion_matrix()
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    confusions = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-confusions, kind="stable")[:MOST_CLASSES])
    names = short_labels((row.label for row in scores.classes), 22)
    labels = tuple(names[number] for number in shown)
    caption = "Each row shows, in percent, what the examples of one class were taken for."
    if len(shown) < len(counts):
        caption += f" These are the {len(shown)} most confused of {len(counts)} classes."
    return _draw_confusion(
        tuple(shown.tolist()), labels, tuple(map(tuple, shares[np.ix_(shown, shown)]))
    ) + note(caption)


@lru_cache(maxsize=32)
def _draw_confusion(
    classes: tuple[int, ...], labels: tuple[str, ...], shares: tuple[tuple[float, ...], ...]
) -> Markup:
    from matplotlib import rc_context  # slow to import, and not needed until a report is opened
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    side = min(5.2, 1.4 + 0.55 * len(labels))
    with _drawing, rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(side, side))
        axes = figure.add_axes((0, 0, 1, 1))
        colours = LinearSegmentedColormap.from_list("share", [(0.31, 0.27, 0.9, 0.1), (0.31, 0.27, 0.9, 1)])
        for (row, column), share in np.ndenumerate(np.array(shares)):
            if share > 0:  # the id lets the page tell which cell was clicked
                name = f"cell-{classes[row]}-{classes[column]}"
                axes.add_artist(Rectangle((column, row), 1, 1, facecolor=colours(share), gid=name))
            if share >= 0.005 or len(labels) <= 6:
                size, colour = 13 if len(labels) <= 6 else 8, "white" if share > 0.55 else _INK
                axes.text(
                    column + 0.5,
                    row + 0.5,
                    f"{share * 100:.0f}",
                    ha="center",
                    va="center",
                    size=size,
                    c=colour,
                )
        ticks = np.arange(len(labels)) + 0.5
        slant: dict = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if len(labels) > 2 else {}
        axes.set_xticks(ticks, labels, **slant)
        axes.set_yticks(ticks, labels)
        axes.set(xlabel="Predicted", ylabel="Actual", xlim=(0, len(labels)), ylim=(len(labels), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return _as_svg(figure, "Confusion matrix")


def _as_svg(figure: "Figure", title: str) -> Markup:
    output = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # matplotlib's font only measures the text
        figure.savefig(output, format="svg", transparent=True, bbox_inches="tight")
    svg = output.getvalue()
    svg = re.sub(r"<(style|metadata)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    # matplotlib has escaped the labels, so none of them is inside a tag.
    svg = re.sub(r"<[^>]*>", lambda tag: tag[0].replace(f": {_INK}", ": currentColor"), svg)
    return Markup('<figure class="plot" role="img" aria-label="{}">{}</figure>').format(title, Markup(svg))
