"""How slow work reports to whoever is waiting for it."""

from collections.abc import Callable

# Called with what is going on, how much is done and how much there is (0 if unknown).
# It may raise to cancel the work.
Progress = Callable[[str, float, float], None]


def silent(activity: str, done: float, total: float) -> None:
    """Report to nobody."""


def part_of(whole: Progress, activity: str, start: float, size: float, total: float) -> Progress:
    """For a job that is `size` units of a larger one, from unit `start` on."""
    return lambda _, done, steps: whole(activity, start + size * done / max(steps, 1), total)
