"""The rows of the results tables in docs/recipes.md, from finished runs.

python -m benchmarks.recipes RUN_FOLDER ...

The multi-task runs among them are also added to assets/multitask-results.json, for the page.
"""

import json
import sys
from pathlib import Path

from trainers.model.card import Trial
from trainers.model.folder import read_card
from trainers.model.metrics import wilson_interval
from trainers.multitask import PAPER
from trainers.plans.sharing import SINGLE, TASKS
from trainers.storage import ASSETS

RESULTS = ASSETS / "multitask-results.json"


def figure(accuracy: float, examples: int) -> str:
    low, high = wilson_interval(accuracy, examples)
    return f"{100 * accuracy:.1f} ({100 * low:.1f}–{100 * high:.1f})"


def main() -> None:
    stored = [Trial(**trial) for trial in json.loads(RESULTS.read_bytes())]
    trials = {(trial.name, trial.task): trial for trial in stored}
    for card in (read_card(Path(folder)) for folder in sys.argv[1:]):
        if card.recipe.startswith("multitask"):
            trials |= {(trial.name, trial.task): trial for trial in card.trials}
        elif scores := card.tasks[0].scores:
            print(f"| {card.recipe} | {figure(scores.accuracy, scores.examples)} | {scores.macro_f1:.3f} |")
    ordered = []
    for name in dict.fromkeys([*PAPER, *(name for name, _ in trials)]):
        cells = []
        for task, paper in zip(TASKS.values(), PAPER.get(name, "––––"), strict=True):
            trial, alone = trials.get((name, task)), trials.get((SINGLE, task))
            if trial is None or trial.accuracy is None:
                cells.append(f"– / {paper}")
                continue
            no_gain = name != SINGLE and alone is not None and trial.accuracy <= (alone.accuracy or 0)
            cells.append(f"{'▼ ' * no_gain}{figure(trial.accuracy, trial.examples)} / {paper}")
            ordered.append(trial.model_dump(exclude_defaults=True))
        print(f"| {name} | {' | '.join(cells)} |")
    RESULTS.write_text(json.dumps(ordered, indent=1) + "\n")


if __name__ == "__main__":
    main()
