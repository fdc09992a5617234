"""TextLab's trainers. `load` opens a model, `train` makes one, `evaluate` scores one, `explain` says why.

`export` and `import_model` move one. Nothing heavy is imported until one of them is asked for.
"""

from typing import TYPE_CHECKING, Any

from trainers.errors import UserError

if TYPE_CHECKING:
    from trainers.api import evaluate, explain, export, import_model, load, train

__all__ = ["UserError", "evaluate", "explain", "export", "import_model", "load", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from trainers import api

    return getattr(api, name)
