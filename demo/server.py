"""Starting the server."""

import os
import sys
from contextlib import suppress
from threading import Thread

import gradio as gr
from starlette.middleware import Middleware

from demo.page import THEME, build_page
from demo.visitors import VisitorCookie, strangers_can_come
from demo.workspace import Workspace
from trainers.catalog import SHIPPED
from trainers.data.tables import Limits
from trainers.errors import UserError
from trainers.storage import ASSETS


def launch(host: str | None, port: int | None, share: bool, public: bool) -> int:
    host = host or os.environ.get("GRADIO_SERVER_NAME")
    workspace = Workspace(public=public or strangers_can_come(host, share))
    page = build_page(workspace)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            share=share,
            theme=THEME,
            css_paths=[ASSETS / "style.css"],
            favicon_path=ASSETS / "icon.svg",
            footer_links=["api", "settings"],
            max_file_size=Limits().file_bytes,
            ssr_mode=False,  # one behaviour, on a Space and off it
            enable_monitoring=False,
            run_history=False,
            app_kwargs={"middleware": [Middleware(VisitorCookie)] * workspace.public},
            quiet=not share,
            prevent_thread_lock=True,
        )
    except OSError:
        print(
            f"error: cannot listen on {host or '127.0.0.1'}, port {port or 7860}. Is it in use?",
            file=sys.stderr,
        )
        return 2
    print(f"TextLab is running at {page.local_url}", flush=True)
    Thread(target=_warm_up, args=[workspace], daemon=True).start()
    gr.Blocks.block_thread(page)
    return 0


def _warm_up(workspace: Workspace) -> None:
    """Load the shipped models while the browser is opening. A damaged one is reported when it is used."""
    for folder in SHIPPED.values():
        with suppress(UserError):
            workspace.load(folder).predict("a")
