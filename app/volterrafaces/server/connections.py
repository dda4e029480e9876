"""Uvicorn's connections, with an end for clients that never finish their headers or stop reading."""

import asyncio
import math
import socket
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from volterrafaces.server.api.pace import SLOWEST_BYTES_A_SECOND
from volterrafaces.server.config import Settings

# The kernel would take megabytes, and hide a slow reader's progress for minutes.
_UNSENT_IN_KERNEL_BYTES = 64 << 10
# A WebSocket's handshake, and its first message, which holds the key.
_BYTES_WITHOUT_KEY = 512 << 10


class Connection(HttpToolsProtocol):
    _headers_due: asyncio.TimerHandle | None = None
    _progress_due: asyncio.TimerHandle | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        settings: Settings = self.app_state["settings"]
        self._patience = settings.patience_seconds

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        link = transport.get_extra_info("socket")
        with suppress(OSError):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_IN_KERNEL_BYTES)
        self._expect_headers(self._patience)

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._headers_due)
        _cancel(self._progress_due)
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self.app_state["stopping"].set()
        super().shutdown()

    def on_headers_complete(self) -> None:
        _cancel(self._headers_due)
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._expect_headers(self.timeout_keep_alive + self._patience)
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect_progress()

    def resume_writing(self) -> None:
        _cancel(self._progress_due)
        super().resume_writing()

    def _expect_headers(self, seconds: float) -> None:
        """Uvicorn's own timer runs only between requests, and any byte stops it."""
        self._headers_due = self.loop.call_later(seconds, self.transport.close)

    def _expect_progress(self) -> None:
        # Twice a sender's time, as a reader's progress shows only in large steps.
        seconds, unsent = 2 * self._patience, self.transport.get_write_buffer_size()

        def check() -> None:
            if unsent - self.transport.get_write_buffer_size() < seconds * SLOWEST_BYTES_A_SECOND:
                self.transport.abort()
            else:
                self._expect_progress()

        self._progress_due = self.loop.call_later(seconds, check)


class SocketConnection(WebSocketsSansIOProtocol):
    """A WebSocket that cannot fill the memory before it has shown a key, nor by leaving answers unread."""

    _allowance: float = _BYTES_WITHOUT_KEY
    _reading_due: asyncio.TimerHandle | None = None

    def data_received(self, data: bytes) -> None:
        self._allowance -= len(data)
        super().data_received(data)
        if self._allowance < 0:
            self.transport.abort()

    def send_receive_event_to_app(self) -> None:
        self._allowance = math.inf
        super().send_receive_event_to_app()

    def pause_writing(self) -> None:
        super().pause_writing()
        self.transport.pause_reading()
        patience = self.app_state["settings"].patience_seconds
        self._reading_due = self.loop.call_later(patience, self.transport.abort)

    def resume_writing(self) -> None:
        _cancel(self._reading_due)
        self.transport.resume_reading()
        super().resume_writing()


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
