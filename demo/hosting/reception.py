"""Decides for each request who sent it, and hands out the cookies that say so."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from demo.hosting.internals import account_of
from demo.hosting.owner import OwnerAccess
from demo.hosting.visitors import (
    COOKIE,
    User,
    account_name,
    browser_name,
    comes_from_another_site,
    comes_straight_from_this_machine,
)

OWNER_COOKIE = "textlab_owner"
_LIFETIME = 30 * 24 * 3600
_STALE_LINK = "That is not the owner's link. TextLab prints a new one each time it starts."


class Reception:
    def __init__(self, app: ASGIApp, owner: OwnerAccess, public: bool) -> None:
        """On a `public` page, only the owner's link makes an owner."""
        self.app, self.owner, self.public = app, owner, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]
        if foreign := comes_from_another_site(Request(scope)):
            # Its script, such as another Space's, must neither act as this user nor replace a cookie.
            scope["headers"] = [header for header in scope["headers"] if header[0] != b"cookie"]
        request = Request(scope)
        if path == "/" and not foreign and "owner" in request.query_params:
            return await self._open_owners_link(request)(scope, receive, send)
        if path == "/logout":
            self.owner.forget(request.cookies.get(OWNER_COOKIE, ""))
        request.state.user = await self._identify(request)

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                _amend(request, MutableHeaders(scope=message))
            await send(message)

        return await self.app(scope, receive, send if foreign else send_with_cookies)

    async def _identify(self, request: Request) -> User:
        account = await account_of(request)
        by_link = self.owner.knows(request.cookies.get(OWNER_COOKIE, ""))
        if by_link or (not self.public and comes_straight_from_this_machine(request)):
            return User(is_owner=True, name="owner", account=account, by_link=by_link)
        if account:
            return User(name=account_name(account), account=account)
        return User(name=browser_name(request.cookies.get(COOKIE, "")))

    def _open_owners_link(self, request: Request) -> Response:
        """By a redirect, so that the token stays neither in the address bar nor in the page."""
        onward = RedirectResponse("./", 303, {"cache-control": "no-store"})
        if self.owner.knows(request.cookies.get(OWNER_COOKIE, "")):
            return onward
        if cookie := self.owner.admit(request.query_params["owner"]):
            onward.headers["set-cookie"] = _cookie(request, OWNER_COOKIE, cookie)
            return onward
        return PlainTextResponse(_STALE_LINK, 403)


def _amend(request: Request, reply: MutableHeaders) -> None:
    path = request.scope["path"].rstrip("/")
    if path == "" and COOKIE not in request.cookies:
        reply.append("set-cookie", _cookie(request, COOKIE, secrets.token_urlsafe(32)))
    elif path == "/login":  # in a frame, a browser may drop Gradio's cookie, and show the form again
        for index, (name, value) in enumerate(reply.raw):
            if name == b"set-cookie" and b"samesite=none" in value.lower():
                reply.raw[index] = name, value + b"; Partitioned"
    elif path == "/logout":  # Gradio may not know the address that a proxy gives the page
        reply["location"] = "./"


def _cookie(request: Request, name: str, value: str) -> str:
    # A Space's page is shown in a frame, where only a partitioned, cross-site cookie is sent.
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    framed = request.headers.get("sec-fetch-dest") == "iframe"  # sent only where `Secure` is allowed
    site = "SameSite=None; Secure; Partitioned" if secure or framed else "SameSite=Lax"
    return f"{name}={value}; Max-Age={_LIFETIME}; Path=/; HttpOnly; {site}"
