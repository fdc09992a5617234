"""Line charts as inline SVG. A live run redraws them every second, which matplotlib is too slow for."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from trainers.model.card import Point
from trainers.views.markup import join, shorten

# Okabe and Ito's colours, which colour-blind people can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999")
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 420, 226, 44, 404, 10, 172
_FEW_POINTS = 40  # a line with no more than this shows each of them

Line = Sequence[tuple[float, float]]


def line_chart(
    title: str, x_title: str, lines: Mapping[str, Line], x_names: Sequence[str] | None = None
) -> Markup:
    """A line's colour goes by its place in `lines`, where it may be empty. `x_names` name 1, 2, 3…"""
    drawn = [
        (name, np.array(line), COLOURS[n % len(COLOURS)])
        for n, (name, line) in enumerate(lines.items())
        if line
    ]
    if not drawn:
        return Markup("")
    xs, ys = np.concatenate([points for _, points, _ in drawn]).T
    x_ticks, y_ticks = _ticks(0, max(xs.max(), 1)), _ticks(ys.min(), ys.max())

    if x_names:
        x_ticks = np.array([0.5, len(x_names) + 0.5])

    def across(x: np.ndarray) -> np.ndarray:
        return np.interp(x, x_ticks[[0, -1]], [_LEFT, _RIGHT]).round(1)

    def up(y: np.ndarray) -> np.ndarray:
        return np.interp(y, y_ticks[[0, -1]], [_BOTTOM, _TOP]).round(1)

    label = Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>')
    if x_names:
        slant = -40 if max(map(len, x_names)) > 2 else 0
        name = Markup('<text transform="translate({} {}) rotate({})" text-anchor="{}">{}</text>')
        parts = [
            name.format(x, _BOTTOM + 14, slant, "end" if slant else "middle", shorten(text, 10))
            for x, text in zip(across(np.arange(len(x_names)) + 1), x_names, strict=True)
        ]
    else:
        parts = [label.format((_LEFT + _RIGHT) / 2, _BOTTOM + 34, "middle", x_title)]
        parts += [label.format(across(tick), _BOTTOM + 16, "middle", f"{tick:,g}") for tick in x_ticks]
    for tick, y in zip(y_ticks, up(y_ticks), strict=True):
        parts.append(Markup('<path class="grid" d="M{} {}H{}"/>').format(_LEFT, y, _RIGHT))
        parts.append(label.format(_LEFT - 6, y + 4, "end", f"{tick:g}"))
    for _, points, colour in drawn:
        places = list(zip(across(points[:, 0]), up(points[:, 1]), strict=True))
        path = " ".join(f"{x},{y}" for x, y in places)
        parts.append(Markup('<polyline points="{}" stroke="{}"/>').format(path, colour))
        if len(places) <= _FEW_POINTS:
            parts += [
                Markup('<circle cx="{}" cy="{}" r="3" fill="{}"/>').format(x, y, colour) for x, y in places
            ]
    key = Markup('<span><i style="background:{}"></i>{}</span>')
    legend = join(key.format(colour, name) for name, _, colour in drawn)
    return Markup(
        '<figure class="chart"><figcaption><b>{0}</b>{1}</figcaption>'
        '<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg></figure>'
    ).format(title, legend, _WIDTH, _HEIGHT, join(parts))


def _ticks(low: float, high: float) -> np.ndarray:
    """A few round numbers that span `low` to `high`."""
    if high - low < 1e-6:
        low, high = low - 1, high
    rough = (high - low) / 4
    step = next(size for size in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if size >= rough)
    return np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step


def curves(points: list[Point], stage: str | None) -> Markup:
    def line(measure: str, scale: float = 1) -> Line:
        values = [(point.step, getattr(point, measure)) for point in points if point.stage == stage]
        return [(step, scale * value) for step, value in values if value is not None]

    loss = line_chart(
        f"Loss, {stage}", "Step", {"training": line("loss"), "validation": line("validation_loss")}
    )
    accuracy = line_chart(
        "Accuracy, %", "Step", {"training": [], "validation": line("validation_accuracy", 100)}
    )
    return Markup('<div class="pair">{}{}</div>').format(loss, accuracy)
