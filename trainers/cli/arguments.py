"""The command line. Results go to standard output, all else to standard error."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from trainers.errors import UserError

MODEL_HELP = "a shipped model (sentiment, surname, textcnn, multitask), or the folder of `train --out`"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See `{self.prog} --help`.\n")


class _Commentary(io.FileIO):
    """Standard error. Work goes on when nobody reads about it any more, as after `2>&1 | head`."""

    def write(self, content: Any) -> int:
        with suppress(OSError):
            return super().write(content)
        return len(content)


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.95")


def build_parser() -> Parser:
    parser = Parser(
        prog="textlab", description="Train and use text classifiers. `textlab serve` opens the page."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    recipes = commands.add_parser("recipes", help="list the recipes, or one recipe's settings")
    recipes.add_argument("recipe", nargs="?", metavar="RECIPE")

    download = commands.add_parser("download", help="fetch a data set, or all that a recipe needs")
    download.add_argument(
        "name",
        metavar="NAME",
        help="imdb, surnames, sst, subj, mr, glove, an encoder, or a recipe",
    )

    train = commands.add_parser("train", help="train a recipe; Ctrl-C stops it, the same command resumes it")
    train.add_argument("recipe", metavar="RECIPE")
    train.add_argument("--data", metavar="FILE", help="a table, zip or folder to train on")
    train.add_argument("--test-data", metavar="FILE", help="a table to test on")
    train.add_argument("--out", metavar="DIR", help="the run's folder (default: a new one in TEXTLAB_HOME)")
    train.add_argument("--seed", type=int, metavar="N")

    predict = commands.add_parser("predict", help="label texts, or every row of a table")
    predict.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    predict.add_argument(
        "texts", nargs="*", metavar="TEXT", help="without these or --file: standard input's lines"
    )
    predict.add_argument("--file", metavar="FILE", help="a table to label; it comes back as CSV")
    predict.add_argument(
        "--out", metavar="FILE", help="write the table here: .csv, .tsv, .xlsx, .json, .jsonl or .parquet"
    )
    predict.add_argument(
        "--precision",
        type=_share,
        metavar="P",
        help="give only labels that are right this often, such as 0.95",
    )
    predict.add_argument("--explain", action="store_true", help="add the words that pushed for and against")

    evaluate = commands.add_parser("evaluate", help="score a model on its test split, or on a labelled table")
    evaluate.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    evaluate.add_argument("--data", metavar="FILE", help="a labelled table")
    evaluate.add_argument(
        "--min-accuracy",
        type=_share,
        metavar="X",
        help="name the table's rows that fail, and exit with 1 if the share that passes is under X (0 to 1)",
    )

    export = commands.add_parser("export", help="write a model as a site, ONNX, MindIR, a Space or a zip")
    export.add_argument("models", nargs="+", metavar="MODEL", help=f"{MODEL_HELP}; a site takes several")
    export.add_argument("--format", required=True, choices=["site", "onnx", "mindir", "space", "zip"])
    export.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    export.add_argument(
        "--title", default="", help="of its model card and its page (default: the run's name)"
    )
    export.add_argument("--description", default="", help="of a site or a Space")
    export.add_argument(
        "--examples",
        nargs="*",
        action="append",
        default=[],
        metavar="TEXT",
        help="for a site or a Space; give the flag once, or once for each model",
    )
    export.add_argument("--tabs", nargs="+", default=[], metavar="NAME", help="of a site, one for each model")
    export.add_argument("--precision", type=_share, metavar="P", help="answer only with this precision")
    export.add_argument(
        "--data", metavar="FILE", help="a labelled table to score a site's quantized model on"
    )

    importing = commands.add_parser("import", help="add a model's zip to your runs")
    importing.add_argument("archive", metavar="FILE")

    for command in (predict, evaluate):
        command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument("--task", metavar="NAME", help="one task of a multi-task model")
    for command, keys in (
        (train, "settings, as `recipes RECIPE` lists them"),
        (predict, "text_column, encoding"),
        (evaluate, "text_column, label_column, encoding"),
    ):
        command.add_argument("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help=keys)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = build_parser()
    options, rest = parser.parse_known_args(arguments)
    if options.command == "predict" and not any(word.startswith("--") and word != "--" for word in rest):
        options.texts += [word for word in rest if word != "--"]  # texts may follow the flags too
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    from trainers.cli import commands  # only now, so that --help is instant
    from trainers.cli.terminal import printable

    for stream, encoding in (sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():  # the locale may lack users' letters
            stream.reconfigure(encoding=encoding, errors="surrogateescape" if stream is sys.stdout else None)
    if not sys.stderr.isatty() and sys.stderr is sys.__stderr__:
        commentary = _Commentary(2, "w", closefd=False)
        sys.stderr = io.TextIOWrapper(commentary, "utf-8", "backslashreplace", write_through=True)
    exit_code = None
    try:
        command = getattr(commands, "import_model" if options.command == "import" else options.command)
        exit_code = command(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        print(*map(printable, f"error: {error}".split("\n")), sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return exit_code or 0
