"""Fields that go on working in a page left open while the server restarts.

Gradio checks a value against the choices that it remembers having sent, and a restart forgets them. The
fields here are for choices and bounds that are set at run time. They pass on whatever the browser sends,
so a handler must look the value up, as it must anyway: a run can be deleted at any moment.
"""

from abc import ABCMeta
from collections.abc import Sequence
from typing import Any

import gradio as gr
from gradio.component_meta import ComponentMeta

from demo.events import Trigger
from demo.workspace import Choices

NO_CHANGE = "{__type__: 'update'}"  # `gr.skip()` in JavaScript


class _WithoutStub(ComponentMeta):
    """Gradio's own metaclass would write a .pyi beside this file at each import."""

    def __new__(cls, *definition: Any) -> Any:
        return ABCMeta.__new__(cls, *definition)


def _unchecked(self: Any, payload: Any) -> Any:
    return payload


class RunTimeDropdown(gr.Dropdown, metaclass=_WithoutStub):
    is_template = True  # drawn as its base class is
    preprocess = _unchecked
    postprocess = _unchecked  # type: ignore[assignment]


class RunTimeRadio(gr.Radio, metaclass=_WithoutStub):
    is_template = True
    preprocess = _unchecked


class RunTimeSlider(gr.Slider, metaclass=_WithoutStub):
    is_template = True
    preprocess = _unchecked


def with_choices(choices: Choices, chosen: str | None) -> dict:
    """An update that sends a value only if `chosen` is gone: the user may have chosen anew meanwhile."""
    values = [value for _, value in choices]
    if chosen in values:
        return gr.update(choices=choices)
    return gr.update(choices=choices, value=next(iter(values), None))


def browser_flag() -> gr.Checkbox:
    """Like a `gr.State`, but the browser holds it."""
    return gr.Checkbox(False, visible=False)


def browser_text(value: str = "") -> gr.Textbox:
    """Like a `gr.State`, but the browser holds it."""
    return gr.Textbox(value, visible=False)


def in_browser(triggers: Sequence[Trigger], js: str, inputs: Any = None, outputs: Any = None) -> None:
    """Wire a JavaScript function, which needs no server and so cannot arrive late."""
    gr.on(triggers, None, inputs, outputs, js=js, api_visibility="private", trigger_mode="multiple")
