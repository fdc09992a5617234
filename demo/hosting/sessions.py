"""Keeps Gradio's sessions cheap.

Each call to the web API over plain HTTP is a session of its own. Gradio would describe the whole page anew
for each, and keep the last 10,000: 40 ms a call, and 5 GB.
"""

from collections import deque
from types import SimpleNamespace

import gradio as gr
from gradio.state_holder import SessionState, StateHolder

_MOST_PAGES = 1000
_PROBATION = 200  # newer sessions, after which one that holds no state is dropped


class Sessions(StateHolder):
    def __init__(self, page: gr.Blocks) -> None:
        super().__init__()
        self.blocks = page
        self.capacity = _MOST_PAGES
        self._newest: deque[str] = deque()
        self._pending = page._queue.pending_event_ids_session

    def take_over(self) -> None:
        """From the launched page's holder. A name that Gradio has dropped fails before that."""
        self["trial"].state_data.clear()
        self._drop("trial")
        # The port is open already, and a page that waited for a restart may have been answered.
        earlier = self.blocks.state_holder
        self.session_data, self.time_last_used = earlier.session_data, earlier.time_last_used
        self.lock = earlier.lock
        self.blocks.state_holder = self.blocks.app.state_holder = self

    def __getitem__(self, session_id: str) -> SessionState:
        with self.lock:
            if session_id not in self.session_data:
                # With no `blocks` nothing is described. Only deep links, which we do not use, need that.
                undescribed = SimpleNamespace(default_config=self.blocks.default_config, blocks={})
                self.session_data[session_id] = SessionState(undescribed)  # type: ignore[arg-type]
                self._newest.append(session_id)
            if len(self._newest) > _PROBATION:
                old = self._newest.popleft()
                # A page sets a state as it loads, and an API call never does.
                if old != session_id and old in self.session_data and not self.session_data[old].state_data:
                    self._drop(old)
        return super().__getitem__(session_id)

    def _drop(self, session_id: str) -> None:
        del self.session_data[session_id]
        self.time_last_used.pop(session_id, None)
        if not self._pending.get(session_id):
            self._pending.pop(session_id, None)  # the queue keeps an empty set for each, for ever
