"""Starting the server."""

import gc
import os
from argparse import Namespace
from contextlib import suppress
from threading import Thread

import gradio as gr
from starlette.middleware import Middleware

from demo.hosting.gate import Gate
from demo.hosting.limits import PublicLimits
from demo.hosting.sessions import Sessions
from demo.hosting.visitor_files import VisitorFiles
from demo.hosting.visitors import VisitorCookie, strangers_can_come
from demo.offers import offers_for
from demo.page import THEME, build_page
from demo.workspace import Workspace
from trainers.errors import UserError
from trainers.model.classifier import Classifier
from trainers.runs.model_host import ModelHost
from trainers.storage import ASSETS

# Otherwise Gradio follows each event with a summary of all earlier ones, for a monitoring page that is off.
NO_SUMMARIES = {"GRADIO_ANALYTICS_CACHE_FREQUENCY": str(1 << 60), "GRADIO_ANALYTICS_MAX_EVENTS": "500"}


def launch(options: Namespace, models: ModelHost) -> None:
    host = options.host or os.environ.get("GRADIO_SERVER_NAME")
    limits, logins = PublicLimits.changed(options.limit), _logins()
    if logins and options.mcp:
        raise UserError("--mcp does not go with TEXTLAB_LOGIN: MCP clients cannot log in.")
    files = VisitorFiles(limits) if options.public or strangers_can_come(host, options.share) else None
    training = not (options.no_training or options.only)
    workspace = Workspace(models, offers_for(options.feature, options.only), files, training)
    Thread(target=_warm_up, args=[workspace], daemon=True).start()
    if files:
        files.start()
    os.environ.update(NO_SUMMARIES)
    page = build_page(workspace, options.title, single=bool(options.only))
    try:
        page.launch(
            server_name=host,
            server_port=options.port,
            share=options.share,
            auth=logins or None,
            mcp_server=options.mcp,
            theme=THEME,
            css_paths=[ASSETS / "style.css"],
            favicon_path=ASSETS / "icon.svg",
            footer_links=["api", "settings"],
            max_file_size=workspace.table_limits.file_bytes,
            ssr_mode=False,  # one behaviour, on a Space and off it
            enable_monitoring=False,
            run_history=False,
            app_kwargs={"middleware": [Middleware(VisitorCookie), Middleware(Gate, files)] if files else []},
            quiet=not options.share,
            prevent_thread_lock=True,
        )
    except OSError:
        raise UserError(
            f"cannot listen on {host or '127.0.0.1'}, port {options.port or 7860}. Is it in use?"
        ) from None
    page.app.state_holder = Sessions(page)
    gc.freeze()  # a full collection would walk through all of Gradio, while someone waits
    print(f"TextLab is running at {page.local_url}", flush=True)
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
    """Load the models on offer while the page is being built. A damaged one is reported when it is used."""
    for offer in workspace.offers.values():
        with suppress(UserError):
            workspace.ask(offer.folder, Classifier.predict, "a")
