"""From the faces of each frame to visits: who is still who, who they are, and when they have left."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from volterrafaces.answers import IdentifiedFace
from volterrafaces.video.evidence import Evidence, Probe
from volterrafaces.video.judging import LIKELY, POSSIBLE, Judge
from volterrafaces.video.sightings import Sighting
from volterrafaces.video.tracks import CONTINUOUS, STEADY_FRAMES, Track
from volterrafaces.video.visits import GAP_SECONDS, Progress, Visit

# Each new face is compared with the tracks that are out of sight, so past this many the oldest end early.
_MOST_UNSEEN = 64


class Tracker:
    """When in doubt it starts a new track, so that no name passes to another person, and joins them later."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._ids, self._frames = count(1), 0
        self._open: list[Track] = []
        self._present: list[Track] = []

    def update(self, sightings: Sequence[Sighting], time: float) -> Progress:
        graded = ((track.continuity(each), track, each) for track in self._present for each in sightings)
        continued = _best_pairs(graded, CONTINUOUS)
        looked = []
        for sighting, track in list(continued.items()):
            if track.wants_look(sighting):
                self._judge.read(sighting.face)
                looked.append(sighting)
                if track.likeness(sighting, self._judge) < LIKELY:
                    del continued[sighting]
        doubtful = [sighting for sighting in sightings if sighting not in continued]
        owners = continued | self._recognised(doubtful, set(continued.values()))
        self._present = [owners.get(sighting) or self._begin(sighting, owners) for sighting in sightings]
        for track, sighting in zip(self._present, sightings, strict=True):
            track.extend(sighting)
            track.beside.update(other for other in self._present if other is not track)
        fresh = [track for track in self._present if track.last in looked or track.last in doubtful]
        # A new track has no verdict until it has had its look.
        for track in fresh:
            self._look(track)
        for track in fresh:
            self._rejoin(track)
        for track in fresh:
            self._yield_name(track)
        return self._progress(time)

    def hold(self, frame: int, time: float) -> Progress:
        """For a frame in which nothing has moved. A face may have come to rest before its next look."""
        held = {track: track.last.again(frame, time) for track in self._present}
        if any(track.wants_look(sighting) for track, sighting in held.items()):
            return self.update(list(held.values()), time)
        for track, sighting in held.items():
            track.extend(sighting)
        return self._progress(time)

    def review(self) -> None:
        """The gallery has changed, so judge again what has been seen."""
        for track in self._open:
            before = track.verdict
            probe = Probe(before.found) if track.is_named else track.evidence.combined()
            verdict = self._identify(probe, track.evidence.review_share())
            if track.is_named and verdict.decision != "match":
                # A name outlasts a threshold that has risen with the gallery, and not its subject.
                verdict = self._judge.confirm(before.found, before.subject_id) or verdict
                track.withdrawn = verdict.decision != "match"
            track.verdict = verdict
            track.announced &= verdict.subject_id == before.subject_id
        for track in self._open:
            self._yield_name(track)

    def finish(self) -> Progress:
        for track in self._open:
            # A scene this short cannot show a detection to be steady, so it counts as in a photo.
            track.is_face |= self._frames < STEADY_FRAMES
        self._present, self._frames = [], 0
        return self._report(list(self._open))

    def _recognised(self, sightings: list[Sighting], taken: set[Track]) -> dict[Sighting, Track]:
        """The owners of faces that have jumped, changed or come back."""
        for sighting in sightings:
            self._judge.read(sighting.face)
        free = [track for track in self._open if track not in taken]
        graded = ((track.likeness(each, self._judge), track, each) for track in free for each in sightings)
        return _best_pairs(graded, LIKELY)

    def _begin(self, sighting: Sighting, owners: dict[Sighting, Track]) -> Track:
        """A stranger whose track keeps breaking must not get the whole rate each time."""
        earlier = [
            track.evidence.part
            for track in self._open
            if track.last.frame < sighting.frame
            and not (track.is_named or track in owners.values())
            and sighting.is_near(track.last)
            and track.likeness(sighting, self._judge) >= POSSIBLE
        ]
        evidence = Evidence(part=max(earlier, default=0) + 1)
        self._open.append(Track(next(self._ids), sighting.frame, sighting.time, sighting, sighting, evidence))
        return self._open[-1]

    def _look(self, track: Track) -> None:
        evidence, was_named = track.evidence, track.evidence.looks and track.is_named
        track.look = look = track.last
        evidence.add(look)
        if was_named:
            return
        probes = [Probe(look.face)]
        if look in evidence.kept and (combined := evidence.combined()).face is not evidence.kept[0].face:
            probes.append(combined)
        verdicts = [self._identify(probe, evidence.share() / len(probes)) for probe in probes]
        track.verdict = max(verdicts, key=lambda verdict: (verdict.decision == "match", verdict.score))

    def _identify(self, probe: Probe, share: float) -> IdentifiedFace:
        return self._judge.identify(probe.face, probe.discount * share)

    def _rejoin(self, track: Track) -> None:
        """Join the track with those, now out of sight, that its last look shows to be the same person."""
        for other in [each for each in self._open if each not in self._present]:
            if other in track.beside:
                continue
            if track.is_named and other.is_named:
                is_same = track.shares_name_with(other)
            else:
                is_same = other.likeness(track.look, self._judge) >= LIKELY
            if is_same:
                track = self._join(track, other)

    def _join(self, *both: Track) -> Track:
        kept, gone = sorted(both, key=lambda track: (not track.announced, track.id))
        kept.absorb(gone)
        self._present = [kept if track is gone else track for track in self._present]
        self._close(gone)
        return kept

    def _yield_name(self, track: Track) -> None:
        """Nobody is in one frame twice."""
        if not track.announced and any(
            it.shares_name_with(track) and it.verdict.score >= track.verdict.score for it in track.beside
        ):
            unnamed = replace(track.verdict, subject=None, subject_id=None, display_name=None)
            track.verdict = replace(unnamed, decision="ambiguous", reason="better_face")

    def _progress(self, time: float) -> Progress:
        self._frames += 1
        unseen = sorted((it for it in self._open if it not in self._present), key=lambda it: -it.last.time)
        gone = [it for n, it in enumerate(unseen) if n >= _MOST_UNSEEN or time - it.last.time > GAP_SECONDS]
        return self._report(gone[::-1])

    def _report(self, gone: list[Track]) -> Progress:
        for track in gone:
            if not track.is_named:
                self._conclude(track)
        gone = [track for track in gone if track in self._open and track not in self._present]
        ending = [track for track in gone if track.is_face or track.is_named]
        decided = tuple(self._announce(it for it in self._open if it.is_named or it in ending))
        for track in gone:
            self._close(track)
        tracks = tuple(track.in_frame() for track in self._present)
        return Progress(tracks, decided, tuple(track.visit() for track in ending))

    def _conclude(self, track: Track) -> None:
        """The last decision, on all the evidence. A name may show it to be a part of another visit."""
        track.verdict = self._identify(track.evidence.combined(), track.evidence.last_share())
        self._yield_name(track)
        others = (other for other in self._open if other is not track and other not in track.beside)
        if same := next((other for other in others if track.shares_name_with(other)), None):
            self._join(track, same)

    @staticmethod
    def _announce(tracks: Iterable[Track]) -> Iterator[Visit]:
        for track in tracks:
            if not track.announced:
                track.announced = True
                yield track.visit()

    def _close(self, track: Track) -> None:
        self._open.remove(track)
        for other in track.beside:
            other.beside.discard(track)


def _best_pairs(graded: Iterable[tuple[float, Track, Sighting]], least: float) -> dict[Sighting, Track]:
    """Each sighting with at most one track, the best pairs first."""
    owners: dict[Sighting, Track] = {}
    for grade, track, sighting in sorted(graded, key=lambda pair: -pair[0]):
        if grade >= least and sighting not in owners and track not in owners.values():
            owners[sighting] = track
    return owners
