"""How the page's handlers are wired, and how they fail."""

import errno
import os
import re
import time
from collections.abc import Callable, Sequence
from functools import partial, wraps
from html import escape
from typing import Any

import gradio as gr

from demo.hosting.visitors import current_user
from trainers.data.progress import Progress
from trainers.data.public.download import search_folders
from trainers.errors import UserError
from trainers.phrasing import duration
from trainers.storage import home

Trigger = Callable[..., Any]


def plain_message(error: Exception | str) -> str:
    """An error as the page tells it to whoever sent the current request."""
    if isinstance(error, OSError):
        return "The disk is full." if error.errno == errno.ENOSPC else f"A file error: {error.strerror}."
    return str(error) if current_user().is_owner else _for_a_visitor(str(error))


def _for_a_visitor(message: str) -> str:
    """They learn no folder of this machine, and are not told to put a file in one."""
    is_about_data = any(str(folder) in message for folder in search_folders())
    for folder in sorted(map(str, [*search_folders(), home()]), key=len, reverse=True):
        below = rf"(\S*{re.escape(os.sep)})?"  # of a path in the folder, its last name stays
        message = re.sub(re.escape(folder) + below, lambda path: "" if path[1] else "a folder", message)
    if is_about_data:
        cause = message.partition(". ")[0].rstrip(".")
        return f"{cause}. Try again later, or ask this page’s owner to add the data."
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
    if events:
        listeners.append(partial(gr.on, events))
    return [listen(friendly(handler), inputs, outputs, **options).then for listen in listeners]
