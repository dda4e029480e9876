import bz2
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from scripts.harness.servers import Process
from scripts.harness.service import network_files
from volterrafaces.engines.hybrid.files import LANDMARKS, RESNET, SHA256, is_intact


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """The URL of a server with a good copy under /good, and bad ones beside it."""
    root = tmp_path_factory.mktemp("mirror")
    good = {name: bz2.compress((network_files() / name).read_bytes(), 1) for name in SHA256}
    copies = {
        "good": good,
        "other": {LANDMARKS: bz2.compress(b"another file")},
        "cut": {LANDMARKS: good[LANDMARKS][:5000]},
        "page": {LANDMARKS: b"<p>Please sign in</p>"},
    }
    for folder, files in copies.items():
        (root / folder).mkdir()
        for name, data in files.items():
            (root / folder / f"{name}.bz2").write_bytes(data)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "not yet" / "models"


@pytest.fixture
def pull(tmp_path, folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return partial(Process(tmp_path, models_dir=folder).run, "models", "pull", "--from")


def test_pull_fetches_only_what_is_missing_or_damaged(pull, folder, mirror):
    first = pull(f"{mirror}/good/")
    assert (first.returncode, first.stderr) == (0, "")
    assert {path.name: is_intact(path) for path in folder.iterdir()} == {LANDMARKS: True, RESNET: True}

    (folder / LANDMARKS).write_bytes(b"damaged")
    assert f"{RESNET} is already there" in pull(f"{mirror}/good").stdout
    assert is_intact(folder / LANDMARKS)
    assert pull(f"{mirror}/absent").returncode == 0


@pytest.mark.parametrize(
    ("copy", "cause"),
    [("other", "SHA-256"), ("cut", "ended before"), ("page", "Invalid data"), ("absent", "404")],
)
def test_a_bad_download_is_one_line_and_leaves_nothing(pull, folder, mirror, copy, cause):
    result = pull(f"{mirror}/{copy}")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, list(folder.iterdir())) == (1, [])
    assert cause in line


def test_a_mirror_must_be_a_web_address(pull, tmp_path):
    assert "must start with http" in pull(tmp_path).stderr
