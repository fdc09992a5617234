"""The rules by which probabilities become an answer, as data for an export's script and for a site."""

from dataclasses import asdict
from typing import Any

from trainers.errors import UserError
from trainers.model.card import Card, TaskCard


def check_precision(card: Card, precision: float | None) -> None:
    for task in card.tasks:
        if precision is not None and not task.cut_for(precision):
            which = f"{task.name}: " if len(card.tasks) > 1 else ""
            raise UserError(which + task.why_no_cut(precision))


def task_rules(card: Card, task: TaskCard) -> dict[str, Any]:
    """Members go by their numbers, as in the graph."""
    numbers = {member.name: number for number, member in enumerate(card.members)}
    familiarity = None
    if task.familiarity:
        weights = {numbers[name]: weight for name, weight in task.familiarity.weights.items()}
        familiarity = task.familiarity.model_dump() | {"weights": weights}
    return {"several": asdict(task.several) if task.several else None, "familiarity": familiarity}
