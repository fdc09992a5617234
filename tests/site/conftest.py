import gzip
from functools import lru_cache

import pytest

from tests.demo.conftest import browser  # noqa: F401
from tests.site.browsing import file_server
from tests.site.libraries import copy_libraries


@pytest.fixture(scope="package", autouse=True)
def libraries(data_folder):
    """Every export packs the same runtime, which takes most of its time."""
    copy_libraries(data_folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gzip, "compress", lru_cache(32)(gzip.compress))
        yield


@pytest.fixture(scope="session")
def www(tmp_path_factory):
    return tmp_path_factory.mktemp("www")


@pytest.fixture(scope="session")
def server(www):
    with file_server(www) as address:
        yield address


@pytest.fixture
def open_site(browser, www, server):  # noqa: F811
    """Opens a folder in `www`. Afterwards, nothing may have been asked of any address outside that folder."""
    contexts, strays = [], []

    def open_site(folder, link="", **options):
        address = f"{server}{folder.relative_to(www).as_posix()}/"
        contexts.append(context := browser.new_context(**options))
        context.on(
            "request",
            lambda request: request.url.startswith((address, "blob:")) or strays.append(request.url),
        )
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("dialog", lambda dialog: (strays.append(dialog.message), dialog.dismiss()))
        page.goto(address + link)
        return page

    yield open_site
    for context in contexts:
        context.close()
    assert not strays
