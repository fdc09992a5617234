"""Fetches a site's libraries for the tests, which then need no network. tests/run.py runs this."""

import os
import shutil

from platformdirs import user_cache_path

from trainers.exporting.site.libraries import PACKAGES, library_files

HOME = user_cache_path("textlab") / "tests"


def copy_libraries(folder):
    for name in (package.source(file).filename for package in PACKAGES for file in package.files):
        path = HOME / "downloads" / name
        assert path.exists(), "Run `python -m tests.site.libraries` once, as tests/run.py does."
        shutil.copy(path, folder)


if __name__ == "__main__":
    os.environ.pop("TEXTLAB_DATA", None)
    os.environ["TEXTLAB_HOME"] = str(HOME)
    library_files()
