"""What each command does."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from trainers import api
from trainers.catalog import RECIPES, find_model, find_recipe
from trainers.cli.terminal import (
    as_json,
    as_line,
    class_table,
    failure_line,
    headline,
    printable,
    progress_bar,
    verdict_line,
)
from trainers.data.public.download import fetch
from trainers.data.public.sources import SOURCES
from trainers.data.table_dataset import read_as
from trainers.data.tables import open_table
from trainers.encoders.store import locate, resolve
from trainers.errors import UserError
from trainers.exporting.privacy import TOY_NOTICE
from trainers.insight.evaluation import Evaluation
from trainers.insight.explanation import influences_on
from trainers.insight.labelling import label_table, pieces, text_column_for
from trainers.model.classifier import Classifier
from trainers.model.folder import read_card
from trainers.phrasing import duration, percent
from trainers.plans.pretrained import EncoderRecipe
from trainers.training.configuration import parse_changes


def recipes(options: Namespace) -> None:
    if not options.recipe:
        for recipe in RECIPES.values():
            print(f"{recipe.name:23}{duration(recipe.seconds):>7}  {recipe.summary}")
        return
    for key, setting in find_recipe(options.recipe).settings().items():
        choices = f" ({', '.join(setting.choices)})" if setting.choices else ""
        print(f"{key}={setting.text.replace(chr(10), '|')}".ljust(33), f"{setting.help}{choices}")


def download(options: Namespace) -> None:
    name, recipe = options.name, RECIPES.get(options.name)
    if name not in SOURCES and not recipe and "/" not in name:
        raise UserError(
            f"There is nothing called {name}. Choose a recipe, an encoder's name on the Hub, "
            f"or one of {', '.join(SOURCES)}."
        )
    with progress_bar() as progress:
        if name in SOURCES:
            paths = [fetch(SOURCES[name], progress)]
        elif isinstance(recipe, EncoderRecipe):
            paths = [fetch(source, progress) for source in recipe.downloads()]
            paths += [locate(resolve(encoder, progress)) for encoder in recipe.possible_encoders()]
        else:
            paths = [locate(resolve(name, progress))]
    for path in paths:
        print(path)


def train(options: Namespace) -> None:
    recipe = api.configure(
        options.recipe, options.data, options.test_data, options.seed, parse_changes(options.set)
    )
    run = api.open_run(recipe, options.out)
    _print_remarks(filter(None, [recipe.download_notice()]))
    try:
        with progress_bar() as progress:
            api.follow(run, progress)
    except KeyboardInterrupt:
        print(f"Stopped. To go on, give the same command with --out {run.folder}", file=sys.stderr)
        raise
    card = read_card(run.folder)
    _print_remarks(card.remarks)
    for trial in card.trials:
        accuracy = "-" if trial.accuracy is None else percent(trial.accuracy)
        task = f"{trial.task}, " if len(card.tasks) > 1 else ""
        print(f"  {task + trial.name:42}{accuracy:>6}  {trial.outcome}".rstrip(), file=sys.stderr)
    for figure in card.figures:
        print(f"  {figure.name}: {figure.value:.3f}", file=sys.stderr)
    for task_card in card.tasks:
        assert task_card.scores
        print(headline(task_card.name, task_card.scores, task_card.scored_on))
    print(run.folder)


def predict(options: Namespace) -> None:
    if options.file and options.texts:
        raise UserError("Give texts or --file, not both.")
    if options.out and (options.json or not options.file):
        raise UserError("--out writes the table given with --file, and does not go with --json.")
    if options.out and Path(options.out).exists():
        raise UserError(f"{options.out} already exists. Choose a new name, so that nothing is overwritten.")
    column, encoding = _table_settings(options, "text_column", "encoding")
    if not options.file:
        batches = [options.texts] if options.texts else _typed_lines()
        _print_predictions(_load(options.model), batches, options)
        return
    table = open_table(Path(options.file).expanduser(), encoding=encoding)
    classifier = _load(options.model)
    table = table.expecting(column, classifier.card.columns[0])
    with progress_bar(disable=sys.stdout.isatty() and not options.out) as progress:
        if options.json:
            column = text_column_for(classifier, table, column)
            _print_predictions(
                classifier, (texts for _, texts in pieces(classifier, table, column, progress)), options
            )
            remarks = read_as(table.name, table.origin.encoding)
        else:
            target = Path(options.out) if options.out else sys.stdout
            labelled = label_table(
                classifier, table, target, column, options.task, options.explain, progress, options.precision
            )
            remarks = labelled.remarks
    _print_remarks(remarks)


def evaluate(options: Namespace) -> int:
    if options.min_accuracy is not None and not options.data:
        raise UserError("--min-accuracy needs --data: a table of texts and their right answers.")
    text, label, encoding = _table_settings(options, "text_column", "label_column", "encoding")
    with progress_bar() as progress:
        results = api.evaluate(
            options.model,
            options.data,
            task=options.task,
            text_column=text,
            label_column=label,
            encoding=encoding,
            progress=progress,
        )
    _print_remarks(results[0].remarks)
    if options.min_accuracy is not None:
        return _hold_to_minimum(results[0], options)
    if options.json:
        summaries = [result.summary() for result in results]
        means = {
            key: sum(summary[key] for summary in summaries) / len(results) for key in ("accuracy", "macro_f1")
        }
        overall = means | {"examples": sum(result.scores.examples for result in results), "tasks": summaries}
        print(printable(json.dumps(summaries[0] if len(results) == 1 else overall, ensure_ascii=False)))
        return 0
    for result in results:
        if options.data:
            print(headline(_table_title(result), result.scores))
        else:
            print(headline(result.task, result.scores, result.scored_on))
        print(class_table(result.scores))
    return 0


def _table_title(result: Evaluation) -> str:
    return f"{result.scored_on}, with the {result.head} head" if result.head else result.scored_on


def _hold_to_minimum(result: Evaluation, options: Namespace) -> int:
    """Prints the failures and the verdict, and returns the exit code."""
    is_met = result.passed / result.scores.examples >= options.min_accuracy
    if options.json:
        verdict = {"min_accuracy": options.min_accuracy, "met": is_met, "passed": result.passed}
        failures = {"failures": list(map(asdict, result.failures))}
        lines = [json.dumps(result.summary() | verdict | failures, ensure_ascii=False)]
    else:
        lines = list(map(failure_line, result.failures))
        lines.append(verdict_line(_table_title(result), result, options.min_accuracy, is_met))
    with suppress(BrokenPipeError):  # the exit code stands, even if the reader has had enough
        print(*map(printable, lines), sep="\n")
    return 0 if is_met else 1


def export(options: Namespace) -> None:
    names = "title", "description", "examples", "tabs", "precision", "data"
    with progress_bar() as progress:
        given = {name: getattr(options, name) for name in names}
        target = api.export(options.models, options.format, options.out, progress=progress, **given)
    print(target)
    if any(read_card(find_model(model)).holds_sentences for model in options.models):
        _print_remarks([TOY_NOTICE])
    if options.format == "site":
        _print_remarks(["Its README.md says how to try it here, and how to put it on a free host."])


def import_model(options: Namespace) -> None:
    print(api.import_model(options.archive))


def _load(model: str) -> Classifier:
    with progress_bar() as progress:
        return api.load(model, progress)


def _typed_lines() -> Iterator[list[str]]:
    try:
        while lines := list(islice(sys.stdin, 1 if sys.stdin.isatty() else 2000)):
            yield [line.rstrip("\r\n") for line in lines]
    except UnicodeDecodeError:
        raise UserError("Standard input is not UTF-8. --file reads other encodings.") from None


def _print_predictions(classifier: Classifier, batches: Iterable[list[str]], options: Namespace) -> None:
    for texts in batches:
        for by_task in classifier.predict_tasks(texts, options.task, precision=options.precision):
            reasons = {
                task: influences_on(classifier, answer, task)
                for task, answer in by_task.items()
                if options.explain
            }
            print((as_json if options.json else as_line)(by_task, reasons))


def _print_remarks(remarks: Iterable[str]) -> None:
    for remark in remarks:
        print(printable(remark), file=sys.stderr)


def _table_settings(options: Namespace, *keys: str) -> list[str]:
    settings = parse_changes(options.set)
    if unknown := settings.keys() - keys:
        raise UserError(
            f"{options.command} has no setting called {min(unknown)}; it takes {', '.join(keys)}."
        )
    return [settings.get(key, "") for key in keys]
