"""OpenCV's Fisherfaces, as a script for an environment of its own: opencv-contrib clashes with our OpenCV.

It reads a pickled (images, labels), and then answers each pickled list of probes with (labels, seconds).
"""

import pickle
import sys
import time

import cv2
import numpy as np

cv2.setNumThreads(1)
images, labels = pickle.load(sys.stdin.buffer)
recognizer = cv2.face.FisherFaceRecognizer_create()
recognizer.train(images, np.array(labels, np.int32))
while sys.stdin.buffer.peek(1):
    probes, start = pickle.load(sys.stdin.buffer), time.process_time()
    answers = [recognizer.predict(probe)[0] for probe in probes]
    pickle.dump((answers, time.process_time() - start), sys.stdout.buffer)
    sys.stdout.buffer.flush()
