"""Watch a run, stop it, resume it. The page only reads the run's folder, and only while the run is live."""

import time

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message
from demo.panels.context import TabContext
from demo.panels.fields import (
    NO_CHANGE,
    RunTimeDropdown,
    browser_flag,
    browser_text,
    in_browser,
    with_choices,
)
from demo.workspace import Choices
from trainers.errors import UserError
from trainers.model.folder import read_card
from trainers.model.metrics import Scores
from trainers.phrasing import duration, percent
from trainers.runs.run import Guess, Run, Status
from trainers.views.charts import curves
from trainers.views.markup import excerpt, heading, note, short_label, table

_NO_LABEL = "no label"  # where a row can have several


class RunView:
    def __init__(self, tab: TabContext) -> None:
        self.tab = tab
        self._timer = gr.Timer(1, active=False)
        self._look_again = gr.State(0.0)
        self._watched = gr.State([])  # the runs that were live at the last look
        self._model_chosen = browser_flag()  # by the user, since they started the run
        new_model = browser_text()
        with gr.Column(visible=False, elem_classes="run") as self.frame:
            with gr.Row(equal_height=True):
                self.run = RunTimeDropdown(
                    label="Run", container=False, filterable=False, interactive=True, scale=4
                )
                self.stop = gr.Button("Stop", variant="stop", visible=False, min_width=100)
                self.resume = gr.Button("Resume", visible=False, min_width=100)
            self.status = gr.HTML(elem_classes="status")
            self.history = gr.HTML()
        drawn = [self.stop, self.resume, self.status, self.history]
        self.outputs = [*drawn, self.frame, self.run, self._look_again, self._watched, self._model_chosen]

        def look(name: str | None, watched: list[str], request: gr.Request) -> dict:
            live = self.live_runs(request)
            updates: dict = {self._watched: live, self._timer: gr.Timer(active=bool(live)), new_model: ""}
            if ended := [run for run in watched if run not in live]:
                models = tab.workspace.model_choices(request, tab.trainer.name)
                updates |= {tab.model: gr.update(choices=models), tab.model_version: time.time()}
                if name in ended and name in [value for _, value in models]:
                    updates[new_model] = name
            if name is None:
                return updates
            try:
                return updates | self._updates(tab.workspace.run(request, name))
            except UserError:  # deleted meanwhile
                return updates | {self.frame: gr.update(visible=False)}

        # One handler for all three, so that a late tick cannot draw one run under the name of another.
        on(
            [self._timer.tick, self.run.change, self._look_again.change],
            look,
            [self.run, self._watched],
            [*drawn, self.frame, self._watched, self._timer, tab.model, tab.model_version, new_model],
        )
        in_browser([tab.model.input], "() => true", None, self._model_chosen)
        turn_to_it = f"(model, chosen) => model && !chosen ? model : {NO_CHANGE}"
        in_browser([new_model.change], turn_to_it, [new_model, self._model_chosen], tab.model)
        on([self.stop.click], self._stop, self.run, self.status)
        on([self.resume.click], self._resume, self.run, self.outputs, trigger_mode="once")

    def follow(self, request: gr.Request, name: str) -> dict:
        """Turn to a run that has just started. Its model will be chosen, unless the user chooses another."""
        watched = [name, *self.live_runs(request)]
        return self._show(request, name) | {self._watched: watched, self._model_chosen: False}

    def reattach(self, request: gr.Request, shown: str | None) -> dict:
        """Catch up with runs that were started, renamed or deleted elsewhere."""
        choices = self._choices(request)
        names = self.live_runs(request) or [name for _, name in choices]
        if not names:
            return {self.frame: gr.update(visible=False)}
        if shown in names:
            return {self.run: with_choices(choices, shown), self._look_again: time.time()}
        return self._show(request, names[0])

    def clear(self, name: str | None, request: gr.Request) -> dict:
        """Hide the run called `name`, unless it is live."""
        return gr.update(visible=name in self.live_runs(request))

    def live_runs(self, request: gr.Request) -> list[str]:
        runs = self.tab.workspace.runs(request, self.tab.trainer.name)
        return [run.folder.name for run, _ in runs if run.status().live]

    def _choices(self, request: gr.Request) -> Choices:
        runs = self.tab.workspace.runs(request, self.tab.trainer.name)
        return [(spec.title, run.folder.name) for run, spec in runs]

    def _show(self, request: gr.Request, name: str) -> dict:
        return self._updates(self.tab.workspace.run(request, name)) | {
            self.frame: gr.update(visible=True),
            self.run: gr.update(choices=self._choices(request), value=name),
        }

    def _stop(self, name: str, request: gr.Request) -> Markup:
        run = self.tab.workspace.run(request, name)
        self.tab.workspace.jobs.stop(run)
        return self._describe(run, run.status())

    def _resume(self, name: str, request: gr.Request) -> dict:
        self.tab.workspace.resume(request, name)
        return self.follow(request, name) | {self._look_again: time.time()}

    def _updates(self, run: Run) -> dict:
        status = run.status()
        points, guesses = run.history()
        return {
            self.stop: gr.update(visible=status.live),
            self.resume: gr.update(visible=status.state in ("stopped", "failed")),
            self.status: self._describe(run, status),
            self.history: curves(points, points[-1].stage if points else None) + _guess_table(guesses),
        }

    def _describe(self, run: Run, status: Status) -> Markup:
        if status.live:
            if run.stop_request.exists():
                return _progress("Stopping, and keeping the best model so far", None)
            if ahead := self.tab.workspace.jobs.ahead_of(run):
                return _progress(
                    f"Waiting for {ahead} other run{'s' * (ahead > 1)}: one trains at a time", None
                )
            left = "" if status.seconds_left is None else f", about {duration(status.seconds_left)} left"
            share = status.done / status.total if status.total else None
            return _progress(status.message + ("" if share is None else f": {share:.0%}{left}"), share)
        kept = (
            "The best model so far is kept, untested, and is in the Model list."
            if run.has_model
            else "It has no model yet."
        )
        if status.state == "failed":
            return note(f"Failed. {kept} {plain_message(status.message)}", "failure")
        if status.state == "stopped":
            return note(f"Stopped. {kept} {status.message}", "strong")
        try:
            tasks = read_card(run.folder).tasks
        except UserError as error:
            return note(plain_message(error), "failure")
        results = "; ".join(
            (f"{task.name} " if len(tasks) > 1 else "") + _result(task.scores, task.scored_on)
            for task in tasks
            if task.scores
        )
        results = results or "it has no score"
        return note(f"Finished in {duration(status.seconds)}: {results}. It is in the Model list.", "success")


def _result(scores: Scores, scored_on: str | None) -> str:
    if scores.micro_f1 is None:
        return f"{percent(scores.accuracy)} {scored_on} accuracy"
    return f"{scores.macro_f1:.3f} {scored_on} macro-F1"  # few rows have every one of their labels right


def _progress(text: str, share: float | None) -> Markup:
    bar = (
        Markup("<progress></progress>")
        if share is None
        else Markup('<progress value="{}"></progress>').format(share)
    )
    return Markup('<p role="status">{}</p>{}').format(text, bar)


def _guess_table(guesses: list[Guess]) -> Markup:
    if not guesses:
        return Markup("")
    right, wrong = (
        Markup('<span class="right">✓ right</span>'),
        Markup('<span class="wrong">✗ it is {}</span>'),
    )
    rows = [
        (
            excerpt(guess.text, 110),
            short_label(guess.predicted or _NO_LABEL),
            right
            if guess.predicted == guess.actual
            else wrong.format(short_label(guess.actual or _NO_LABEL)),
        )
        for guess in guesses
    ]
    return heading("Sample guesses") + table(["Text", "Guess", ""], rows)
