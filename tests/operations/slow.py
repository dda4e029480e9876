"""Requests that stay in flight for as long as a test wants."""

import socket
from http.client import HTTPConnection

from scripts.harness.synthetic import face


class SlowUpload(HTTPConnection):
    """A POST that the service has admitted, and whose body is still to come."""

    def __init__(self, client, path, **body):
        super().__init__("127.0.0.1", client.base_url.port, timeout=60)
        request = client.build_request("POST", path, **body)
        self.body = request.read()
        self.request("POST", path, headers=dict(request.headers) | {"Expect": "100-continue"})
        self.is_admitted = self.sock.recv(100).startswith(b"HTTP/1.1 100")

    def send_part(self, count):
        self.send(self.body[:count])
        self.body = self.body[count:]

    def finish(self):
        self.send(self.body)
        return self.getresponse()


def slow_enrollment(collection, person):
    form = {"data": {"subject": f"p{person}"}, "files": {"file": face(person, 0)}}
    return SlowUpload(collection.http, f"{collection.path}/faces", **form)


class SlowDownload(HTTPConnection):
    """A GET over a narrow link, of which only the headers have been read."""

    def __init__(self, client, path):
        super().__init__("127.0.0.1", client.base_url.port)
        self.sock = socket.socket()
        self.sock.settimeout(60)
        self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self.sock.connect((self.host, self.port))
        self.request("GET", path, headers=client.headers)
        self.reply = self.getresponse()

    def close(self):
        self.reply.close()
        super().close()
