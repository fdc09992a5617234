"""Fetching a site's libraries: from a stand-in for npm, and from a CDN on loopback."""

import hashlib
import os
import shutil

import pytest

from tests.made_up import write_tar
from tests.site.browsing import file_server
from trainers.errors import UserError
from trainers.exporting.site import libraries
from trainers.exporting.site.libraries import File, Package, library_files

CODE = b"export const answer = 42;"
PACKAGE = Package("@some/thing", "1.2.3", (File("a.js", "dist/a.mjs", 1, hashlib.sha256(CODE).hexdigest()),))


@pytest.fixture
def cdn(tmp_path, home, monkeypatch):
    """The file at the second of two addresses. There is no npm."""
    (folder := tmp_path / "cdn" / "second" / "@some" / "thing@1.2.3" / "dist").mkdir(parents=True)
    (folder / "a.mjs").write_bytes(CODE)
    with file_server(tmp_path / "cdn") as address:
        monkeypatch.setattr(libraries, "CDNS", (f"{address}first", f"{address}second"))
        monkeypatch.setattr(libraries, "PACKAGES", (PACKAGE,))
        monkeypatch.setenv("PATH", str(tmp_path))
        yield folder / "a.mjs"


def install_npm(folder, content):
    write_tar(folder / "packed.tgz", {"package/dist/a.mjs": content})
    script = f"{shutil.which('cp', path=os.defpath)} {folder / 'packed.tgz'} ." if content else "exit 1"
    (folder / "npm").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "npm").chmod(0o755)


def test_a_file_is_fetched_once_and_checked_each_time(cdn, home):
    assert library_files() == {"a.js": CODE}
    cdn.unlink()
    assert library_files() == {"a.js": CODE}
    (home / "downloads" / "1.2.3-a.js").write_bytes(CODE[:-1])
    with pytest.raises(UserError, match="does not match its checksum"):
        library_files()


def test_other_bytes_are_refused(cdn, tmp_path):
    install_npm(tmp_path, "something else")
    cdn.write_text("something else")
    with pytest.raises(UserError, match=r"the checksum is wrong.*save it as"):
        library_files()


def test_npm_is_enough(cdn, tmp_path):
    install_npm(tmp_path, CODE.decode())
    cdn.unlink()
    assert library_files() == {"a.js": CODE}


def test_a_failing_npm_leaves_it_to_the_cdns(cdn, tmp_path):
    install_npm(tmp_path, "")
    assert library_files() == {"a.js": CODE}
