"""The WebSocket that takes a camera's frames. It has a request's checks and limits, frame after frame."""

import asyncio
import time
from contextlib import ExitStack, suppress
from typing import NamedTuple, TypeVar

import structlog
from fastapi import WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError
from starlette.types import Message

from volterrafaces.errors import InvalidError, ProductError, UnauthenticatedError, UnavailableError
from volterrafaces.schemas.problems import status_of
from volterrafaces.schemas.visits import Cue, Failure, FrameRead, Hello, Ready, VisitEvent, VisitView
from volterrafaces.server.api import guard
from volterrafaces.server.api.metrics import DECISIONS
from volterrafaces.server.api.pace import Pace
from volterrafaces.server.api.parameters import refuse_unknown
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.visits.watching import BAD_FRAME, Scene
from volterrafaces.video.visits import Progress

log = structlog.get_logger()

Parsed = TypeVar("Parsed", bound=BaseModel)

_RECHECK_SECONDS = 1
_LONGEST_TEXT = 4096
_STALLED = Failure(
    type="error", status=408, code="request_timeout", detail="No message came in time. Connect again."
)
_CRASHED = Failure(
    type="error",
    status=500,
    code="internal_error",
    detail="An internal error. The server's log has the trace.",
)


class _Frame(NamedTuple):
    image: bytes
    time: float
    number: int


class _Inbox:
    """Reads all the time and keeps only the newest frame, so that delay cannot build up."""

    def __init__(self, socket: WebSocket, pace: Pace) -> None:
        self._socket, self._pace = socket, pace
        self.frame: _Frame | None = None
        self.dropped = 0
        self._changed = asyncio.Event()

    async def wait(self) -> None:
        """For a frame or the end, and no longer than a revoked key may go unnoticed."""
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_RECHECK_SECONDS):
                await self._changed.wait()

    async def fill(self) -> None:
        """Until the client says that it has ended."""
        started, cue, last = time.monotonic(), Cue(), _Frame(b"", 0, -1)
        try:
            while not cue.end:
                message = await _receive(self._socket, self._pace)
                if (image := message.get("bytes")) is None:
                    cue = _parsed(Cue, message["text"])
                    continue
                at = time.monotonic() - started if cue.time is None else cue.time
                number = max(cue.frame or 0, last.number + 1)
                self.dropped += self.frame is not None
                self.frame = _Frame(image, max(at, last.time), number)
                cue, last = Cue(), self.frame._replace(image=b"")
                self._changed.set()
        finally:
            self._changed.set()


class WatchSocket:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._ctx, self._capacity = guard.context(socket), guard.capacity(socket)
        self._pace = Pace(self._ctx.settings.patience_seconds)
        self._frames = 0

    async def serve(self, collection: str) -> None:
        await self._socket.accept()
        failure, started = None, time.monotonic()
        try:
            with ExitStack() as places:
                await self._watch(await self._admit(collection, places))
        except WebSocketDisconnect:
            pass
        except TimeoutError:
            failure = _STALLED
        except ProductError as error:
            failure = _failure(error)
        except Exception:
            log.exception("socket crashed")
            failure = _CRASHED
        status, seconds = failure.status if failure else 200, round(time.monotonic() - started, 1)
        log.info("socket closed", status=status, frames=self._frames, seconds=seconds)
        # The client may be gone, or going.
        with suppress(WebSocketDisconnect, RuntimeError):
            if failure:
                await self._send(failure)
            await self._socket.close(4000 + status if failure else 1000)

    async def _admit(self, collection: str, places: ExitStack) -> Scene:
        socket = self._socket
        with self._capacity.keyless.held_by(socket.client and socket.client.host):
            refuse_unknown(socket.query_params, ())
            text = (await _receive(socket, self._pace)).get("text")
            if text is None or '"key"' not in text:
                raise UnauthenticatedError("missing_key", 'The first message must be {"key": "KEY"}.')
            hello = _parsed(Hello, text)
            # As it would arrive in a header.
            self._key = hello.key.strip().encode().decode("latin-1")
            who = await guard.credentials(socket, self._key)
            who.require("identify")
            ref = await guard.bind(socket, who, collection)
        places.enter_context(self._capacity.waits.held_by(who.key_id))
        audit.actor.set(audit.Actor(who.key_id, who.label))
        self._holder = who.key_id, False
        with self._capacity.requests.held_by(self._holder):
            return await run_in_threadpool(Scene, self._ctx, ref, hello)

    async def _watch(self, scene: Scene) -> None:
        await self._send(Ready(warning=scene.warning))
        inbox = _Inbox(self._socket, self._pace)
        filling = asyncio.create_task(inbox.fill())
        try:
            # A client that has gone leaves visits for the log, and one that has ended wants them too.
            with suppress(WebSocketDisconnect):
                while inbox.frame or not filling.done():
                    if not inbox.frame:
                        await inbox.wait()
                    await self._step(scene, inbox)
            await self._report(await run_in_threadpool(scene.finish))
            await filling
        finally:
            filling.cancel()
            await asyncio.gather(filling, return_exceptions=True)

    async def _step(self, scene: Scene, inbox: _Inbox) -> None:
        await guard.credentials(self._socket, self._key)
        if (frame := inbox.frame) is None:
            return None
        dropped, inbox.frame, inbox.dropped = inbox.dropped, None, 0
        progress = await self._read(scene, frame)
        if isinstance(progress, Failure):
            return await self._send(progress)
        self._frames += 1
        await self._report(progress)
        answer = {"frame": frame.number, "time": round(frame.time, 3), "dropped": dropped, **vars(progress)}
        return await self._send(FrameRead.model_validate(answer, from_attributes=True))

    async def _read(self, scene: Scene, frame: _Frame) -> Progress | Failure:
        with ExitStack() as place:
            try:
                place.enter_context(self._capacity.requests.held_by(self._holder))
            except UnavailableError as error:
                return _failure(error, frame.number)
            try:
                return await run_in_threadpool(scene.see, *frame)
            except BAD_FRAME as error:
                return _failure(error, frame.number)

    async def _report(self, progress: Progress) -> None:
        for visit in progress.ended:
            DECISIONS.labels(visit.decision).inc()
        for kind in ("decided", "ended"):
            for visit in getattr(progress, kind):
                await self._send(
                    VisitEvent(type=kind, visit=VisitView.model_validate(visit, from_attributes=True))
                )

    async def _send(self, message: BaseModel) -> None:
        try:
            await self._socket.send_text(message.model_dump_json())
        except RuntimeError:
            # Starlette's word for a socket that has failed before.
            raise WebSocketDisconnect from None


async def _receive(socket: WebSocket, pace: Pace) -> Message:
    message = await pace.wait(socket.receive())
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message


def _parsed(kind: type[Parsed], text: str) -> Parsed:
    if len(text) > _LONGEST_TEXT:
        raise InvalidError("invalid_request", "Send each frame as a binary message, not as text.")
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "The message"
        raise InvalidError("invalid_request", f"{where}: {first['msg']}.") from None


def _failure(error: ProductError, frame: int | None = None) -> Failure:
    kind = "error" if frame is None else "refused"
    return Failure(type=kind, frame=frame, status=status_of(error), code=error.code, detail=error.detail)
