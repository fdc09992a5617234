"""Who sent a request: the owner, or which visitor."""

import hashlib
import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

import gradio as gr
from starlette.requests import Request

from demo.hosting.internals import current_request
from trainers.errors import UserError

COOKIE = "textlab_visitor"
NEEDS_COOKIE = "This needs a cookie, to keep your files and runs yours. Allow cookies and reload."
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


@dataclass(frozen=True)
class User:
    is_owner: bool = False
    name: str | None = None  # of their folders; a visitor with neither cookie nor account has none
    account: str | None = None
    by_link: bool = False  # the owner, in a browser that opened the owner's link

    def require_name(self) -> str:
        if self.name is None:
            raise UserError(NEEDS_COOKIE)
        return self.name


def user_of(request: gr.Request | Request | None) -> User:
    """As `Reception` found. With no request, nobody is trusted."""
    return User() if request is None else request.state.user


def current_user() -> User:
    return user_of(current_request())


def browser_name(cookie: str) -> str | None:
    """A name for a folder or file, from which the cookie cannot be worked out."""
    return _hashed(cookie) if len(cookie) >= 32 else None


def account_name(account: str) -> str:
    return f"account-{_hashed(account)}"  # no cookie leads to such a name


def space_id() -> str | None:
    return os.environ.get("SPACE_ID") or None


def strangers_can_come(host: str | None, share: bool) -> bool:
    return share or space_id() is not None or not _is_loopback(host or "localhost")


def comes_straight_from_this_machine(request: Request) -> bool:
    """A proxy on this machine connects from loopback too, so look for each trace that one leaves."""
    headers, host = request.headers, request.headers.get("host", "")
    if any(name.startswith(_PROXY_HEADERS) for name in headers):
        return False
    if headers.get("x-gradio-user") == "mcp":  # Gradio, calling itself for whoever used an MCP tool
        return False
    # Every browser asks for this. nginx, which by default adds no header and hides the Host, does not.
    if request.scope["http_version"] != "1.1" or headers.get("connection", "").lower() != "keep-alive":
        return False
    try:
        address = urlsplit(f"//{host}")
        pages = [urlsplit(headers[name]).netloc for name in ("origin", "referer") if name in headers]
        return (
            _is_loopback(address.hostname or "")
            and (address.port or 80) == request.scope["server"][1]
            and all(page == host for page in pages)
        )
    except ValueError:
        return False


def comes_from_another_site(request: Request) -> bool:
    """Whether another site's page sent it, other than by opening ours."""
    headers = request.headers
    if "sec-fetch-site" in headers:
        opens_the_page = request.scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
        return headers["sec-fetch-site"] in ("cross-site", "same-site") and not opens_the_page
    if "origin" not in headers:  # over plain HTTP, it is all that a browser tells
        return False
    own = _host_in(f"//{headers.get('x-forwarded-host', headers.get('host', '')).partition(',')[0]}")
    # Where a proxy hides the page's name, `SameSite` and Gradio's CORS rule for loopback keep others out.
    return _host_in(headers["origin"]) != own and not _is_loopback(own)


def _host_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
