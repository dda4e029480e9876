"""A gallery under test, and what it says of members and strangers. Each face is found and embedded once."""

from contextlib import suppress
from dataclasses import dataclass, field

from scripts.harness.found import detected
from scripts.harness.networks import network_files
from volterrafaces import ProductError, Recognizer
from volterrafaces.detection.choice import Search
from volterrafaces.gallery.scores import score_of
from volterrafaces.imaging.digest import digest_of


@dataclass
class Outcomes:
    """Whether each member was rightly named, and each stranger's score if one name stood out."""

    rate: float
    members: list[bool] = field(default_factory=list)
    strangers: list[float] = field(default_factory=list)

    def add(self, other):
        self.members += other.members
        self.strangers += other.strangers

    def false_matches(self, rate=None):
        return sum(score >= score_of(rate or self.rate) for score in self.strangers) / len(self.strangers)


class Site:
    """A `Recognizer` with default settings. It refuses the faces that the service refuses."""

    def __init__(self, engine, gallery, framing="photos"):
        self.recognizer = Recognizer(engine, framing=framing, models_dir=network_files())
        self.framing, self.rate = framing, self.recognizer.false_match_rate
        self.enroll(gallery)

    def enroll(self, gallery):
        for name, images in gallery.items():
            for image in images:
                with suppress(ProductError):
                    face = self.recognizer.enrollable(detected(image, self.framing), Search())
                    self.recognizer.store.add(name, face, digest_of(image))
        return self

    def remove(self, names):
        for name in set(names) & set(self.recognizer.subjects):
            self.recognizer.remove(name)

    def trained(self):
        self.recognizer.store.train(self.rate)
        return self

    def answers(self, images):
        """An `IdentifiedFace` for each image, or None where no face is found."""
        found = (detected(image, self.framing) for image in images)
        return [faces[0] if faces else None for faces in self.recognizer.identify_all(found, top_k=1)]

    def identify(self, probes, strangers):
        """A member whose face is not found counts as not named. Such a stranger does not count."""
        answers = self.answers(image for _, image in probes)
        return Outcomes(
            self.rate,
            [bool(face) and face.subject == name for face, (name, _) in zip(answers, probes, strict=True)],
            [face.score * (face.reason != "close_rival") for face in self.answers(strangers) if face],
        )

    def verify(self, true_claims, false_claims):
        """Each claim is a name and an image."""
        enrolled = set(self.recognizer.subjects)

        def verdicts(claims):
            found = ((name, detected(image, self.framing)) for name, image in claims if name in enrolled)
            return [self.recognizer.verify(name, face) for name, face in found if face]

        return self._of(verdicts(true_claims), verdicts(false_claims))

    def compare(self, same, different):
        def verdicts(pairs):
            found = ([detected(image, self.framing) for image in pair] for pair in pairs)
            return [self.recognizer.compare(*faces) for faces in found if all(faces)]

        return self._of(verdicts(same), verdicts(different))

    def _of(self, genuine, impostors):
        return Outcomes(self.rate, [each.match for each in genuine], [each.score for each in impostors])
