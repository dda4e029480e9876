"""The default search beside a full HOG scan, for docs/photos.md: `python -m benchmarks.detection`."""

import numpy as np

from scripts.harness.people import images_of, photos
from scripts.harness.tables import DOCS, markdown_table, replace_section
from volterrafaces.detection.builtin import hog
from volterrafaces.detection.builtin.search import USUAL_SHARE, detect
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.resample import to_grey

COLUMNS = [
    "Faces that HOG finds",
    "Of those, missed",
    "Further detections",
    "Photos with none, ours",
    "HOG's",
]


def counts(data):
    photo = open_photo(data)
    ours, extent = detect(photo)[0], complex(photo.width, photo.height)
    theirs = hog.scan(
        to_grey(photo.pixels()), extent / 2, extent, USUAL_SHARE * min(photo.width, photo.height)
    )
    missed = sum(not any(map(face.covers, ours)) for face in theirs)
    further = sum(not any(map(face.covers, theirs)) for face in ours)
    return len(theirs), missed, further, not ours, not theirs


def main():
    rows = []
    for title, name in {"LFW": "lfw", "Yale": "yale"}.items():
        people = photos(name)
        found = [counts(image) for image in images_of(people, people)]
        rows.append([f"{title}, {len(found):,}", *(f"{total:,}" for total in np.sum(found, axis=0))])
    print(table := markdown_table(["Photos", *COLUMNS], rows))
    replace_section(DOCS / "photos.md", "detection", table)


if __name__ == "__main__":
    main()
