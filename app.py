"""TextLab's page. `python app.py --help` lists the flags."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence

from trainers.errors import UserError


def serve(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="textlab serve",
        description="Serve TextLab's page.",
        epilog="TEXTLAB_FLAGS may hold flags too, for a Space. TEXTLAB_LOGIN=NAME:PASSWORD requires a login.",
    )
    add = parser.add_argument
    host = os.environ.get("GRADIO_SERVER_NAME")
    add("--host", metavar="H", default=host, help="address to listen on (default: this machine only)")
    add("--port", type=int, metavar="N", help="default: the first free one from 7860")
    add("--share", action="store_true", help="also open a temporary public link")
    add("--public", action="store_true", help="keep visitors apart and within limits, as on a Space")
    add("--no-training", action="store_true", help="visitors can only use the models on offer")
    add("--feature", nargs="+", action="extend", default=[], metavar="DIR", help="offer these to everyone")
    add("--only", metavar="DIR", help="serve this one model, and nothing else")
    add("--title", default="TextLab", help="of the page")
    add("--limit", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="change a public limit")
    add("--encoders", nargs="+", metavar="NAME", help="those that visitors may use, or none (default: three)")
    add("--mcp", action="store_true", help="also serve the web API over MCP")
    given = sys.argv[1:] if arguments is None else arguments
    options = parser.parse_args([*shlex.split(os.environ.get("TEXTLAB_FLAGS", "")), *given])

    from demo.hosting.proxy_settings import bypass_proxy_for  # only now, so that --help is instant
    from trainers.runs.model_host import ModelHost

    try:
        bypass_proxy_for(options.host)
        models = ModelHost()  # it imports MindSpore while we import Gradio
        from demo.server import launch

        launch(options, models)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def command_line() -> int:
    """The installed `textlab` command: `serve`, and everything that `python -m trainers` does."""
    if sys.argv[1:2] == ["serve"]:
        return serve(sys.argv[2:])
    from trainers.cli.arguments import main

    return main()


if __name__ == "__main__":
    sys.exit(serve())
