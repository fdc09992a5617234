"""A folder of static files, in which models run in the visitor's browser."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import jinja2
import onnxruntime
from markupsafe import Markup

from trainers.errors import UserError
from trainers.exporting.model_card import DESCRIPTION, as_text, describe, front_matter
from trainers.exporting.request import Exported, ExportOptions
from trainers.exporting.site.libraries import library_files
from trainers.exporting.site.packing import pack
from trainers.exporting.site.tabs import Tab, write_tab
from trainers.storage import ASSETS

# By the names that browsers know.
_ENCODINGS = {
    "utf-8": "Unicode",
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1254": "Turkish",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "shift_jis": "Japanese",
    "euc-kr": "Korean",
}
_USAGE = """\
The models run in the visitor's browser, and no text leaves it.

| To | Do |
|---|---|
| try it here | `python -m http.server --bind 127.0.0.1` in this folder, then open http://127.0.0.1:8000 |
| put it on a free Space | Create a Static Space. Here, `hf upload YOUR_NAME/YOUR_SPACE . --repo-type space` |
| put it on GitHub Pages | Upload all of this to a public repository. In Settings, Pages, choose its branch. |
"""


def write_site(models: Sequence[Exported], target: Path, options: ExportOptions) -> None:
    titles = options.tabs or [model.title[:1].upper() + model.title[1:] for model in models]
    if len(titles) != len(models):
        raise UserError(f"Give a tab's name for each model: {len(models)}, not {len(titles)}.")
    if options.data and len(models) > 1:
        raise UserError("A labelled table scores one model. Export that model by itself.")
    examples = options.examples_for(len(models))
    libraries = library_files(options.progress)
    tabs = [
        write_tab(*own, target, options)
        for own in zip(models, _link_names(titles), titles, examples, strict=True)
    ]
    site = {
        "runtime": pack(target, "onnxruntime", libraries["onnxruntime.wasm"]),
        "scripts": _write_scripts(target, libraries),
        "models": [tab.model for tab in tabs],
    }
    (target / "index.html").write_text(_page(site, tabs, options), "utf-8")
    (target / "licences.txt").write_text(_licences(libraries), "utf-8")
    (target / ".nojekyll").touch()  # or GitHub Pages would take braces in the README for a template
    opening = f"{front_matter(options, sdk='static', app_file='index.html')}# {as_text(options.title)}\n\n"
    cards = "".join(f"\n#{describe(tab.card, tab.title, '')}" for tab in tabs)
    (target / "README.md").write_text(opening + _USAGE + cards, "utf-8")


def _link_names(titles: Sequence[str]) -> list[str]:
    """What links know the tabs by."""
    names: list[str] = []
    for number, title in enumerate(titles, 1):
        name = "-".join(re.findall(r"\w+", title.lower())) or "model"
        while name in names:
            name += f"-{number}"
        names.append(name)
    return names


def _write_scripts(site: Path, libraries: dict[str, bytes]) -> dict[str, int]:
    """Returns the size of each, by its path."""
    shutil.copytree(ASSETS / "site" / "scripts", site / "scripts")
    (site / "scripts" / "libraries").mkdir()
    for name, content in libraries.items():
        if name.endswith(".js"):
            (site / "scripts" / "libraries" / name).write_bytes(content)
    return {path.relative_to(site).as_posix(): path.stat().st_size for path in sorted(site.rglob("*.js"))}


def _page(site: dict, tabs: list[Tab], options: ExportOptions) -> str:
    def asset(name: str) -> str:
        return (ASSETS / name).read_text("utf-8")

    template = jinja2.Template(
        asset("site/index.html"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return template.render(
        title=options.title,
        description=options.description or f"{DESCRIPTION}.",
        icon=asset("icon.svg"),
        styles=Markup(asset("style.css") + asset("site/site.css")),
        boot=Markup(asset("site/boot.js")),
        encodings=_ENCODINGS,
        tabs=tabs,
        site=site,
    )


def _licences(libraries: dict[str, bytes]) -> str:
    """onnxruntime-web is published without its licence, which the Python package of the same project has."""
    wheel = Path(onnxruntime.__file__).parent
    texts = {
        name.removesuffix("-LICENSE.txt"): content
        for name, content in libraries.items()
        if name.endswith("-LICENSE.txt")
    }
    texts["onnxruntime-web"] = (wheel / "LICENSE").read_bytes()
    texts["What onnxruntime-web includes"] = (wheel / "ThirdPartyNotices.txt").read_bytes()
    return "\n\n".join(f"==== {name} ====\n\n{text.decode(errors='replace')}" for name, text in texts.items())
