"""The models that a process keeps in memory."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from trainers.model.classifier import Classifier
from trainers.model.folder import CARD

Result = TypeVar("Result")

_MOST_PASSING = 6  # as many as can be compared
_lasting: dict[Path, tuple[int, Classifier]] = {}
_passing: OrderedDict[Path, tuple[int, Classifier]] = OrderedDict()
_loading = Lock()


def with_model(
    folder: Path, lasting: bool, function: Callable[..., Result], *args: Any, **kwargs: Any
) -> Result:
    """`function(model, ...)` on the model in `folder`, loaded again if a trainer has replaced it since.

    Of the models that are not `lasting`, only the last few to be loaded are kept.
    """
    kept = _lasting if lasting else _passing
    version = (folder / CARD).stat().st_mtime_ns if (folder / CARD).exists() else 0
    if not (found := kept.get(folder)) or found[0] != version:
        with _loading:
            if not (found := kept.pop(folder, None)) or found[0] != version:
                found = version, Classifier.load(folder)
            kept[folder] = found
            if len(_passing) > _MOST_PASSING:
                _passing.popitem(last=False)
    return function(found[1], *args, **kwargs)
