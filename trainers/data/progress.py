"""How slow work reports to whoever is waiting for it."""

from collections.abc import Callable

# Called with what is going on, how much is done and how much there is (0 if unknown).
# It may raise to cancel the work.
Progress = Callable[[str, float, float], None]


def silent(activity: str, done: float, total: float) -> None:
    """Report to nobody."""
