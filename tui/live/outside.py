"""What reaches out of the view to the user's own tools: the editor, the clipboard, the bell."""

from __future__ import annotations

import base64
import os

from ...core.app.problems.outline import as_printed
from ...core.app.sessions.session import save_copied_text
from ...core.app.snapshot import Diagnosis, Snapshot
from ...core.base.errors import UserError
from ..terminal import announce_end, passed_through
from ..text.output import concealed, learn_secrets
from .cursor import Cursor
from .driver import send
from .editor import editor_command, run_editor
from .screen import SessionScreen

_SCREEN_STRING_LIMIT = 700  # GNU screen drops a longer pass-through


class ExternalTools:
    def __init__(self, screen: SessionScreen, cursor: Cursor) -> None:
        self._screen, self._cursor = screen, cursor

    def follow(self, before: Snapshot, now: Snapshot) -> None:
        if before.status == "running" != now.status and before.run_id == now.run_id:
            send(self._screen.app, announce_end(now.title, now.status))

    def edit(self) -> None:
        path, line, column = self._place()
        if not os.path.isfile(path):
            raise UserError(f"there is no file {path} here")
        command = editor_command(path, line, column)
        with self._screen.app.suspend():
            run_editor(command)

    def copy_error(self) -> None:
        if problem := self._cursor.problem:
            self.copy("\n".join(as_printed(problem)))
        else:
            failure = self._diagnosis().failure
            self.copy("\n".join(failure.context or (failure.text,)))

    def copy(self, text: str) -> None:
        # Whether a terminal honours OSC 52 cannot be known, so the text is also kept in a file.
        sequence = f"\x1b]52;c;{base64.b64encode(text.encode(errors='replace')).decode()}\a"
        size = _SCREEN_STRING_LIMIT if "STY" in os.environ else len(sequence)
        relayed = "".join(
            passed_through(sequence[n : n + size]) for n in range(0, len(sequence), size)
        )
        # tmux takes the bare sequence under set-clipboard, and the other under allow-passthrough.
        send(self._screen.app, relayed + sequence * ("TMUX" in os.environ))
        if self._screen.snapshot.run_id:
            learn_secrets(self._screen.session.builds.shown.run)
        try:
            path = save_copied_text(concealed(text))
            self._screen.notify(f"Sent to the clipboard, and saved in {path}")
        except UserError as error:
            self._screen.notify(f"Sent to the clipboard, but {error}", severity="warning")

    def _diagnosis(self) -> Diagnosis:
        snapshot = self._screen.snapshot
        if diagnosis := snapshot.pinned:
            return diagnosis
        raise UserError("the log has no error")

    def _place(self) -> tuple[str, int | None, int | None]:
        if (problem := self._cursor.problem) and (path := problem.path or problem.file):
            return path, problem.line, problem.column
        if not self._cursor.is_on_pinned:
            raise UserError("this problem names no file")
        diagnosis = self._diagnosis()
        if diagnosis.source_path:
            return diagnosis.source_path, diagnosis.source_line, diagnosis.source_column
        if diagnosis.other_log:
            return diagnosis.other_log, diagnosis.failure.log_line, None
        raise UserError("this error names no file")
