"""A scene's frames put to a collection as it is at each frame."""

from collections.abc import Callable, Sequence
from functools import partial

from volterrafaces.errors import InvalidError, TooLargeError, UnreadableError
from volterrafaces.schemas.options import VerifyOptions
from volterrafaces.schemas.visits import BurstOptions, Visits
from volterrafaces.server.db.lookup import CollectionRef, confirm
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.questions import ask
from volterrafaces.server.services.visits import log
from volterrafaces.video.visits import Progress, Visit
from volterrafaces.video.watcher import Watcher

# What an image can be refused for. The scene goes on without it.
BAD_FRAME = InvalidError, TooLargeError, UnreadableError


def _watcher(ctx: Context, ref: CollectionRef, options: VerifyOptions) -> Watcher:
    given = {name: getattr(options, name) for name in VerifyOptions.model_fields}
    return ask(ctx, ref, lambda recognizer: recognizer.watcher(**given, ask=partial(ask, ctx, ref)))


class Scene:
    """A `Watcher` whose visits go to the collection's log as they end, if it keeps one."""

    def __init__(self, ctx: Context, ref: CollectionRef, options: VerifyOptions) -> None:
        self._ctx, self._ref = ctx, ref
        self._watcher = _watcher(ctx, ref, options)
        self._time = 0.0
        self.warning = self._watcher.warning

    def see(self, image: bytes, time: float, frame: int) -> Progress:
        self._time = time
        return self._logged(self._watcher.see(image, time, frame))

    def finish(self) -> Progress:
        return self._logged(self._watcher.finish())

    def _logged(self, progress: Progress) -> Progress:
        if progress.ended:
            log.keep(self._ctx, self._ref, progress.ended, self._time)
        return progress


def watch_burst(
    ctx: Context, ref: CollectionRef, frames: Sequence[Callable[[], bytes]], options: BurstOptions
) -> Visits:
    """In order of arrival. A burst that is refused leaves nothing in the log."""
    watcher, visits = _watcher(ctx, ref, options), list[Visit]()
    for number, read in enumerate(frames):
        confirm(ctx.db, ref)
        try:
            visits += watcher.see(read(), number / options.fps).ended
        except BAD_FRAME as error:
            raise type(error)(error.code, f"Frame {number}: {error.detail}", frame=number) from None
    visits += watcher.finish().ended
    log.keep(ctx, ref, visits, (len(frames) - 1) / options.fps)
    visits.sort(key=lambda visit: (visit.first_frame, visit.id))
    return Visits.model_validate({"visits": visits, "warning": watcher.warning}, from_attributes=True)
