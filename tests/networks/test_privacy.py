"""Every Python process here notes, and refuses, any address but this machine's own."""

import os
import subprocess
import sys

import psutil

from scripts.harness.api_client import Collection
from scripts.harness.data import orl_photo
from scripts.harness.networks import network_files
from scripts.harness.service import Service

WATCHER = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    with open(os.path.join(os.path.dirname(__file__), "hosts"), "a") as hosts:
        print(host, file=hosts)
    if host != "127.0.0.1":
        raise OSError("refused by the test")

sys.addaudithook(watch)
"""

LIBRARY = """
import socket, sys, volterrafaces as vf

recognizer = vf.Recognizer("hybrid", models_dir=sys.argv[1])
recognizer.enroll("Ada", sys.argv[2])
assert recognizer.identify(sys.argv[2])[0].subject == "Ada"
socket.gethostbyname("127.0.0.1")  # Shows that the watcher is awake.
"""


def test_the_service_its_worker_and_the_library_open_no_outside_connection(tmp_path, monkeypatch):
    files = network_files()
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    (tmp_path / "ada.png").write_bytes(orl_photo((1, 1)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    # The runtime's reporter would keep quiet in CI, or if this user had once opted out.
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))

    subprocess.run([sys.executable, "-c", LIBRARY, files, tmp_path / "ada.png"], check=True)
    with Service(tmp_path, models_dir=files) as service:
        collection = Collection.create(service.http, engine="hybrid", framing="photos")
        for person in (1, 3, 5):
            collection.enroll(f"s{person}", *(orl_photo((person, shot)) for shot in (1, 2)))
        collection.train()
        assert collection.first(orl_photo((3, 4))) == "s3"
        # The watcher cannot see native code, so the open sockets are counted too.
        for each in (service.api, service.worker):
            sockets = psutil.Process(each.process.pid).net_connections()
            assert {socket.raddr.ip for socket in sockets if socket.raddr} <= {"127.0.0.1"}
    assert set((tmp_path / "hosts").read_text().split()) == {"127.0.0.1"}
