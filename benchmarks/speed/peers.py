"""The peers, in an environment of their own, as their OpenCV and dlib builds clash with the product's.

This file runs there as a script. It reads pickled (function, arguments) pairs, and writes each result.
"""

import io
import pickle
import sys
import time

import cv2
import dlib
import face_recognition
import numpy as np
from face_recognition import api as models
from PIL import Image

HOG_WINDOW = 80


def timed(function, inputs):
    """Each input's result and seconds."""
    function(inputs[0])
    results, seconds = [], []
    for each in inputs:
        start = time.perf_counter()
        results.append(function(each))
        seconds.append(time.perf_counter() - start)
    return results, seconds


def opencv(method, images, labels, probes):
    recogniser = getattr(cv2.face, f"{method}FaceRecognizer_create")()
    start = time.perf_counter()
    recogniser.train(list(images), np.array(labels, np.int32))
    fit = time.perf_counter() - start
    return fit, *timed(lambda probe: recogniser.predict(probe)[0], probes)


def nearest(gallery, labels, embedding):
    return labels[np.square(gallery - embedding).sum(axis=1).argmin()]


def resnet(images, labels, probes):
    """Crops are enlarged and padded to the network's input. Only the embedding is timed."""

    def chip(crop):
        padded = np.pad(cv2.resize(crop, (100, 100), interpolation=cv2.INTER_CUBIC), 25, mode="edge")
        return np.repeat(padded[..., None], 3, axis=2)

    embed = models.face_encoder.compute_face_descriptor
    gallery, fit = timed(embed, [chip(image) for image in images])
    embeddings, seconds = timed(embed, [chip(probe) for probe in probes])
    gallery = np.array(gallery)
    return sum(fit), [nearest(gallery, labels, np.array(each)) for each in embeddings], seconds


def tuned_dlib(data):
    """Reduced JPEG decoding, HOG in grey down to a sixth of the shorter side, 5 landmarks and the ResNet."""
    image = Image.open(io.BytesIO(data))
    scale, width = 6 * HOG_WINDOW / min(image.size), image.width
    size = round(image.width * scale), round(image.height * scale)
    image.draft("RGB", size)
    pixels = np.asarray(image.convert("RGB"))
    if pixels.shape[1::-1] != size:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    faces = []
    for box in models.face_detector(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0):
        embedding = models.face_encoder.compute_face_descriptor(
            pixels, models.pose_predictor_5_point(pixels, box)
        )
        centre = box.center().x / scale / width, box.center().y / size[1]
        faces.append((centre, np.array(embedding)))
    return faces


def as_installed(data):
    pixels = face_recognition.load_image_file(io.BytesIO(data))
    boxes = face_recognition.face_locations(pixels)
    height, width = pixels.shape[:2]
    centres = [
        ((left + right) / 2 / width, (top + bottom) / 2 / height) for top, right, bottom, left in boxes
    ]
    return list(zip(centres, face_recognition.face_encodings(pixels, boxes), strict=True))


class Photos:
    def __init__(self):
        self.galleries = {}

    def enroll(self, pipeline, images, labels):
        found = [
            (self.central(FUNCTIONS[pipeline](image)), label)
            for image, label in zip(images, labels, strict=True)
        ]
        embeddings, labels = zip(*[pair for pair in found if pair[0] is not None], strict=True)
        self.galleries[pipeline] = np.array(embeddings), labels

    def identify(self, pipeline, probes):
        """For each probe, the central face's name and the number of faces."""

        def names(data):
            faces = [
                (centre, nearest(*self.galleries[pipeline], each))
                for centre, each in FUNCTIONS[pipeline](data)
            ]
            return self.central(faces), len(faces)

        return timed(names, probes)

    @staticmethod
    def central(faces):
        return min(faces, key=lambda face: np.hypot(face[0][0] - 0.5, face[0][1] - 0.5))[1] if faces else None


photos = Photos()
FUNCTIONS = {
    each.__name__: each for each in (opencv, resnet, tuned_dlib, as_installed, photos.enroll, photos.identify)
}

if __name__ == "__main__":
    assert dlib.DLIB_USE_BLAS, "the peer must be a dlib with BLAS"
    cv2.setNumThreads(1)
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(FUNCTIONS[name](*arguments), sys.stdout.buffer)
        sys.stdout.buffer.flush()
