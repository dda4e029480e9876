"""Real `volterrafaces` processes on real databases, for the tests and the benchmarks."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
from sqlalchemy import make_url

ADMIN_KEY = "a-key-for-tests-only"
COMMAND = str(Path(sys.executable).with_name("volterrafaces"))
POSTGRES_VARIABLE = "TEST_POSTGRES_URL"
_reserved = []


def free_port():
    """A port that no other run is given meanwhile. A socket that never listens lets a server bind it too."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _reserved.append(holder)
    return holder.getsockname()[1]


def wait_for(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true within {seconds} s"
        time.sleep(0.05)
    return value


@contextmanager
def postgres_database(encoding="UTF8"):
    """The URL of a new, empty database on the server that TEST_POSTGRES_URL names."""
    server, name = os.environ[POSTGRES_VARIABLE], f"test_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    try:
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Process:
    """A `volterrafaces` command in a process group of its own. Keywords are settings; None unsets one."""

    def __init__(self, folder, *arguments, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.arguments = [str(argument) for argument in arguments]
        self.settings = {"data_dir": self.data_dir, "admin_key": ADMIN_KEY} | settings
        self.log_file = self.folder / f"{uuid4().hex}.log"
        self.command = COMMAND
        self.process = None

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("VOLTERRA_")}
        given = {name: value for name, value in self.settings.items() if value is not None}
        return inherited | {f"VOLTERRA_{name.upper()}": str(value) for name, value in given.items()}

    @property
    def database_url(self):
        return self.settings.get("database_url") or f"sqlite:///{self.data_dir / 'volterrafaces.db'}"

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def peak_bytes(self):
        """The most memory that the running process has held."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10

    def start(self):
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [self.command, *self.arguments],
                env=self.environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def stop(self):
        """SIGTERM, and the exit code."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL to the process and its children."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def run(self, *arguments):
        """Another command with the same settings, to its end."""
        command = [self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


class Server(Process):
    """`volterrafaces serve`. `http` is a client with the admin key. `--no-trainer` saves 40% of a start."""

    def __init__(self, folder, *arguments, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(folder, "serve", "--port", self.port, *arguments, **{"url": self.url} | settings)
        self.http = self.client(ADMIN_KEY)

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # There is no TLS here, and loading the certificates would cost more than most tests do.
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False)

    def start(self):
        super().start()
        wait_for(self.is_ready)
        return self

    def is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.http.get("/readyz").is_success
        except httpx.TransportError:
            return False

    def restart(self):
        self.stop()
        self.start()
