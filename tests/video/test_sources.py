import struct

import numpy as np
import pytest
from PIL import Image

from scripts.harness.sequences import film, walker, write_video
from volterrafaces import ProductError
from volterrafaces.video.sources import Source, without_secrets


def test_a_file_gives_every_frame_with_its_time(tmp_path, monkeypatch):
    write_video(tmp_path / "12:30 é.mp4", film([walker(1, range(12))]), fps=25)
    monkeypatch.chdir(tmp_path)
    assert [frame.time for frame in Source("12:30 é.mp4")] == pytest.approx(np.arange(12) / 25)


def test_a_gif_keeps_its_own_pauses_and_colours(tmp_path):
    first, *rest = (Image.new("RGB", (64, 48), colour) for colour in ("red", "lime", "blue"))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 500, 100], loop=0)
    frames = list(Source(tmp_path / "a.gif"))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.6])
    assert [frame.image[0, 0].argmax() for frame in frames] == [0, 1, 2]


def test_a_phones_video_is_set_upright(tmp_path):
    (upright,) = film([walker(1, range(1))])
    path = write_video(tmp_path / "phone.mp4", [np.rot90(upright)] * 2)
    data = bytearray(path.read_bytes())
    # The track header's matrix, which a phone held upright sets to a quarter turn.
    struct.pack_into(">6i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0, 0)
    path.write_bytes(data)
    assert np.abs(next(iter(Source(path))).image.astype(int) - upright).mean() < 6


def test_a_file_is_read_past_its_damage(tmp_path):
    path = write_video(tmp_path / "a.avi", film([walker(1, range(20))]), "MJPG")
    data = bytearray(path.read_bytes())
    start = data.index(b"\xff\xd8", len(data) // 2)
    data[start : start + 1000] = bytes(1000)
    path.write_bytes(data)
    assert len(list(Source(path))) >= 19


@pytest.mark.parametrize("name", ["notes.mp4", "missing.mp4", ".", "admin:secret@camera/live"])
def test_what_is_no_video_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.mp4").write_text("no video")
    with pytest.raises(ProductError) as refusal:
        list(Source(name))
    assert refusal.value.code == "unreadable_video"
    assert "secret" not in refusal.value.detail


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:secret@camera:554/live",
        "rtsp://admin:secret@secret@camera/live",
        "rtsp://admin:secret/secret#secret@camera/live",
        "rtsp://admin:secret",
        "rtsp:/admin:secret@camera",
        "rtsp://camera/user=admin&password=secret",
        "http://camera?pwd=secret",
        "http://camera/video?pwd=secret@secret",
    ],
)
def test_an_address_is_shown_without_its_password(address):
    assert "secret" not in without_secrets(address)
