"""TextLab's page. `python app.py --help` lists the flags."""

import argparse
import sys
from collections.abc import Sequence


def serve(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="textlab serve", description="Serve TextLab's page.")
    parser.add_argument("--host", metavar="H", help="address to listen on (default: this machine only)")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 7860")
    parser.add_argument("--share", action="store_true", help="also open a temporary public link")
    parser.add_argument("--public", action="store_true", help="keep each visitor's runs apart, as on a Space")
    options = parser.parse_args(arguments)

    from demo.server import launch  # only now, so that --help is instant

    return launch(options.host, options.port, options.share, options.public)


def command_line() -> int:
    """The installed `textlab` command: `serve`, and everything that `python -m trainers` does."""
    if sys.argv[1:2] == ["serve"]:
        return serve(sys.argv[2:])
    from trainers.cli import main

    return main()


if __name__ == "__main__":
    sys.exit(serve())
