"""The rules that every request of a visitor passes, before Gradio sees it.

Left to itself, Gradio serves any file in its cache to anyone who knows the path, takes such a path or any
web address as a file input, and fetches addresses for `/file=`.
"""

import json
import re
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from demo.hosting.limits import MB
from demo.hosting.visitor_files import VisitorFiles, new_place
from demo.hosting.visitors import NEEDS_COOKIE, User, user_of
from trainers.errors import UserError
from trainers.phrasing import megabytes

MOST_REQUEST_BYTES = 8 * MB
_HEARD_OUT = 200 * MB
_FORM_BYTES = 4096  # around an uploaded file
_MOST_SESSIONS = 20_000
_OPEN_ROUTES = re.compile(
    r"(info|openapi\.json|app_id|user|login_check|startup-events|cancel|upload|upload_progress"
    r"|queue/(join|data|status)|heartbeat/[^/]+|(call|mcp)(/.*)?|file=.*)/?",
    re.DOTALL,
)


class Gate:
    def __init__(self, app: ASGIApp, files: VisitorFiles) -> None:
        self.app, self.files = app, files
        self._session_owners: OrderedDict[int, str | None] = OrderedDict()
        self._arriving = 0  # bytes of uploads under way

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            await self._admit(scope, receive, send)
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, send)
        except ClientDisconnect:
            pass

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        _, is_api, route = scope["path"].partition("/gradio_api/")
        request = Request(scope, receive)
        user = user_of(request)
        for session in request.query_params.getlist("session_hash") + re.findall("^heartbeat/([^/]+)", route):
            self._check_session(session, user)
        if route.rstrip("/") == "upload":
            return await self._upload(request, user, send)
        if user.is_owner:
            return await self.app(scope, receive, send)
        if is_api and not _OPEN_ROUTES.fullmatch(route):
            raise HTTPException(404, "Not Found")
        if is_api and user.name:
            self.files.has_visitors = True
        if route.startswith("file="):
            self._check_file(route.removeprefix("file="), user)
        if request.method not in ("GET", "HEAD"):
            body = await _body_of(request)
            receive = _replaying(body, receive)
            for fields in _objects_in(body) if is_api and body else ():
                if "path" in fields:
                    self._check_file(fields["path"], user)
                if fields.get("session_hash"):
                    self._check_session(str(fields["session_hash"]), user)
        return await self.app(scope, receive, send)

    def _check_file(self, path: Any, visitor: User) -> None:
        place = Path(path if isinstance(path, str) else "")
        if not visitor.name or ".." in place.parts or not place.is_relative_to(self.files.transfers(visitor)):
            raise HTTPException(403, "Only files that you uploaded or made here can be used.")

    def _check_session(self, session: str, user: User) -> None:
        """A session carries a page's results and state, and belongs to whoever used it first."""
        if self._session_owners.setdefault(hash(session), user.name) != user.name:
            raise HTTPException(403, "That session is someone else's. Reload the page.")
        self._session_owners.move_to_end(hash(session))
        if len(self._session_owners) > _MOST_SESSIONS:
            self._session_owners.popitem(last=False)

    async def _upload(self, request: Request, user: User, send: Send) -> None:
        """Gradio receives the files, and the user is told only of names in their own folder."""
        replies: list[Message] = []

        async def hold(message: Message) -> None:
            replies.append(message)

        request.scope["headers"] = [h for h in request.scope["headers"] if h[0] != b"accept-encoding"]
        async with nullcontext() if user.is_owner else self._room_for(request, user):
            await self.app(request.scope, request.receive, hold)
        if replies[0]["status"] != 200:
            for message in replies:
                await send(message)
            return
        own = []
        for path in map(Path, json.loads(b"".join(message["body"] for message in replies[1:]))):
            own.append(new_place(self.files.transfers(user), path.name))
            own[-1].hardlink_to(path)
        await JSONResponse(list(map(str, own)))(request.scope, request.receive, send)

    @asynccontextmanager
    async def _room_for(self, request: Request, visitor: User) -> AsyncIterator[None]:
        if not visitor.name:
            raise HTTPException(403, NEEDS_COOKIE)
        if "transfer-encoding" in request.headers or "content-length" not in request.headers:
            raise HTTPException(411, "An upload has to state its length.")
        size, limit = int(request.headers["content-length"]), self.files.limits.tables.file_bytes
        if size > limit + _FORM_BYTES:
            if size <= _HEARD_OUT:  # a proxy that is cut off while it sends may never read the reason
                async for _ in request.stream():
                    pass
            raise HTTPException(413, f"That upload is {megabytes(size)}; the limit is {megabytes(limit)}.")
        self._arriving += size
        try:
            await run_in_threadpool(self.files.check_room, visitor, size, self._arriving - size)
            yield
        except UserError as error:
            raise HTTPException(507, str(error)) from None
        finally:
            self._arriving -= size


async def _body_of(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MOST_REQUEST_BYTES:
            raise HTTPException(413, f"A request may hold {megabytes(MOST_REQUEST_BYTES)} at most.")
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _objects_in(body: bytes) -> Iterator[dict]:
    """Every JSON object, however deep."""
    found: list[dict] = []

    def note(fields: dict) -> dict:
        found.append(fields)
        return fields

    try:
        json.loads(body, object_hook=note)
    except (ValueError, RecursionError):
        raise HTTPException(400, "The request is not JSON.") from None
    return iter(found)
