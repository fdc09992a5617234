"""A section that opens on request, and costs nothing while it is shut."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from demo.events import Trigger, on, plain_message
from demo.views.markup import note
from trainers.errors import UserError


class Fold:
    def __init__(self, title: str, visible: bool = True) -> None:
        self._is_open = gr.State(False)
        self.section = gr.Accordion(title, open=False, visible=visible, elem_classes="section")
        on([self.section.expand], lambda: True, None, self._is_open)
        on([self.section.collapse], lambda: False, None, self._is_open)

    def keep_fresh(
        self, triggers: Sequence[Trigger], handler: Callable, inputs: list, outputs: list
    ) -> list[Trigger]:
        """Run `handler(*inputs, request)` on opening, and on `triggers` while open.

        The first output is HTML. A mistake is told there, and the other outputs are hidden.
        """

        def refresh(request: gr.Request, is_open: bool, *values: Any) -> Any:
            if not is_open:
                return gr.skip()
            try:
                return handler(*values, request)
            except UserError as error:
                hidden = {output: gr.update(visible=False) for output in outputs[1:]}
                return {outputs[0]: note(plain_message(error), "strong")} | hidden

        return on([self._is_open.change, *triggers], refresh, [self._is_open, *inputs], outputs)
