"""The matched lines seen so far, and tallies of them, in bounded memory."""

from collections import Counter, deque

from ..formats.format import COUNTED, Format, Role
from .lines import Line
from .matches import Match
from .window import LogWindow

# A flood loses its middle: the first error is near the start, or after noise, near the end.
_EARLIEST_MATCHES = 200
_LATEST_MATCHES = 150
# Errors this close together are one flood, of which only so many are kept.
_FLOOD_GAP = 25
_FLOOD_KEPT = 40
# Only memory limits these: error lines to jump to, and messages whose repeats are counted.
_ERROR_LINES = 10_000
_MESSAGES = 500
_FILES_A_MESSAGE = 200
_FOLDER_CHANGES = 1000
_INFORMATIONAL_KEPT = {Role.IDENTITY: 40, Role.NOTICE: 200, Role.REMARK: 8}


class MatchStore:
    def __init__(self, window: LogWindow) -> None:
        self.error_count = 0
        self.other_count = 0
        self.error_lines: list[int] = []
        self.repeats: Counter[str] = Counter()
        self.files: dict[str, set[str | None]] = {}
        self.folder_changes: deque[Line] = deque(maxlen=_FOLDER_CHANGES)
        self.latest_offset = 0
        self._window = window
        self._earliest: list[Match] = []
        self._latest: deque[tuple[Match, int]] = deque()
        self._informational: dict[Role, dict[str, Match]] = {
            role: {} for role in _INFORMATIONAL_KEPT
        }
        self._previous: Match | None = None
        self._flood = 0

    def matches(self) -> list[Match]:
        return self._earliest + [match for match, _ in self._latest]

    def informational(self, role: Role) -> list[Match]:
        """Distinct lines of a role that has no bearing on whether the build failed."""
        return list(self._informational[role].values())

    def has_informational(self, match: Match) -> bool:
        return match.line.text in self._informational.get(match.role, ())

    def flooding_format(self) -> Format | None:
        """The format of the errors that are pouring in, if any are. The next will have it too."""
        return self._previous.format if self._previous and self._flood >= _FLOOD_KEPT else None

    def add(self, match: Match, offset: int) -> None:
        self.latest_offset = offset
        if match.role is Role.IDENTITY and match.format.tool in ("make", "ninja"):
            self.folder_changes.append(match.line)
            return
        if match.role in _INFORMATIONAL_KEPT:
            informational = self._informational[match.role]
            if len(informational) < _INFORMATIONAL_KEPT[match.role]:
                informational[match.line.text] = match
                if match.role is Role.REMARK:
                    self._window.pin(offset)
            return
        if match.role in COUNTED:
            self._tally(match)
        else:
            self.other_count += 1
        if not (self._joins_flood(match) or self._has_no_effect(match)):
            self._keep(match, offset)

    def _has_no_effect(self, match: Match) -> bool:
        """Whether the match could only clear or excuse errors, and there are none for it to."""
        previous = self._previous
        if match.role not in (Role.SUCCESS, Role.IGNORED):
            return False
        return previous is None or (
            previous.format is match.format and match.format.tool != "docker"
        )

    def _tally(self, error: Match) -> None:
        self.error_count += 1
        if len(self.error_lines) < _ERROR_LINES:
            self.error_lines.append(error.number)
        # A header with its message on later lines cannot be compared with others.
        message = error.captures.get("message")
        if not message:
            return
        if message in self.repeats or len(self.repeats) < _MESSAGES:
            self.repeats[message] += 1
            files = self.files.setdefault(message, set())
            if len(files) < _FILES_A_MESSAGE:
                files.add(error.file)

    def _joins_flood(self, match: Match) -> bool:
        previous = self._previous
        if previous is None or previous.role is not Role.ERROR or match.role is not Role.ERROR:
            self._flood = 0
            return False
        self._flood = self._flood + 1 if match.number - previous.last_number <= _FLOOD_GAP else 0
        if self._flood < _FLOOD_KEPT:
            return False
        previous.last_number = match.number
        return True

    def _keep(self, match: Match, offset: int) -> None:
        self._previous = match
        self._window.pin(offset)
        if len(self._earliest) < _EARLIEST_MATCHES:
            self._earliest.append(match)
            return
        self._latest.append((match, offset))
        if len(self._latest) > _LATEST_MATCHES:
            self._window.unpin(self._latest.popleft()[1])
