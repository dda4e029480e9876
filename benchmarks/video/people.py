"""The people of the sequences, and galleries of one photo each."""

from dataclasses import dataclass

import numpy as np

from scripts.harness import people
from scripts.harness.networks import network_files
from scripts.harness.sequences import Walker, film, head
from volterrafaces import ProductError, Recognizer
from volterrafaces.imaging.decode import open_photo


@dataclass(frozen=True)
class Cast:
    """Each person's images. Crops are the frames themselves, and photos give heads that move."""

    name: str
    images: dict
    framing: str = "photos"

    @classmethod
    def load(cls, name):
        if name == "pie":
            return cls(name, people.scored_people(people.crops("PIE_32x32_from_jpeg.mat")), "crops")
        return cls(name, {who: images for who, images in people.photos(name).items() if images})

    def gallery(self, names, engine, rng):
        """A recognizer with one image of each, and everybody's other images."""
        recognizer = Recognizer(engine, framing=self.framing, models_dir=network_files())
        others = {who: people.shuffled(images, rng) for who, images in self.images.items()}
        for who in names:
            while who not in recognizer.subjects and len(others[who]) > 1:
                try:
                    recognizer.enroll(who, others[who].pop(), pick="central")
                except ProductError:
                    continue
        return recognizer, others

    def heads(self, images):
        pixels = [open_photo(image).pixels() for image in images]
        return [
            head(each, (0.55, 0.55), (0.25, 0.44)) if self.name == "yale" else head(each) for each in pixels
        ]

    def visit(self, images, count, rng, hold=5):
        """`count` frames of one person, whose image changes every `hold` frames."""
        images = images[: -(-count // hold)]
        if self.framing == "crops":
            shots = [open_photo(image).pixels() for image in images]
            noisy = (shots[n // hold % len(shots)] + rng.normal(0, 2, shots[0].shape) for n in range(count))
            return [np.clip(frame, 0, 255).astype(np.uint8) for frame in noisy]
        start, end = ((rng.uniform(0.3, 0.7), rng.uniform(0.45, 0.55), size) for size in (90, 170))
        return film([Walker(self.heads(images), range(count), start, end, hold, blur=rng.uniform(0, 2.5))])
