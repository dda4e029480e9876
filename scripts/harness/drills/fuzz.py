"""Damaged images, archives and forms, sent to a service whose memory is capped."""

import io
import json
import random
import struct
import zipfile
import zlib
from collections import Counter

import pillow_heif
import psutil
from PIL import Image

from scripts.harness.api_client import Collection, ok
from scripts.harness.data import orl_pixels
from scripts.harness.synthetic import face, populate

MEMORY_CAP = 2 << 30

_MODES = {
    "JPEG": ("L", "RGB", "CMYK"),
    "PNG": ("L", "P", "RGBA", "I;16"),
    "TIFF": ("L", "RGB", "F"),
    "BMP": ("P", "RGB"),
    "PPM": ("L", "RGB"),
    "WEBP": ("RGB", "RGBA"),
    "GIF": ("P",),
    "AVIF": ("RGB",),
    "HEIF": ("RGB",),
}
_EXTREMES = (
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\x7f\xff\xff\xff",
    b"\0\0\x27\x10",
    b"\x10\x27\0\0",
    b"\xff\xff",
    b"9999",
)
_ODD_JSON = (
    None,
    True,
    -1,
    0,
    2**63,
    1e308,
    float("nan"),
    "",
    "\0",
    "\ud800",
    "x" * 300,
    "../x",
    [],
    {},
    [[0] * 4],
)
_ODD_PATHS = (
    "../{}",
    "/{}",
    "a/../../{}",
    "C:\\{}",
    "{}/",
    "x" * 300 + "/{}",
    "\n/{}",
    " /{}",
    "a/" * 200 + "{}",
)
_CHARSETS = ("utf-8", "utf-16", "utf-7", "unicode_escape", "idna", "hex", "undefined", "nonsense")


def _sample_images():
    pillow_heif.register_heif_opener()
    original, exif = Image.fromarray(orl_pixels(1, 1)), Image.Exif()
    exif[0x0112] = 6
    extras = {
        "JPEG": {"exif": exif, "progressive": True},
        "TIFF": {"compression": "tiff_lzw"},
        "WEBP": {"exif": exif},
    }
    for format, modes in _MODES.items():
        for mode in modes:
            for options in ({}, extras[format]) if format in extras else ({},):
                buffer = io.BytesIO()
                original.convert(mode).save(buffer, format, **options)
                yield buffer.getvalue()


def _with_png_checksums(data):
    """A decoder would stop at the first wrong checksum, and never meet the damage behind it."""
    position = 8
    while position + 12 <= len(data):
        end = position + 8 + int.from_bytes(data[position : position + 4])
        if end + 4 <= len(data):
            data[end : end + 4] = struct.pack(">I", zlib.crc32(data[position + 4 : end]))
        position = end + 4
    return data


def damaged(rng, original):
    """One to four edits, most of them near either end, where formats keep their sizes and offsets."""
    data = bytearray(original)
    for _ in range(rng.randint(1, 4)):
        near = int(rng.expovariate(1 / 80))
        at = rng.choice((near, near, -1 - near, rng.randrange(len(original)))) % max(len(data), 1)
        edit = rng.random()
        if edit < 0.45:
            data[at : at + 1] = rng.randbytes(1)
        elif edit < 0.8:
            extreme = rng.choice(_EXTREMES)
            data[at : at + len(extreme)] = extreme
        elif edit < 0.93:
            data[at : at + rng.randrange(32)] = rng.randbytes(rng.randrange(32))
        else:
            del data[at:]
    return bytes(_with_png_checksums(data) if original.startswith(b"\x89PNG") else data)


def _with_odd_value(rng, value):
    """The JSON with one value, at any depth, replaced or repeated."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(_ODD_JSON)
    if isinstance(value, list) and rng.random() < 0.1:
        return [*value, rng.choice(value)]
    changed = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = _with_odd_value(rng, value[key])
    return changed


def _zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def damaged_archive(rng, members):
    """Damage to the container, or a sound container with a damaged member or a hostile path."""
    if rng.random() < 0.35:
        return damaged(rng, _zipped(members))
    members = dict(members)
    texts = [name for name in members if ".json" in name]
    name = rng.choice(texts if texts and rng.random() < 0.7 else list(members))
    edit = rng.random()
    if edit < 0.1:
        members[rng.choice(_ODD_PATHS).format(name)] = members.pop(name)
    elif edit < 0.12:
        members[name] = bytes(40 << 20)
    elif edit < 0.85 and name in texts:
        documents = members[name].splitlines() if name.endswith("l") else [members[name]]
        index = rng.randrange(len(documents))
        documents[index] = json.dumps(_with_odd_value(rng, json.loads(documents[index]))).encode()
        members[name] = b"\n".join(documents)
    else:
        members[name] = damaged(rng, members[name])
    return _zipped(members)


class Fuzz:
    def __init__(self, service, seed=0):
        self.sent = Counter()
        self.codes = Counter()
        self.failures = []
        self._service = service
        self._random = random.Random(seed)
        self._images = list(_sample_images())
        self._targets = [
            Collection.create(service.http, framing=each) for each in ("crops", "crops", "photos")
        ]
        populate(self._targets[0], range(2), range(2))
        ok(self._targets[0].post("/unsorted", files={"file": face(2, 0)}), 201)
        with zipfile.ZipFile(io.BytesIO(self._targets[0].get("/export").content)) as export:
            self._export = {name: data for name in export.namelist() if (data := export.read(name))}
        self._folders = {f"photos/p{n % 2}/{n}.png": face(n % 2, n) for n in range(3)}

    def run(self, cases):
        api = psutil.Process(self._service.api.process.pid)
        limits = api.rlimit(psutil.RLIMIT_DATA)
        api.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, limits[1]))
        kinds = {self._image: 65, self._form: 5, self._bulk: 10, self._import: 20}
        for number, kind in enumerate(self._random.choices(list(kinds), list(kinds.values()), k=cases)):
            response = kind()
            self.sent[kind.__name__.strip("_")] += 1
            self.codes[response.json()["code"] if response.is_error else "accepted"] += 1
            if response.is_server_error:
                self.failures.append((number, kind.__name__, response.text))
        api.rlimit(psutil.RLIMIT_DATA, limits)
        ok(self._service.http.get("/readyz"))
        return self

    def _image(self):
        image = damaged(self._random, self._random.choice(self._images))
        target = self._random.choice(self._targets)
        return (
            target.try_enroll("ada", image)
            if self._random.random() < 0.2
            else target.post("/identify", content=image)
        )

    def _form(self):
        rng, target = self._random, self._targets[1]
        # Both spell half a surrogate pair in some character set.
        text = rng.choice(("ada", "\\ud800", "+2AA-"))
        request = target.http.build_request(
            "POST",
            target.path + "/faces",
            data={rng.choice(("subject", "subject_id")): rng.choice(("ada", text))},
            files=[("file", (text, b"text")), ("file", ("face", face(0, 0)))],
            headers={"Content-Type": "multipart/form-data; boundary=fuzz"},
        )
        body = request.read() if rng.random() < 0.4 else damaged(rng, request.read())
        kind = f"{request.headers['content-type']}; charset={rng.choice(_CHARSETS)}"
        return target.post("/faces", content=body, headers={"Content-Type": kind})

    def _bulk(self):
        return self._targets[1].post("/faces/bulk", content=damaged_archive(self._random, self._folders))

    def _import(self):
        target = Collection(self._service.http, f"import-{self._random.getrandbits(64):x}")
        response = target.post("/import", content=damaged_archive(self._random, self._export))
        if response.is_success:
            # What was let in must also come out again, and answer.
            uses = [
                target.get("/subjects"),
                target.get("/faces"),
                target.post("/identify", content=face(0, 9)),
            ]
            response = next((use for use in uses if use.is_server_error), response)
            target.delete()
        return response
