import pytest

from scripts.harness.api_client import Collection
from scripts.harness.browser import BROWSERS, launched
from scripts.harness.networks import network_files
from scripts.harness.servers import Server
from tests.console.tab import Tab
from tests.needs import require


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """A service with the networks. The console uses only the API, so one kind of database is enough."""
    quick = {"train_quiet_seconds": 0.5, "train_time_share": 1}
    with Server(tmp_path_factory.mktemp("site"), models_dir=network_files(), **quick) as server:
        yield server


# Playwright runs an event loop in this thread, so it must not outlive the console's tests.
@pytest.fixture(scope="package", params=BROWSERS)
def browser(request):
    require(BROWSERS[request.param], f"{request.param} is not on PATH")
    with launched(request.param) as running:
        yield running


@pytest.fixture
def console(browser, site):
    with browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce") as context:
        tab = Tab(context.new_page(), site.url)
        yield tab
    assert tab.unexpected() == []


def _new_collection(site, console, **settings):
    created = Collection.create(site.http, **settings)
    yield created
    # An open page would go on polling the deleted collection.
    console.page.close()
    created.delete()


@pytest.fixture
def collection(site, console):
    """Face crops and the patches alone, which are the quickest."""
    yield from _new_collection(site, console, framing="crops", engine="volterra")


@pytest.fixture
def photos(site, console):
    yield from _new_collection(site, console, framing="photos", engine="hybrid")


@pytest.fixture
def own_server(console, tmp_path):
    """A service that a test may stop. It has neither the networks nor a trainer."""
    with Server(tmp_path, "--no-trainer") as server:
        console.url = server.url
        console.allow("ERR_", 503)
        # Firefox's words for a socket that broke, or did not open.
        console.expected.append(
            "(The connection to|Firefox can.t establish a connection to the server at) ws://"
        )
        yield server
        console.page.close()
