"""The one thread that asks for snapshots, and decides how often they are worth drawing."""

import os
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from ...core.logs.index import LogIndex
from ...core.session.session import Session
from ...core.session.snapshot import Snapshot

_URGENT_SECONDS = 0.02
_FRAME_SECONDS = 0.1
_IDLE_SECONDS = 0.5
_REMOTE_RATE, _LOCAL_RATE = 15_000, 60_000  # bytes a second
# The user's own scrolling counts as sent, but must not hold back the news for long.
_LONGEST_DEBT_SECONDS = 3.0


class Frame(NamedTuple):
    snapshot: Snapshot
    log: LogIndex
    log_size: int
    line_count: int


class Pace:
    """Says when the next frame may be drawn, so that the terminal gets no more than its rate."""

    def __init__(self, bytes_sent: Callable[[], int]) -> None:
        remote = "SSH_CONNECTION" in os.environ or "SSH_TTY" in os.environ
        self._rate = _REMOTE_RATE if remote else _LOCAL_RATE
        self._bytes_sent = bytes_sent
        self._counted = 0
        self._drawn_at = self._paid_at = 0.0

    def allows_frame(self) -> bool:
        now, sent = time.monotonic(), self._bytes_sent()
        owed = (sent - self._counted) / self._rate
        self._counted = sent
        self._paid_at = min(max(self._paid_at, self._drawn_at) + owed, now + _LONGEST_DEBT_SECONDS)
        if now < max(self._paid_at, self._drawn_at + _FRAME_SECONDS):
            return False
        self._drawn_at = now
        return True


class Audience(NamedTuple):
    pace: Pace
    deliver: Callable[[Frame], object]  # not called again until `frame_drawn`
    dismiss: Callable[[], object]  # the feed has failed; `stop` raises the reason


class Feed:
    """The analysis goes on at full speed however slowly frames are taken, or if none are."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._log: LogIndex | None = None
        self._notices: tuple[str, ...] = ()
        self._audience: Audience | None = None
        self._woken = threading.Event()
        self._is_drawing = self._is_stopping = False
        self._failure: Exception | None = None
        self.latest = self._read()
        self._thread = threading.Thread(target=self._run, name="feed", daemon=True)
        self._thread.start()

    def connect(self, audience: Audience) -> None:
        self._audience = audience
        self.wake()
        if self._failure:
            audience.dismiss()

    def frame_drawn(self) -> None:
        self._is_drawing = False

    def wake(self) -> None:
        """For when a command is likely to have changed something."""
        self._woken.set()

    def stop(self) -> None:
        self._is_stopping = True
        self.wake()
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            self._follow()
        except Exception as error:
            self._failure = error
            if self._audience:
                self._audience.dismiss()

    def _follow(self) -> None:
        delivered: Frame | None = None
        pause = _FRAME_SECONDS
        while not self._is_stopping:
            self.latest = frame = self._read()
            is_busy = not delivered or _is_busy(frame, delivered)
            is_urgent = not delivered or _headline(frame) != _headline(delivered)
            audience = None if self._is_drawing else self._audience
            if audience and frame != delivered and (audience.pace.allows_frame() or is_urgent):
                self._is_drawing, self._notices, delivered = True, (), frame
                audience.deliver(frame)
            is_urgent &= self._audience is not None and delivered is not frame
            pause = _FRAME_SECONDS if is_busy else min(pause * 1.1, _IDLE_SECONDS)
            if not frame.snapshot.behind and self._woken.wait(
                _URGENT_SECONDS if is_urgent else pause
            ):
                self._woken.clear()
                pause = _FRAME_SECONDS

    def _read(self) -> Frame:
        snapshot = self._session.snapshot()
        self._notices += snapshot.notices
        if self._log is None or self._log.path != snapshot.log_path:
            self._log = LogIndex(snapshot.log_path)
        self._log.catch_up()
        snapshot = replace(snapshot, notices=self._notices)
        return Frame(snapshot, self._log, self._log.size, self._log.line_count)


def _headline(frame: Frame) -> object:
    """What is shown at once when it changes, whatever the pace."""
    now = frame.snapshot
    return now.run_id, now.status, now.settled, now.problem and now.problem.log_line


def _is_busy(frame: Frame, before: Frame) -> bool:
    now = frame.snapshot
    has_moved = (frame.log_size, now.status) != (before.log_size, before.snapshot.status)
    return has_moved or now.pending or now.trying
