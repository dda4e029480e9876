"""The peer of every benchmark: OpenCV's own YuNet and SFace, on one thread, with float weights."""

from tempfile import TemporaryDirectory

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from scripts.harness.networks import network_files
from volterrafaces.networks.files import SFACE, YUNET

TURNS = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180)


class Peer:
    """Images are BGR arrays, and a face is OpenCV's row: box, five landmarks, score. Use one a thread.

    A larger image is shrunk to `side` for the search, which then finds faces of 1/30 of the longer side.
    """

    def __init__(self, score=0.7, side=640):
        cv2.setNumThreads(1)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self.side = side
        with TemporaryDirectory() as folder:
            self._detector = cv2.FaceDetectorYN.create(_with_floats(YUNET, folder), "", (side, side), score)
            self._recognizer = cv2.FaceRecognizerSF.create(_with_floats(SFACE, folder), "")

    @staticmethod
    def decode(data):
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)

    def detect(self, image):
        """(n, 15), in pixels of the image."""
        scale = min(self.side / max(image.shape[:2]), 1)
        small = cv2.resize(image, None, fx=scale, fy=scale) if scale < 1 else image
        self._detector.setInputSize(small.shape[1::-1])
        faces = self._detector.detect(small)[1]
        if faces is None:
            return np.empty((0, 15), np.float32)
        faces[:, :14] /= scale
        return faces

    def detect_turning(self, image):
        """The image, turned until it shows a face, and its faces."""
        for turn in (None, *TURNS):
            view = image if turn is None else cv2.rotate(image, turn)
            if len(faces := self.detect(view)):
                break
        return view, faces

    def embed_chip(self, chip):
        """A unit vector from an aligned (112, 112, 3) chip."""
        vector = self._recognizer.feature(chip)[0]
        return vector / np.linalg.norm(vector)

    def embed(self, image, face):
        return self.embed_chip(self._recognizer.alignCrop(image, face))

    def central_face(self, image):
        """The face nearest the middle, or None if there is no face."""
        faces = self.detect(image)
        off_centre = np.linalg.norm(2 * faces[:, :2] + faces[:, 2:4] - image.shape[1::-1], axis=1)
        return faces[off_centre.argmin()] if len(faces) else None

    def embed_central(self, data):
        """The vector of an image file's central face, or None."""
        face = self.central_face(image := self.decode(data))
        return None if face is None else self.embed(image, face)


def _with_floats(file, folder):
    """The path of a copy with its weights dequantised, which is the form that OpenCV runs fastest."""
    model = onnx.load(network_files() / file.name)
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        given = [values.get(name) for name in node.input]
        if node.op_type == "DequantizeLinear":
            values[node.output[0]] = _dequantised(*given, **{each.name: each.i for each in node.attribute})
        elif node.op_type == "Reshape" and given[0] is not None:
            values[node.output[0]] = given[0].reshape(given[1])
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    weights = [numpy_helper.from_array(value, name) for name, value in values.items() if name in used]
    graph = helper.make_graph(nodes, file.name, model.graph.input[:1], model.graph.output, weights)
    path = f"{folder}/{file.name}"
    onnx.save(helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version), path)
    return path


def _dequantised(levels, scales, zeros, axis, block_size):
    blocks = np.arange(levels.shape[axis]) // block_size
    return (levels.astype(np.float32) - zeros.take(blocks, axis)) * scales.take(blocks, axis)
