"""A collection's WebSocket, message by message."""

import json
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from scripts.harness.servers import ADMIN_KEY


@contextmanager
def open_socket(url, collection, key=ADMIN_KEY):
    """It is ready for frames, unless `key` is None."""
    address = f"ws{str(url).removeprefix('http').rstrip('/')}{collection.path}/watch"
    with connect(address, compression=None, proxy=None) as socket:
        if key:
            socket.send(json.dumps({"key": key}))
            assert json.loads(socket.recv(120))["type"] == "ready"
        yield socket


def answers_to(socket, image, **cue):
    """The messages that a frame brings. The last is about the frame itself."""
    if cue:
        socket.send(json.dumps(cue))
    socket.send(image)
    answers = [json.loads(socket.recv(120))]
    while "visit" in answers[-1]:
        answers.append(json.loads(socket.recv(120)))
    return answers


def remaining(socket):
    """The messages until the socket closes."""
    messages = []
    with suppress(ConnectionClosed):
        while True:
            messages.append(json.loads(socket.recv(120)))
    return messages
