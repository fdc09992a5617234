import time


def until(condition, seconds=90):
    """Wait for another process or thread. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never came true"
        time.sleep(0.05)
    return result
