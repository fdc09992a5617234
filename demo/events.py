"""How the page's handlers are wired, and how they fail."""

import errno
import os
import time
from collections.abc import Callable, Sequence
from functools import partial, wraps
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from trainers.data.progress import Progress
from trainers.errors import UserError
from trainers.phrasing import duration
from trainers.storage import home

Trigger = Callable[..., Any]


def plain_message(error: Exception | str) -> str:
    """An error as the page tells it."""
    if isinstance(error, OSError):
        return "The disk is full." if error.errno == errno.ENOSPC else f"A file error: {error.strerror}."
    message = str(error).replace(str(home()), "$TEXTLAB_HOME")
    if data := os.environ.get("TEXTLAB_DATA"):
        message = message.replace(str(Path(data).expanduser()), "$TEXTLAB_DATA")
    return message


def friendly(handler: Callable) -> Callable:
    """Show a user's mistake as a message, with no traceback."""

    @wraps(handler)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return handler(*args, **kwargs)
        except (UserError, OSError) as error:
            # Gradio reads the message as HTML, and it may quote the user's text.
            raise gr.Error(
                escape(plain_message(error)), title="That did not work", print_exception=False
            ) from None

    return guarded


def progress_of(bar: gr.Progress, most_seconds: float | None = None) -> Progress:
    started = time.monotonic()

    def report(activity: str, done: float, total: float) -> None:
        if most_seconds and time.monotonic() - started > most_seconds:
            raise UserError(f"That takes more than {duration(most_seconds)}, the limit here. Split the file.")
        bar(done / max(total, 1), activity)

    return report


def on(
    triggers: Sequence[Trigger], handler: Callable, inputs: Any = None, outputs: Any = None, **options: Any
) -> list[Trigger]:
    """Wire a handler that belongs to the page, not to the web API. Returns triggers for when it has run."""
    options = {
        "api_visibility": "private",
        "show_progress": "hidden",
        "trigger_mode": "always_last",
    } | options
    # `gr.on` takes components' events, but not the end of another handler.
    events = [trigger for trigger in triggers if not isinstance(trigger, partial)]
    listeners = [trigger for trigger in triggers if isinstance(trigger, partial)]
    listeners += [partial(gr.on, events)] * bool(events)
    return [listen(friendly(handler), inputs, outputs, **options).then for listen in listeners]
