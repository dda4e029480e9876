"""A real RTSP server on loopback, MediaMTX, that plays one file over and over behind a password."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

from scripts.harness.servers import wait_for

PASSWORD = "hunter2@the#door"


def rtsp_program():
    return shutil.which("mediamtx")


def rtsp_address(port, password=PASSWORD):
    return f"rtsp://viewer:{quote(password, safe='')}@127.0.0.1:{port}/door"


@contextmanager
def rtsp_server(video, port):
    """`video` is an MP4 file of VP9 or H.264."""
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "logLevel": "error",
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [{"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]}],
        "paths": {"door": {"alwaysAvailable": True, "alwaysAvailableFile": str(video)}},
    }
    (config := video.with_name("mediamtx.yml")).write_text(json.dumps(settings))
    with subprocess.Popen([rtsp_program(), config], cwd=video.parent) as process:

        def listens():
            assert process.poll() is None
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", port))

        try:
            wait_for(listens, 30)
            yield rtsp_address(port)
        finally:
            process.terminate()
