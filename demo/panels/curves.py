"""One stage's loss and validation accuracy, drawn by the browser."""

import gradio as gr
import pandas as pd

from trainers.engine.card import Point

_COLOURS = {"training": "#6366f1", "validation": "#f59e0b"}


def curve_plots() -> list[gr.LinePlot]:
    with gr.Row():
        return [
            gr.LinePlot(
                x="Step",
                y=measure,
                color="Data",
                color_map=_COLOURS,
                label=measure,
                height=220,
                min_width=280,
                visible=False,
            )
            for measure in ("Loss", "Accuracy (%)")
        ]


def curve_updates(points: list[Point], stage: str | None) -> list[dict]:
    points = [point for point in points if point.stage == stage]
    losses = [(p.step, p.loss, "training") for p in points if p.loss is not None]
    losses += [(p.step, p.validation_loss, "validation") for p in points if p.validation_loss is not None]
    accuracies = [
        (p.step, 100 * p.validation_accuracy, "validation")
        for p in points
        if p.validation_accuracy is not None
    ]
    updates = []
    for measure, rows in (("Loss", losses), ("Accuracy (%)", accuracies)):
        frame = pd.DataFrame(rows, columns=["Step", measure, "Data"])
        limits = [None, None]
        if rows and measure != "Loss":
            limits = [max(0, int(frame[measure].min()) - 1), min(100, int(frame[measure].max()) + 2)]  # type: ignore[list-item]
        updates.append(gr.update(value=frame, label=f"{measure}: {stage}", visible=bool(rows), y_lim=limits))
    return updates
