"""Starting the server."""

import gc
import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from threading import Thread

import gradio as gr
from starlette.middleware import Middleware

from demo.event_stream import RELAY
from demo.hosting.gate import Gate
from demo.hosting.internals import NO_SUMMARIES, fill_in_defaults, make_sessions_cheap
from demo.hosting.limits import PublicLimits
from demo.hosting.owner import OwnerAccess
from demo.hosting.reception import Reception
from demo.hosting.visitor_files import VisitorFiles
from demo.hosting.visitors import space_id, strangers_can_come
from demo.page import THEME, build_page
from demo.served_models import served_models
from demo.workspace import Workspace
from trainers.data.tables import Limits
from trainers.encoders.store import KNOWN
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.runs.model_host import ModelHost
from trainers.storage import ASSETS


def launch(options: Namespace, models: ModelHost) -> None:
    host, limits, logins, owner = options.host, PublicLimits.changed(options.limit), _logins(), OwnerAccess()
    if logins and options.mcp:
        raise UserError("--mcp does not go with TEXTLAB_LOGIN: MCP clients cannot log in.")
    public = options.public or strangers_can_come(host, options.share)
    files = VisitorFiles(limits, has_visitors=public)
    training = not (options.no_training or options.only)
    encoders = [name for name in options.encoders or KNOWN if name != "none"]
    if any(Path(name).is_absolute() or name.startswith((".", "~")) for name in encoders):
        raise UserError("--encoders takes names on the Hub, or of folders in TEXTLAB_DATA, and no paths.")
    workspace = Workspace(
        models, served_models(options.feature, options.only, encoders), files, training, encoders
    )
    Thread(target=_warm_up, args=[workspace], daemon=True).start()
    files.start()
    os.environ.update(NO_SUMMARIES)
    page = build_page(workspace, options.title, single=bool(options.only), public=public)
    fill_in_defaults(page)
    try:
        page.launch(
            server_name=host,
            server_port=options.port,
            share=options.share,
            auth=logins or None,
            mcp_server=options.mcp,
            theme=THEME,
            css_paths=[ASSETS / "style.css"],
            head=RELAY,
            favicon_path=ASSETS / "icon.svg",
            footer_links=["api", "settings"],
            max_file_size=max(Limits().file_bytes, limits.tables.file_bytes),  # `Gate` limits visitors
            ssr_mode=False,  # one behaviour, on a Space and off it
            enable_monitoring=False,
            run_history=False,
            trusted_origins="*",  # `Reception` judges; Gradio drops cookies if a proxy hides the port
            app_kwargs={"middleware": [Middleware(Reception, owner, public), Middleware(Gate, files)]},
            quiet=not options.share,
            prevent_thread_lock=True,
        )
    except OSError:
        raise UserError(
            f"cannot listen on {host or '127.0.0.1'}, port {options.port or 7860}. Is it in use?"
        ) from None
    make_sessions_cheap(page)
    gc.freeze()  # a full collection would walk through all of Gradio, while someone waits
    directions = owner.directions(f"{page.share_url}/" if page.share_url else str(page.local_url))
    print(f"TextLab is running at {page.local_url}\n{directions}", flush=True)
    if options.mcp:
        print(page.mcp_error or f"MCP is at {page.local_url}gradio_api/mcp/", flush=True)
    gr.Blocks.block_thread(page)


def _logins() -> list[tuple[str, str]]:
    """From the environment alone: a flag would show the password to everyone on the machine."""
    pairs = [pair.partition(":")[::2] for pair in os.environ.get("TEXTLAB_LOGIN", "").split()]
    if not all(name and password for name, password in pairs):
        raise UserError("TEXTLAB_LOGIN is written NAME:PASSWORD, with a space between several.")
    return pairs


def _warm_up(workspace: Workspace) -> None:
    """Load the models on offer while the page is being built. A damaged one is reported when it is used.

    Shipped models on an encoder wait for their first use; but a Space, whose disk is wiped, fetches them now.
    """
    for model in sorted(workspace.served.values(), key=lambda model: len(model.encoders)):
        if space_id() or not model.encoders:
            with suppress(UserError):
                workspace.ask(model.folder, Classifier.predict, "a")
