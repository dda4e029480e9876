"""Frames to the service's WebSocket, and visits back, across restarts of the service."""

import itertools
import json
import math
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import TypeAdapter
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from volterrafaces.client.connection import Connection, UnreachableError, error_of, is_loopback
from volterrafaces.client.images import frame_of
from volterrafaces.errors import UnavailableError
from volterrafaces.schemas.visits import Failure, FrameRead, Message, Ready, VisitEvent, VisitView
from volterrafaces.video.sources import Frame, Frames, Source, frames_of, opened
from volterrafaces.video.visits import GAP_SECONDS

OnFrame = Callable[[Frame, FrameRead], object]
OnDecision = Callable[[VisitView], object]
Result = TypeVar("Result")

_MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)
_ANSWER_SECONDS, _RETRY_SECONDS = 120, 1
_MOST_REPLAYED = 400


class _Sent(NamedTuple):
    number: int
    time: float
    image: bytes


class Watch:
    """One frame is in flight at a time, so the service drops none.

    Every open visit was in view within the last `GAP_SECONDS`. After a lost connection those frames are sent
    again, and a visit that had its name carries on.
    """

    def __init__(
        self, connection: Connection, path: str, options: dict[str, Any], on_decision: OnDecision | None
    ) -> None:
        self._connection, self._path, self._options = connection, path, options
        self._patience, self._on_decision = connection.patience, on_decision
        self._socket: ClientConnection | None = None
        self._has_connected = False
        self._recent: deque[_Sent] = deque(maxlen=_MOST_REPLAYED)
        self._ended: list[VisitView] = []
        # By subject, the visits that are decided and have not ended.
        self._named: dict[str | None, VisitView] = {}
        # Each socket counts its visits from 1.
        self._ids_before = self._last_id = 0

    def visits(self, given: Frames, fps: float, on_frame: OnFrame | None) -> Generator[VisitView, None, None]:
        """Ctrl-C ends the open visits before it is raised."""
        source, numbers = opened(given, self._connection.on_wait), itertools.count()
        if isinstance(source, Source) and source.is_live:
            self._patience = math.inf
        with closing(self), closing(frames_of(source, fps)) as frames:
            try:
                for frame in frames:
                    if frame is None:
                        self._finish()
                    else:
                        answer = self._ask(_Sent(next(numbers), frame.time, frame_of(frame.image)))
                        if on_frame:
                            on_frame(frame, answer)
                    yield from self._take_ended()
            except KeyboardInterrupt:
                with suppress(UnavailableError):
                    self._end()
                yield from self._take_ended()
                raise
            self._finish()
            yield from self._take_ended()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _take_ended(self) -> list[VisitView]:
        ended, self._ended = self._ended, []
        return ended

    def _ask(self, frame: _Sent) -> FrameRead:
        answer = self._retrying(lambda: self._exchange(frame))
        self._end_interrupted(unseen_since=frame.time - GAP_SECONDS - 0.01)
        self._recent.append(frame)
        while self._recent[0].time < frame.time - GAP_SECONDS:
            self._recent.popleft()
        return answer

    def _end_interrupted(self, unseen_since: float) -> None:
        """End the visits of an earlier socket that this one has not recognised, and so will not end."""
        for subject_id, visit in list(self._named.items()):
            if self._interrupted(subject_id) and visit.end < unseen_since:
                self._ended.append(self._named.pop(subject_id))

    def _finish(self) -> None:
        if self._recent:
            self._retrying(self._end)

    def _retrying(self, step: Callable[[], Result]) -> Result:
        lost_at = None
        while True:
            try:
                if not self._socket:
                    self._open()
                answer = step()
            except UnavailableError as error:
                self.close()
                if error.code == "request_timeout":
                    # The source paused. The service has ended its visits, and said so.
                    self._recent.clear()
                    continue
                was_never_there = isinstance(error, UnreachableError) and not self._has_connected
                if was_never_there or (lost_at and time.monotonic() - lost_at > self._patience):
                    raise
                if not lost_at:
                    lost_at = time.monotonic()
                    self._connection.on_wait(f"{error.detail} Trying again.")
                time.sleep(_RETRY_SECONDS)
            else:
                return answer

    def _open(self) -> None:
        url = self._connection.url
        address = f"ws{str(url).removeprefix('http').rstrip('/')}{self._path}/watch"
        try:
            # A proxy from the environment would carry the key and the faces off the machine.
            proxy: Literal[True] | None = None if is_loopback(url) else True
            self._socket = connect(address, compression=None, proxy=proxy, close_timeout=1).__enter__()
        except (OSError, WebSocketException) as error:
            detail = f"Cannot reach the service at {url} ({error}). Is `volterrafaces serve` running?"
            raise UnreachableError("unreachable", detail) from None
        self._has_connected, self._ids_before = True, self._last_id
        self._send(json.dumps({"key": self._connection.key, **self._options}))
        if isinstance(ready := self._receive(), Ready) and ready.warning:
            self._connection.on_wait(ready.warning)
        for frame in self._recent:
            self._exchange(frame)

    def _exchange(self, frame: _Sent) -> FrameRead:
        self._send(json.dumps({"frame": frame.number, "time": frame.time}), frame.image)
        answer = self._receive()
        assert isinstance(answer, FrameRead)
        for track in answer.tracks:
            track.id = self._id_of(track.id, track.subject_id)
            if (visit := self._named.get(track.subject_id)) and answer.frame > visit.last_frame:
                visit.last_frame, visit.end = answer.frame, answer.time
        return answer

    def _end(self) -> None:
        if self._socket:
            self._send(json.dumps({"end": True}))
            while self._receive(until_closed=True):
                pass
        self.close()
        self._recent.clear()
        self._ended += self._named.values()
        self._named.clear()

    def _send(self, *messages: str | bytes) -> None:
        assert self._socket
        # If the service has closed the socket, its last message says why.
        with suppress(ConnectionClosed):
            for message in messages:
                self._socket.send(message)

    def _receive(self, until_closed: bool = False) -> Message | None:
        """The next message that is not about a visit."""
        assert self._socket
        while True:
            try:
                message = _MESSAGE.validate_json(self._socket.recv(_ANSWER_SECONDS))
            except (ConnectionClosed, TimeoutError):
                if until_closed and self._socket.close_code == 1000:
                    return None
                raise UnreachableError(
                    "connection_lost", f"The connection to {self._connection.url} broke off."
                ) from None
            if isinstance(message, Failure):
                where = "" if message.frame is None else f"Frame {message.frame}: "
                raise error_of(
                    503 if message.status == 408 else message.status, message.code, where + message.detail
                )
            if not isinstance(message, VisitEvent):
                return message
            self._note(message)

    def _note(self, event: VisitEvent) -> None:
        visit = event.visit
        earlier = self._interrupted(visit.subject_id)
        visit.id = self._id_of(visit.id, visit.subject_id)
        if earlier:
            visit.first_frame, visit.start = earlier.first_frame, earlier.start
        if event.type == "ended":
            self._named = {key: each for key, each in self._named.items() if each.id != visit.id}
            self._ended.append(visit)
        elif not earlier:
            if visit.subject_id:
                self._named[visit.subject_id] = visit.model_copy()
            if self._on_decision:
                self._on_decision(visit)

    def _interrupted(self, subject_id: str | None) -> VisitView | None:
        """The subject's visit that was open when an earlier socket was lost."""
        visit = self._named.get(subject_id)
        return visit if visit and visit.id <= self._ids_before else None

    def _id_of(self, given: int, subject_id: str | None) -> int:
        self._last_id = max(self._last_id, self._ids_before + given)
        return earlier.id if (earlier := self._interrupted(subject_id)) else self._ids_before + given
