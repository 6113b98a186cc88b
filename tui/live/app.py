"""The live view's app: starts the feed, and passes its frames to the main screen."""

import sys

from textual.message import Message

from ...core.session.session import Session
from .base import TerminalApp
from .dashboard import Dashboard
from .driver import bytes_sent
from .feed import Feed, Frame, Pace


class LiveApp(TerminalApp[None]):
    TITLE = "buildmedic"

    class NewFrame(Message):
        def __init__(self, frame: Frame) -> None:
            super().__init__()
            self.frame = frame

    def __init__(self, session: Session) -> None:
        super().__init__(session.settings.theme)
        self.feed = Feed(session)
        self.dashboard = Dashboard(session, self.feed, self.feed.read())

    def get_default_screen(self) -> Dashboard:
        return self.dashboard

    def on_ready(self) -> None:
        self.feed.start(
            Pace(lambda: bytes_sent(self)),
            deliver=lambda frame: self.post_message(self.NewFrame(frame)),
            fail=lambda: self.call_later(self.exit),
        )

    def on_unmount(self) -> None:
        self.feed.stop()

    def on_live_app_new_frame(self, message: NewFrame) -> None:
        self.dashboard.show(message.frame)
        for notice in message.frame.snapshot.notices:
            self.notify(notice, timeout=10)
        self.feed.frame_drawn()


def show(session: Session) -> None:
    """Runs until the user leaves."""
    # A key should not wait long for the analysis to give the interpreter up.
    sys.setswitchinterval(0.001)
    app = LiveApp(session)
    app.run_in_terminal(before_hang_up=session.close)
    app.feed.stop()
    if app.feed.failure:
        raise app.feed.failure
