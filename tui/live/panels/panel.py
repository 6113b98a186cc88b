"""What every part of the main screen has in common."""

from textual.content import Content

from ....core.app.snapshot import Snapshot
from ..canvas import Canvas


class Panel(Canvas):
    """Draws again only when its subject changes, and takes no room while it has none."""

    snapshot: Snapshot

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._subject: object = None
        self._labels = "", ""

    def subject(self, snapshot: Snapshot) -> object:
        """The parts of a snapshot that `draw` uses."""
        raise NotImplementedError

    def labels(self) -> tuple[str, str]:
        """The labels for the top and the bottom of the border."""
        return "", ""

    def show(self, snapshot: Snapshot, has_room: bool = True) -> None:
        self.snapshot = snapshot
        subject = has_room and self.subject(snapshot)
        if subject != self._subject:
            self._subject = subject
            self.display = bool(subject)
            if subject:
                self._set_labels(*self.labels())
                self.redraw()

    def on_resize(self) -> None:
        if self._subject:
            self._set_labels(*self.labels())

    def _set_labels(self, title: str, subtitle: str) -> None:
        # Setting a label repaints the whole panel, even if it is the same.
        if (title, subtitle) != self._labels:
            self._labels = title, subtitle
            self.border_title = Content(title)
            self.border_subtitle = Content(subtitle) if subtitle else None
