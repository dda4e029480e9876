from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from scripts.harness.data import encode
from volterrafaces.imaging.decode import open_photo
from volterrafaces.server.decoding import DecodingGate


def blank(width, height):
    return np.broadcast_to(np.uint8(0), (height, width))


def test_an_image_waits_only_for_those_of_its_own_size():
    gate = DecodingGate(slots=1)
    frame, photo, huge = (open_photo(blank(*size)) for size in [(1920, 1080), (4000, 3000), (10_000, 10_000)])

    def enter(image):
        with gate(image):
            return True

    with ThreadPoolExecutor(8) as pool:
        with gate(huge):
            waiting = [pool.submit(enter, huge) for _ in range(4)]
            assert pool.submit(enter, photo).result(60)
            with gate(photo):
                waiting.append(pool.submit(enter, photo))
                assert pool.submit(enter, frame).result(60)
                assert not wait(waiting, timeout=0.05).done
        assert all(each.result(60) for each in waiting)


def test_a_jpeg_counts_as_what_its_decoder_holds():
    pixels = np.zeros((4000, 4400), np.uint8)
    assert open_photo(encode(pixels, "JPEG")).peak_pixels == pixels.size // 4
    assert open_photo(encode(pixels, "JPEG", progressive=True)).peak_pixels == pixels.size
