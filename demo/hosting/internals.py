"""What we use of Gradio beyond its manual, with `sessions.py`. tests/demo/test_internals.py checks each."""

import sys
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from starlette.requests import Request

# Otherwise Gradio follows each event with a summary of all earlier ones, for a monitoring page that is off.
NO_SUMMARIES = {"GRADIO_ANALYTICS_CACHE_FREQUENCY": str(1 << 60), "GRADIO_ANALYTICS_MAX_EVENTS": "500"}


def current_request() -> gr.Request | None:
    """The request that this thread's handler is answering."""
    return LocalContext.request.get(None)


async def account_of(request: Request) -> str | None:
    """The name that the request's sender logged in with."""
    return await request.app.get_current_user(request)


def fill_in_defaults(page: gr.Blocks) -> None:
    """A raw call to the web API may leave out its last arguments, as one through `gradio_client` may."""
    validate = page.validate_inputs

    def validate_filled(block_fn: Any, inputs: list) -> None:
        if block_fn.api_visibility == "public":
            inputs += [argument.value for argument in block_fn.inputs[len(inputs) :]]
        validate(block_fn, inputs)

    page.validate_inputs = validate_filled  # type: ignore[method-assign]


def make_sessions_cheap(page: gr.Blocks) -> None:
    """It only buys speed, so a Gradio that has changed inside keeps its own sessions."""
    try:
        from demo.hosting.sessions import Sessions

        Sessions(page).take_over()
    except (ImportError, AttributeError, TypeError) as error:
        print(f"warning: the web API will be slower with this Gradio: {error}", file=sys.stderr)
