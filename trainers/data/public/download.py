"""Fetch a source: with timeouts, retries, resume, mirrors, a checksum and an atomic finish."""

import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

import requests
from filelock import FileLock

from trainers.data.cache import digest
from trainers.data.progress import Progress, silent
from trainers.data.public.archives import members
from trainers.data.public.sources import Mirror, Source
from trainers.errors import UserError
from trainers.storage import home


@dataclass(frozen=True)
class Patience:
    timeout: float = 20.0  # seconds of silence before a connection is given up
    attempts: int = 3  # for each mirror, in a row without gaining a byte
    pause: float = 1.0  # seconds before the first retry; it doubles


class _MirrorFailed(Exception):
    """Asking this mirror again would not help."""


def search_folders() -> list[Path]:
    by_hand = os.environ.get("TEXTLAB_DATA")
    return [*([Path(by_hand).expanduser()] if by_hand else []), home() / "downloads"]


def find(source: Source) -> Path | None:
    """The local copy of `source`, packed or unpacked, if there is one."""
    for folder in search_folders():
        for name in (source.filename, *source.unpacked):
            if (path := folder / name).exists():
                return folder if name != source.filename and path.is_file() else path
    return None


def fetch(source: Source, progress: Progress = silent, patience: Patience | None = None) -> Path:
    """The local copy of `source`, downloaded first if there is none."""
    if found := find(source):
        return found
    folder = search_folders()[-1]
    folder.mkdir(parents=True, exist_ok=True)
    reasons = []
    with FileLock(folder / f".{source.filename}.lock"):
        if found := find(source):  # another process was fetching it
            return found
        for mirror in source.mirrors:
            # Mirrors differ in their bytes, so each resumes only what it began.
            partial = folder / f"{source.filename}.{digest([mirror.url])[:8]}.part"
            try:
                _download(source, mirror, partial, progress, patience or Patience())
                _verify(source, mirror, partial)
            except _MirrorFailed as failure:
                reasons.append(str(failure))
                continue
            target = partial.replace(folder / source.filename)
            for abandoned in folder.glob(f"{source.filename}.*.part"):
                abandoned.unlink()
            return target
    raise UserError(
        f"Could not download {source.filename} ({'; '.join(dict.fromkeys(reasons))}). "
        f"Get it from {source.mirrors[0].address} and save it as {folder / source.filename}"
    )


def _download(source: Source, mirror: Mirror, partial: Path, progress: Progress, patience: Patience) -> None:
    failures, furthest = 0, _size(partial)
    while True:
        try:
            return _append_rest(source, mirror, partial, progress, patience.timeout)
        except requests.RequestException as error:
            failures = 0 if _size(partial) > furthest else failures + 1
            furthest = max(furthest, _size(partial))
            if failures >= patience.attempts:
                reason = "the connection kept breaking" if furthest else "no connection"
                if error.response is not None:
                    reason = f"the server answered {error.response.status_code}"
                raise _MirrorFailed(reason) from error
            progress(f"Retrying the download of {source.title}", 0, 0)
            time.sleep(patience.pause * 2 ** max(failures - 1, 0))


def _append_rest(source: Source, mirror: Mirror, partial: Path, progress: Progress, timeout: float) -> None:
    activity = f"Downloading {source.title} ({source.megabytes:g} MB)"
    done = _size(partial)
    progress(activity, 0, 0)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(mirror.address, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == 416:  # nothing past what we hold
            return
        if 400 <= response.status_code < 500 and response.status_code not in (408, 429):
            raise _MirrorFailed(f"the server answered {response.status_code}")
        response.raise_for_status()
        if response.status_code != 206:  # the server starts over
            done = 0
        expected = source.megabytes * 1e6
        total = done + int(response.headers.get("Content-Length", max(expected - done, 0)))
        with partial.open("ab" if done else "wb") as file:
            for block in response.iter_content(1 << 16):
                done += file.write(block)
                if done > 2 * expected:
                    break  # not our file; the check that follows says so
                progress(activity, done, total)


def _verify(source: Source, mirror: Mirror, partial: Path) -> None:
    try:
        if mirror.sha256 is None:
            for _ in members(partial, source):
                pass
            return
        with partial.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == mirror.sha256:
                return
        reason = "the checksum is wrong"
    except UserError:
        reason = "the contents are wrong"
    partial.unlink()
    raise _MirrorFailed(reason)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
