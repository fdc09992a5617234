"""A section that opens on request, and costs nothing while it is shut."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from demo.events import Trigger, on, plain_message
from demo.panels.fields import browser_flag, in_browser
from trainers.errors import UserError
from trainers.views.markup import note


class Fold:
    def __init__(self, title: str, visible: bool = True) -> None:
        self._is_open = browser_flag()
        self.section = gr.Accordion(title, open=False, visible=visible, elem_classes="section")
        in_browser([self.section.expand], "() => true", None, self._is_open)
        in_browser([self.section.collapse], "() => false", None, self._is_open)

    def keep_fresh(
        self, triggers: Sequence[Trigger], handler: Callable, inputs: list, outputs: list
    ) -> list[Trigger]:
        """Run `handler(*inputs, request)` on opening, and on `triggers` while open.

        The first output is HTML. Work and mistakes are told there, and a mistake hides the other outputs.
        """

        def refresh(request: gr.Request, is_open: bool, *values: Any) -> Any:
            if not is_open:
                return gr.skip()
            try:
                return handler(*values, request)
            except UserError as error:
                hidden = {output: gr.update(visible=False) for output in outputs[1:]}
                return {outputs[0]: note(plain_message(error), "strong")} | hidden

        busy = {"show_progress": "minimal", "show_progress_on": outputs[0]}
        return on([self._is_open.change, *triggers], refresh, [self._is_open, *inputs], outputs, **busy)
