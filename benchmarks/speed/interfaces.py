"""Everything else that a user waits for, on a small and a large gallery, on both databases."""

import io
import zipfile
from itertools import product

from benchmarks.speed.measuring import duration, once, typical
from benchmarks.speed.synthetic import FACES_EACH, Crowd
from scripts.harness.api_client import Collection, ok
from scripts.harness.browser import launched, settle
from scripts.harness.servers import ADMIN_KEY
from scripts.harness.service import temporary_service
from scripts.harness.tables import markdown_table
from volterrafaces.imaging.store import encode_png

SIZES = (200, 10_000)
CLI_FILES = 200


def _files(crowd, people):
    for person in people:
        for number, pixels in enumerate(crowd.shots(person, range(FACES_EACH))):
            yield f"p{person}/{number}.png", encode_png(pixels)


def _archives(service, crowd, collection, faces):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, image in _files(crowd, range(faces // FACES_EACH)):
            archive.writestr(path, image)
    seconds = {
        "Bulk enrollment": once(lambda: ok(collection.post("/faces/bulk", content=buffer.getvalue())))[1]
    }
    export, seconds["Export"] = once(lambda: collection.get("/export").raise_for_status().content)
    copy = Collection(service.http, "copy")
    seconds["Import"] = once(lambda: ok(copy.post("/import", content=export)))[1]
    collection.train()
    ok(copy.delete(), 204)
    return seconds


def _console(server, collection):
    def show(page):
        tab.goto(f"{server.url}/#/{collection.name}/{page}")
        tab.reload()
        settle(tab)

    with launched("chromium") as browser:
        tab = browser.new_page()
        tab.goto(f"{server.url}/#key={ADMIN_KEY}")
        settle(tab)
        return {f"Console: {page}": typical(show, [page] * 3) for page in ("people", "training", "check")}


def _command_line(server, crowd, collection):
    folder = server.folder / "people"
    for path, image in _files(crowd, range(10**6, 10**6 + CLI_FILES // FACES_EACH)):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(image)
    commands = {
        "`--help`": ["--help"],
        "`identify`, one file": ["identify", folder / path, "--collection", collection.name],
        f"`identify`, {CLI_FILES} files": ["identify", folder, "--collection", collection.name],
        f"`enroll`, {CLI_FILES} files": ["enroll", folder, "--collection", collection.name],
    }
    return {
        f"CLI: {name}": once(lambda a: server.run(*a).check_returncode(), a)[1]
        for name, a in commands.items()
    }


def _measure(crowd, kind, faces):
    with temporary_service(kind) as service:
        collection = Collection.create(service.http)
        seconds = _archives(service, crowd, collection, faces)
        service.api.stop()
        seconds["Start until ready"] = once(service.api.start)[1]
        for name, path in {
            "List 100 people": "/subjects",
            "List 100 faces": "/faces",
            "Get the collection": "",
        }.items():
            seconds[name] = typical(lambda path: ok(collection.get(path)), [path] * 20)
        seconds["Enroll one crop"] = typical(
            lambda image: collection.enroll("p0", image), [crowd.probe(0, n) for n in range(20)]
        )
        return seconds | _console(service.api, collection) | _command_line(service.api, crowd, collection)


def run(peers):
    crowd, cases = Crowd(), list(product(("sqlite", "postgres"), SIZES))
    columns = [_measure(crowd, *case) for case in cases]
    header = [f"{'SQLite' if kind == 'sqlite' else 'Postgres'}, {faces:,}" for kind, faces in cases]
    return markdown_table(
        ["Faces", *header], [[name, *(duration(c[name]) for c in columns)] for name in columns[0]]
    ), []
