"""The owner's way in, where being on this machine proves nothing."""

import os
import secrets

from demo.hosting.visitors import browser_name, space_id
from trainers.errors import UserError
from trainers.storage import home

_SHORTEST_TOKEN = 20


class OwnerAccess:
    """A link's token is traded for a cookie. The token ends with the server, and the cookie outlasts it."""

    def __init__(self) -> None:
        self._chosen = os.environ.get("TEXTLAB_OWNER_TOKEN")
        if self._chosen and len(self._chosen) < _SHORTEST_TOKEN:
            raise UserError(f"TEXTLAB_OWNER_TOKEN needs at least {_SHORTEST_TOKEN} characters.")
        self._token = self._chosen or secrets.token_urlsafe(24)
        self._browsers = home() / "owner-browsers"  # an empty file for each

    def directions(self, address: str) -> str:
        """For the log, which on a Space others may be able to read."""
        if self._chosen:
            return "To be the owner, add ?owner= and your TEXTLAB_OWNER_TOKEN to the page's address."
        if space_id():
            return "To be the owner, set the secret TEXTLAB_OWNER_TOKEN: see docs/hosting.md."
        return f"The owner's link, to keep to yourself: {address}?owner={self._token}"

    def admit(self, token: str) -> str | None:
        """A new cookie, for the right token."""
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return None
        cookie = secrets.token_urlsafe(32)
        self._browsers.mkdir(parents=True, exist_ok=True)
        (self._browsers / str(browser_name(cookie))).touch()
        return cookie

    def knows(self, cookie: str) -> bool:
        name = browser_name(cookie)
        return name is not None and (self._browsers / name).exists()

    def forget(self, cookie: str) -> None:
        if name := browser_name(cookie):
            (self._browsers / name).unlink(missing_ok=True)
