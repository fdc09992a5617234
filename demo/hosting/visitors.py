"""Telling visitors apart where strangers can come, so that each sees only their own runs."""

import hashlib
import ipaddress
import os
import secrets

import gradio as gr
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trainers.errors import UserError

COOKIE = "textlab_visitor"
NEEDS_COOKIE = "This needs a cookie, to keep your files and runs yours. Allow cookies and reload."
_LIFETIME = 30 * 24 * 3600


def strangers_can_come(host: str | None, share: bool) -> bool:
    if share or os.environ.get("SPACE_ID"):
        return True
    try:
        return host not in (None, "localhost") and not ipaddress.ip_address(str(host).strip("[]")).is_loopback
    except ValueError:
        return True


def visitor_name(request: gr.Request | HTTPConnection) -> str | None:
    """A name for the visitor's folder, from which their cookie cannot be worked out."""
    token = dict(request.cookies).get(COOKIE, "")
    return hashlib.sha256(token.encode()).hexdigest()[:32] if len(token) >= 32 else None


def require_visitor(request: gr.Request) -> str:
    if (name := visitor_name(request)) is None:
        raise UserError(NEEDS_COOKIE)
    return name


class VisitorCookie:
    """Gives a browser a secret of its own when it first loads the page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] != "http"
            or scope["path"] != "/"
            or COOKIE in (asked := HTTPConnection(scope)).cookies
        ):
            await self.app(scope, receive, send)
            return
        # A Space's page is shown in a frame, where only a partitioned, cross-site cookie is sent.
        secure = "https" in (asked.url.scheme, asked.headers.get("x-forwarded-proto"))
        site = "SameSite=None; Secure; Partitioned" if secure else "SameSite=Lax"
        cookie = f"{COOKIE}={secrets.token_urlsafe(32)}; Max-Age={_LIFETIME}; Path=/; HttpOnly; {site}"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        await self.app(scope, receive, send_with_cookie)
