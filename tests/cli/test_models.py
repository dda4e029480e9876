import socket
import stat
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from scripts.harness.networks import network_files
from scripts.harness.servers import Process
from volterrafaces.networks.files import FILES, SFACE, YUNET, missing_files


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """The URL of a server with the hub's layout, a good copy under /good, and bad ones beside it."""
    root = tmp_path_factory.mktemp("mirror")
    good = {file: (network_files() / file.name).read_bytes() for file in FILES}
    copies = {
        "good": good,
        "other": {YUNET: good[YUNET][::-1]},
        "cut": {YUNET: good[YUNET][:5000]},
        "page": {YUNET: b"<p>Please sign in</p>"},
    } | {f"{file.repository}/resolve/main": {file: good[file]} for file in FILES}
    for folder, files in copies.items():
        (root / folder).mkdir(parents=True)
        for file, data in files.items():
            (root / folder / file.name).write_bytes(data)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data" / "models"


@pytest.fixture
def pull(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_ENDPOINT", mirror)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    return partial(Process(tmp_path).run, "models", "pull")


def test_pull_fetches_only_what_is_missing_or_damaged(pull, folder, mirror):
    first = pull()
    assert (first.returncode, first.stderr) == (0, "")
    assert (missing_files(folder), len(list(folder.iterdir()))) == ([], 2)
    assert stat.S_IMODE(folder.parent.stat().st_mode) == 0o700

    (folder / YUNET.name).write_bytes(b"damaged")
    assert f"{SFACE.name} is already there" in pull("--from", f"{mirror}/good/").stdout
    assert missing_files(folder) == []
    assert pull("--from", f"{mirror}/absent").returncode == 0


@pytest.mark.parametrize(
    ("copy", "cause"), [("other", "SHA-256"), ("cut", "SHA-256"), ("page", "SHA-256"), ("absent", "404")]
)
def test_a_bad_download_is_one_line_and_leaves_nothing(pull, folder, mirror, copy, cause):
    result = pull("--from", f"{mirror}/{copy}")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, list(folder.iterdir())) == (1, [])
    assert cause in line


def test_a_silent_hub_is_given_up(pull, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        (line,) = pull().stderr.splitlines()
    assert "Cannot fetch" in line


def test_offline_skips_the_hub_but_not_a_mirror(pull, folder, mirror, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE" in pull().stderr
    assert not folder.exists()
    assert pull("--from", f"{mirror}/good").returncode == 0


def test_a_mirror_must_be_a_web_address(pull, tmp_path):
    assert "must start with http" in pull("--from", tmp_path).stderr
