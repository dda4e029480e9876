"""The client commands, as real processes against a real service."""

import json
import os
import pty
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
import zipfile
from contextlib import suppress
from importlib.metadata import version
from uuid import uuid4

import pytest
from PIL import Image

from scripts.harness.api_client import Collection
from scripts.harness.data import orl, orl_photo
from scripts.harness.servers import ADMIN_KEY, COMMAND, wait_for
from volterrafaces.cli.client import connect
from volterrafaces.cli.failures import DeniedError
from volterrafaces.imaging.limits import MAX_BYTES


class Shell:
    """Runs commands in an empty folder. Keywords are environment variables."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder

    def start(self, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)],
            env=self.server.environment | variables,
            cwd=self.folder,
            stdout=stdout,
            stderr=stderr,
            text=True,
            # A test run in the background would pass on that Ctrl-C is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *arguments, code=0, **variables):
        process = self.start(*arguments, **variables)
        out, errors = process.communicate(timeout=300)
        assert process.returncode == code, errors
        assert "Traceback" not in errors
        return out, errors

    def fails(self, *arguments, code=1, **variables):
        """The one line that is all the command prints."""
        out, errors = self.run(*arguments, code=code, **variables)
        assert (out, len(errors.splitlines())) == ("", 1), errors
        return errors

    def write(self, files):
        for path, data in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(data)


@pytest.fixture
def shell(sqlite_server, tmp_path):
    return Shell(sqlite_server, tmp_path)


@pytest.fixture
def fresh(sqlite_server):
    """A collection that does not exist yet."""
    return Collection(sqlite_server.http, uuid4().hex)


@pytest.fixture(scope="module")
def gallery(sqlite_server):
    return Collection.create(sqlite_server.http).enroll_orl(range(1, 9))


def face_counts(collection):
    return {subject["name"]: subject["face_count"] for subject in collection.items("/subjects")}


def test_the_client_loads_no_server_and_no_decoder():
    script = "import sys, volterrafaces; volterrafaces.Client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"volterrafaces.server", "volterrafaces.cli", "PIL", "cv2", "numba", "scipy", "openvino"}
    assert not heavy & set(loaded.split())


def test_help_loads_nothing_heavy(shell):
    script = "import sys, volterrafaces.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"httpx", "numpy", "pydantic", "rich", "sqlalchemy"} & set(loaded.split())
    assert "Exit codes" in shell.run("--help")[0]
    assert shell.run("--version")[0] == f"volterrafaces {version('volterrafaces')}\n"


def test_enroll_skips_clutter_and_can_run_again(shell, fresh):
    shell.write({f"people/all/s{p}/{shot}.PNG": orl(p, shot) for p in (1, 2) for shot in range(1, 11)})
    shell.write({"people/.DS_Store": b"x", "people/all/s1/notes.txt": b"x", "people/all/s2/Thumbs.db": b"x"})
    shell.write({"people/all/s2/film.mov": bytes(MAX_BYTES + 1), "people/all/s2/README": b"x"})
    out, errors = shell.run("enroll", "people", "-c", fresh.name)
    assert out == "Enrolled 20 faces of 2 subjects (s1, s2). Already there: 0. Refused: 0. Skipped: 5.\n"
    assert "Created the collection" in errors

    again = json.loads(shell.run("enroll", "people", "-c", fresh.name, "--json")[0])
    assert (again["enrolled"], again["duplicate"], len(again["files"])) == (0, 20, 25)
    assert face_counts(fresh) == {"s1": 10, "s2": 10}


def test_enroll_never_guesses_several_people_into_one(shell, fresh):
    shell.write({"p/ada/2019/1.png": orl(1, 1), "p/ada/2020/1.png": orl(1, 2)})
    assert "one folder or ZIP" in shell.fails("enroll", "p/ada/2019", "p/ada/2020", "-c", fresh.name)
    assert "--person-level 1" in shell.fails("enroll", "p", "-c", fresh.name)
    shell.run("enroll", "p", "--person-level", 1, "-c", fresh.name)
    assert face_counts(fresh) == {"ada": 2}


def test_enroll_takes_photos_and_crops_and_names_what_it_refuses(shell, fresh):
    shell.write(
        {"p/ada/0.png": orl(1, 1), "p/ada/1.png": orl_photo((1, 2)), "p/ada/2.png": orl_photo((1, 3))}
    )
    shell.write({"p/bob/cut.png": orl(2, 2)[:200], "p/bob/two.png": orl_photo((2, 1), (3, 1))})
    shell.write({os.fsdecode(b"p/\xff/1.png"): orl_photo((4, 1))})
    _, errors = shell.run("enroll", "p", "-c", fresh.name, code=3)
    assert fresh.state()["framing"] == "photos"
    for expected in (
        "p/bob/cut.png: The image is truncated",
        "two.png: The photo shows 2",
        "--pick",
        r"\xff",
    ):
        assert expected in errors

    shell.run("enroll", "p/bob/two.png", "--subject", "Bob B", "--pick", "largest", "-c", fresh.name)
    assert face_counts(fresh)["Bob B"] == 1
    assert "--subject" in shell.fails("enroll", "p/bob", "-c", fresh.name)


@pytest.mark.parametrize("source", ["hr", "hr.zip"])
def test_enroll_takes_names_from_files_or_a_level_when_told(shell, fresh, source):
    shell.write({"hr/Staff/Ada Lovelace.png": orl(1, 1), "hr/Staff/Bob Ray.png": orl(2, 1)})
    shutil.make_archive(shell.folder / "hr", "zip", shell.folder / "hr")
    Collection.create(fresh.http, name=fresh.name)
    assert "--names-from-files" in shell.fails("enroll", source, "-c", fresh.name)
    shell.run("enroll", source, "--names-from-files", "-c", fresh.name)
    assert face_counts(fresh) == {"Ada Lovelace": 1, "Bob Ray": 1}

    other = Collection.create(fresh.http)
    shell.run("enroll", source, "--person-level", 1, "-c", other.name)
    assert face_counts(other) == {"Staff": 2}


def test_enroll_sends_a_zip_again_after_a_503(shell, fresh, sqlite_server):
    with zipfile.ZipFile(shell.folder / "people.zip", "w") as archive:
        archive.writestr("ada/1.png", orl(1, 1))
        archive.writestr("ada/notes.txt", bytes(9 << 20))
    pid = sqlite_server.process.pid
    Collection.create(sqlite_server.http, name=fresh.name)
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (8 << 20, before[1]))
    try:
        process = shell.start("enroll", "people.zip", "-c", fresh.name)
        assert "Trying again" in process.stderr.readline()
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
    assert "Enrolled 1 face of 1 subject" in process.communicate()[0]
    assert process.returncode == 0


def test_ctrl_c_is_one_line(shell, fresh):
    shell.write({f"people/s{p}/{shot}.png": orl(p, shot) for p in range(1, 41) for shot in range(1, 11)})
    process = shell.start("enroll", "people", "-c", fresh.name, "--jobs", 1)
    wait_for(lambda: fresh.get().json().get("face_count"))
    process.send_signal(signal.SIGINT)
    created, interrupted = process.communicate()[1].splitlines()
    assert process.returncode == 130
    assert created.startswith("Created") and interrupted.startswith("Interrupted.")


def test_train_shows_progress_and_the_report(shell, gallery):
    screen, terminal = pty.openpty()
    process = shell.start("train", "-c", gallery.name, stderr=terminal, TERM="xterm")
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    out = process.communicate()[0]
    report = gallery.items("/models")[0]["report"]
    assert process.returncode == 0
    assert b"%" in shown
    assert "32 faces of 8 subjects" in out
    assert f"{report['named']['value']:.1%}" in out
    assert all(line in out for line in [report["verdict"], *report["notes"], report["advice"] or ""])


def test_check_lists_the_findings_and_dismisses_one(shell, sqlite_server):
    collection = Collection.create(sqlite_server.http).enroll_orl([1, 2], [1])
    collection.train()
    first, second = json.loads(shell.run("check", "-c", collection.name, "--json")[0])
    assert "Left: 1." in shell.run("check", "-c", collection.name, "--dismiss", first["id"])[0]
    _, row = shell.run("check", "-c", collection.name)[0].splitlines()
    assert row.split()[:2] == [second["id"], second["subject"]]


def test_identify_gives_a_table_or_json(shell, gallery):
    shell.write({"in/a.png": orl(1, 1), "in/deep/b.png": orl(2, 1), "in/notes.txt": b"x", "bad.jpg": b"x"})
    shell.write({"in/README": b"x"})
    heading, *rows = (
        line.split() for line in shell.run("identify", "in", "-c", gallery.name)[0].splitlines()
    )
    assert heading[0] == "File"
    assert [(row[0], row[2], row[4]) for row in rows] == [
        ("in/a.png", "match", "s1"),
        ("in/deep/b.png", "match", "s2"),
    ]
    bad, good = json.loads(
        shell.run("identify", "bad.jpg", "in/a.png", "-c", gallery.name, "--json", code=3)[0]
    )
    assert bad["error"]["code"] == "not_an_image"
    assert good == {"file": "in/a.png"} | gallery.identify(orl(1, 1))


def test_names_stay_text_in_the_terminal_and_out_of_file_names(shell, sqlite_server):
    name = "../[red]x[/red]\u202e"
    collection = Collection.create(sqlite_server.http).enroll_orl([2, 3, 4])
    collection.enroll(name, orl(1, 1), orl(1, 2))
    shell.write({"in/a/x.png": orl(1, 1), "in/b/x.png": orl(1, 2), "in/\x1b[2J\n.png": orl(2, 1)})
    out, _ = shell.run("identify", "in", "-c", collection.name, "--annotate", "out")
    assert r"../[red]x[/red]\u202e" in out
    assert r"\x1b[2J\n.png" in out
    assert "\x1b" not in out
    assert sorted(path.name for path in shell.folder.iterdir()) == ["in", "out"]
    assert [Image.open(path).format for path in (shell.folder / "out").iterdir()] == ["JPEG"] * 3


def test_export_and_import_move_a_collection(shell, gallery, fresh):
    shell.run("export", "-c", gallery.name)
    archive = shell.folder / f"{gallery.name}.zip"
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    assert "--force" in shell.fails("export", "-c", gallery.name)
    assert "Imported 32 faces" in shell.run("import", archive, "-c", fresh.name)[0]
    assert fresh.items("/faces") == gallery.items("/faces")

    assert "no collection" in shell.fails("export", archive, "--force", "-c", "absent")
    assert list(shell.folder.iterdir()) == [archive]
    assert zipfile.is_zipfile(archive)
    assert "Cannot write" in shell.fails("export", "no/such/folder.zip", "-c", gallery.name)
    shell.run("import", code=2)


def test_keys_are_made_listed_and_revoked(shell, gallery):
    shell.write({"a.png": orl(1, 1)})
    key = shell.run("keys", "create", "-c", gallery.name, "--label", "[b]door[/b]")[0].strip()
    shell.run("identify", "a.png", "-c", gallery.name, VOLTERRA_API_KEY=key)
    assert "'write'" in shell.fails("train", "-c", gallery.name, code=5, VOLTERRA_API_KEY=key)

    (row,) = (line for line in shell.run("keys", "list")[0].splitlines() if "[b]door[/b]" in line)
    shell.run("keys", "revoke", row.split()[0])
    line = shell.fails("identify", "a.png", code=5, VOLTERRA_API_KEY=key)
    assert "revoked" in line and "VOLTERRA_API_KEY" in line and key not in line


def test_the_key_file_signs_in_on_this_machine_only(shell, monkeypatch):
    shell.write({"admin.key": f"{ADMIN_KEY}\n".encode()})
    local = {"VOLTERRA_ADMIN_KEY": "", "VOLTERRA_API_KEY": "", "VOLTERRA_DATA_DIR": str(shell.folder)}
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        proxy = {"http_proxy": f"http://127.0.0.1:{dead.getsockname()[1]}", "no_proxy": "", "NO_PROXY": ""}
        assert shell.run("console", **local, **proxy)[0] == f"{shell.server.url}/#key={ADMIN_KEY}\n"

    for variable, value in local.items():
        monkeypatch.setenv(variable, value)
    # `connect` only chooses the key, so nothing is sent to these.
    for url in ("https://faces.example", "http://127.0.0.1.example", "http://localhost.example"):
        with pytest.raises(DeniedError), connect(url):
            pass


def test_a_service_that_is_down_is_one_line(shell):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{dead.getsockname()[1]}"
        assert f"Cannot reach the service at {url}" in shell.fails("train", "--url", url, code=4)
    assert "Check the URL" in shell.fails("train", "--url", f"{shell.server.url}/elsewhere", code=4)
    assert "URL must look like" in shell.fails("train", VOLTERRA_URL="no url")


def test_a_closed_pipe_ends_the_command_quietly(shell, gallery):
    reader, writer = os.pipe()
    os.close(reader)
    process = shell.start("export", "-", "-c", gallery.name, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 141)
