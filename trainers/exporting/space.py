"""A folder to upload as a Space, which serves one model as its own demo."""

import json
import shutil
from importlib.metadata import requires, version
from pathlib import Path

from trainers.exporting.model_card import describe, front_matter
from trainers.exporting.privacy import copy_without_data
from trainers.exporting.request import ExportOptions, usual_examples
from trainers.storage import ASSETS

_SETTINGS = {"sdk": "gradio", "python_version": "3.12", "app_file": "app.py"}
_USAGE = """\
## Run it

Here: `pip install -r requirements.txt`, then `python app.py`.
As a Space: create a Gradio Space, then run `hf upload YOUR_NAME/YOUR_SPACE . --repo-type space`.
"""
_APP = '''\
"""Serves the model in `model/`. `python app.py --help` lists the flags."""

import sys
from pathlib import Path

from textlab import serve

sys.exit(serve(["--only", str(Path(__file__).parent / "model"), "--title=" + {title}, *sys.argv[1:]]))
'''


def write_space(folder: Path, target: Path, options: ExportOptions) -> None:
    card = copy_without_data(folder, target / "model")
    for package in ("demo", "trainers"):
        shutil.copytree(
            ASSETS.parent / package, target / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    (target / "assets").mkdir()
    for name in ("style.css", "icon.svg"):
        shutil.copy(ASSETS / name, target / "assets")
    (examples,) = options.examples_for(1)
    (target / "assets" / "examples.json").write_text(json.dumps({"alone": examples or usual_examples(card)}))
    shutil.copy(ASSETS.parent / "app.py", target / "textlab.py")
    (target / "app.py").write_text(_APP.format(title=repr(options.title)), "utf-8")
    (target / "requirements.txt").write_text(_requirements())
    opening = front_matter(options, sdk_version=version("gradio"), **_SETTINGS)
    (target / "README.md").write_text(opening + describe(card, options.title, _USAGE), "utf-8")


def _requirements() -> str:
    if (ASSETS.parent / "pyproject.toml").is_file():  # a clone
        return (ASSETS.parent / "requirements.txt").read_text()
    return "".join(f"{line}\n" for line in requires("textlab") or [] if "extra ==" not in line)
