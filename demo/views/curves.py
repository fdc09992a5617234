"""One stage's loss and validation accuracy."""

from markupsafe import Markup

from demo.views.charts import Line, line_chart
from trainers.model.card import Point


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
