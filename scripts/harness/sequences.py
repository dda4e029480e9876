"""Video made from still photos: heads that move over a wall, with blur and a sensor's noise."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from scripts.harness.data import orl_pixels


def head(pixels, centre=(0.5, 0.5), reach=(0.29, 0.38)):
    """RGBA: the oval of a photo that holds the head, 200 pixels high. The defaults suit LFW."""
    rgb = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    (x, y), (across, down) = (np.multiply(each, rgb.shape[1::-1]) for each in (centre, reach))
    cut = cv2.getRectSubPix(rgb, (round(2 * across), round(2 * down)), (x, y))
    cut = cv2.resize(cut, (round(200 * across / down), 200), interpolation=cv2.INTER_CUBIC)
    rows, columns = (np.linspace(-1, 1, side) for side in cut.shape[:2])
    inside = np.clip(8 * (1 - (rows[:, None] ** 4 + columns**4) ** 0.25), 0, 1)
    return np.dstack([cut, (255 * inside).astype(np.uint8)])


def orl_head(person, shot):
    return head(orl_pixels(person, shot), reach=(0.5, 0.5))


@dataclass(frozen=True)
class Walker:
    """Shows `heads` in turn during `frames`, and moves from `start` to `end`.

    A place is x and y in shares of the frame, and the head's height in pixels.
    """

    heads: list
    frames: range
    start: tuple = (0.4, 0.5, 130)
    end: tuple = (0.6, 0.5, 170)
    # The frames that each head is held for, the strongest blur's sigma, and the sway in degrees.
    hold: int = 5
    blur: float = 0
    sway: float = 6

    def place(self, number):
        share = (number - self.frames.start) / max(len(self.frames) - 1, 1)
        return (1 - share) * np.array(self.start) + share * np.array(self.end)

    def draw(self, frame, number):
        step = number - self.frames.start
        picture = self.heads[step // self.hold % len(self.heads)]
        x, y, height = self.place(number)
        middle = np.array(picture.shape[1::-1]) / 2
        matrix = cv2.getRotationMatrix2D(middle, self.sway * np.sin(step / 4), height / len(picture))
        corner = np.maximum(np.array([x, y]) * frame.shape[1::-1] - 0.7 * height, 0).astype(int)
        region = frame[corner[1] : corner[1] + int(1.4 * height), corner[0] : corner[0] + int(1.4 * height)]
        matrix[:, 2] += np.array([x, y]) * frame.shape[1::-1] - middle - corner
        layer = cv2.warpAffine(picture, matrix, region.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        if (sigma := self.blur * np.cos(step / 3) ** 4) > 0.3:
            layer = cv2.GaussianBlur(layer, (0, 0), sigma)
        alpha = layer[..., 3].astype(np.float32) / 255
        region[:] = cv2.blendLinear(np.ascontiguousarray(layer[..., :3]), region.copy(), alpha, 1 - alpha)


def walker(person, frames, *places):
    """One of ORL's people, in their second photo."""
    return Walker([orl_head(person, 2)], frames, *places)


@cache
def _walls(width, height, noise):
    rng = np.random.default_rng(0)
    wall = cv2.resize(rng.uniform(70, 150, (3, 4, 3)), (width, height)).astype(np.uint8)
    return wall, rng.normal(0, noise, (7, height, width, 3)).astype(np.int8)


def film(walkers, count=None, size=(320, 240), noise=3):
    """RGB frames. Later walkers pass in front of earlier ones."""
    wall, grain = _walls(*size, noise)
    for number in range(count or max(walker.frames.stop for walker in walkers)):
        frame = wall.copy()
        for walker in walkers:
            if number in walker.frames:
                walker.draw(frame, number)
        yield cv2.add(frame, grain[number % len(grain)], dtype=cv2.CV_8U)


def write_video(path, frames, codec="mp4v", fps=10):
    frames = list(frames)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path
