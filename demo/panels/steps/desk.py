"""The step for labelling. Its script holds the next texts ready, so that no key press waits for the server.

The script posts each act as it is made, and is answered with how things stand. It keeps the act until then.
"""

import json
from typing import Annotated, Any

import gradio as gr
from pydantic import Field, ValidationError

from demo.events import plain_message
from demo.hosting.visitors import user_of
from demo.workspace import Workspace
from trainers.errors import UserError
from trainers.labelling.coach import Pupil, download_size
from trainers.labelling.giving_back import give_back
from trainers.labelling.ledger import KEY_BITS, Act
from trainers.model.classifier import MAX_CHARACTERS
from trainers.settings import Settings
from trainers.storage import ASSETS

_SCRIPTS = ("elements", "server", "text", "groups", "classes", "search", "progress", "desk")
_Key = Annotated[int, Field(ge=0, lt=1 << KEY_BITS)]


class _Request(Settings):
    work: str
    acts: list[Act] = Field([], max_length=200)
    tab: str = Field("", max_length=64)  # of the browser; given by one that is showing the desk
    on_show: _Key | None = None
    only_drawn: bool = False
    regroup: bool = False
    # Each of these asks for one thing, in place of how things stand.
    search: tuple[str, str] | None = None  # words, and where to look
    keys: list[_Key] | None = Field(None, max_length=1000)
    guess: str | None = Field(None, max_length=MAX_CHARACTERS)
    download: int | None = None  # a file's number


def desk_panel(workspace: Workspace) -> gr.HTML:
    """Its value is the name of the work that is open, or empty."""

    def labelling(message: str, request: gr.Request) -> str:
        try:
            return json.dumps(_answer(workspace, _Request.model_validate_json(message), request))
        except ValidationError:
            return json.dumps({"error": "That request makes no sense. Reload the page."})
        except (UserError, OSError) as error:
            return json.dumps({"error": plain_message(error)})

    gr.api(labelling, api_name="labelling", api_visibility="private", concurrency_limit=12)
    script = "\n".join((ASSETS / "labelling" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return gr.HTML("", html_template='<div class="desk"></div>', js_on_load=script, apply_default_css=False)


def _answer(workspace: Workspace, asked: _Request, request: gr.Request) -> dict[str, Any]:
    works, user = workspace.works, user_of(request)
    if not works.has(user, asked.work):
        return {"gone": True}
    pupil = works.open(user, asked.work)
    desk = pupil.desk
    if asked.search:
        return {"cards": desk.search(*asked.search)}
    if asked.keys is not None:
        return {"cards": desk.cards(asked.keys)}
    if asked.guess is not None:
        return {"guesses": works.coach.guess(pupil, asked.guess)}
    if asked.download is not None:
        return {
            "file": str(give_back(desk.work, asked.download, workspace.download_path(request, "_").parent))
        }
    refused = works.record(user, desk.work, asked.acts) if asked.acts else []
    if not asked.tab:
        return {"refused": refused}
    if asked.regroup:
        desk.groups = None
    works.coach.attend(pupil)
    learning = _learning(pupil)  # first: once it says that all is done, the rest is final
    cards = desk.upcoming(asked.tab, asked.on_show, asked.only_drawn)
    return {"refused": refused, "cards": cards, "standing": desk.standing() | learning}


def _learning(pupil: Pupil) -> dict[str, Any]:
    def title(name: str) -> str:
        size = download_size(name)
        return f"{name} (downloads {size} MB)" if size else name

    return {
        "busy": pupil.is_behind,
        "fitted": pupil.desk.advice.version,
        "reviewed": pupil.desk.review.version,
        "unread": pupil.desk.unread,
        "activity": pupil.activity,
        "trouble": plain_message(pupil.trouble),
        "encoder": pupil.encoder,
        "encoders": [*((name, title(name)) for name in pupil.allowed), ("none", "n-grams, with no encoder")],
    }
