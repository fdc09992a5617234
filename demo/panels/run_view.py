"""Watch a run, stop it, resume it. The page only reads the run's folder, and only while the run is live."""

import gradio as gr
from markupsafe import Markup

from demo.events import on, plain_message
from demo.panels.context import TabContext
from demo.views.curves import curves
from demo.views.markup import heading, note, shorten, table
from trainers.errors import UserError
from trainers.model.folder import read_card
from trainers.phrasing import duration, percent
from trainers.runs.run import Guess, Run, Status


class RunView:
    def __init__(self, tab: TabContext) -> None:
        self.tab = tab
        self.timer = gr.Timer(1, active=False)
        with gr.Column(visible=False, elem_classes="run") as self.frame:
            with gr.Row(equal_height=True):
                self.run = gr.Dropdown(
                    label="Run", container=False, filterable=False, interactive=True, scale=4
                )
                self.stop = gr.Button("Stop", variant="stop", visible=False, min_width=100)
                self.resume = gr.Button("Resume", visible=False, min_width=100)
            self.status = gr.HTML(elem_classes="status")
            self.history = gr.HTML()
        self.outputs = [
            self.frame,
            self.run,
            self.stop,
            self.resume,
            self.status,
            self.history,
            self.timer,
        ]

        on(
            [self.timer.tick],
            self._tick,
            self.run,
            [*self.outputs, tab.model, tab.model_version],
            trigger_mode="once",
        )
        on([self.run.input], self._choose, self.run, self.outputs)
        on([self.stop.click], self._stop, self.run, self.outputs)
        on([self.resume.click], self._resume, self.run, self.outputs, trigger_mode="once")

    def show(self, request: gr.Request, name: str) -> dict:
        """Turn to the run called `name`."""
        runs = self.tab.workspace.runs(request, self.tab.trainer.name)
        choices = [(spec.title, run.folder.name) for run, spec in runs]
        run = self.tab.workspace.run(request, name)
        listing = {self.frame: gr.update(visible=True), self.run: gr.update(choices=choices, value=name)}
        status = run.status()
        return self._updates(run, status) | listing | {self.timer: gr.Timer(active=status.live)}

    def clear(self, name: str | None, request: gr.Request) -> dict:
        """Hide the run called `name`, unless it is live."""
        runs = self.tab.workspace.runs(request, self.tab.trainer.name)
        return gr.update(visible=any(run.folder.name == name and run.status().live for run, _ in runs))

    def _choose(self, name: str, request: gr.Request) -> dict:
        return self.show(request, name)

    def _stop(self, name: str, request: gr.Request) -> dict:
        self.tab.workspace.jobs.stop(self.tab.workspace.run(request, name))
        return {self.status: _progress("Stopping, and keeping the best model so far", None)}

    def _resume(self, name: str, request: gr.Request) -> dict:
        self.tab.workspace.resume(request, name)
        return self.show(request, name)

    def _tick(self, name: str, request: gr.Request) -> dict:
        try:
            run = self.tab.workspace.run(request, name)
        except UserError:  # deleted meanwhile
            return {self.timer: gr.Timer(active=False), self.frame: gr.update(visible=False)}
        status = run.status()
        updates = self._updates(run, status)
        if not status.live:
            updates[self.timer] = gr.Timer(active=False)
            if run.has_model:
                updates[self.tab.model] = self.tab.model_update(request, name)
                updates[self.tab.model_version] = status.seconds
        return updates

    def _updates(self, run: Run, status: Status) -> dict:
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
            "The best model so far is kept, and is in the Model list."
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
            f"{task.name} " * (len(tasks) > 1) + f"{percent(task.scores.accuracy)} {task.scored_on} accuracy"
            for task in tasks
            if task.scores
        )
        return note(f"Finished in {duration(status.seconds)}: {results}. It is in the Model list.", "success")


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
            shorten(guess.text, 110),
            guess.predicted,
            right if guess.predicted == guess.actual else wrong.format(guess.actual),
        )
        for guess in guesses
    ]
    return heading("Sample guesses") + table(["Text", "Guess", ""], rows)
