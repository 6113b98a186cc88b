"""One form of line that a tool prints, and what such a line says about the build."""

import re
from enum import IntEnum
from functools import cached_property
from typing import Any, cast

from msgspec import Struct


class _Lazy:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that later calls go straight to the compiled pattern.
        self.__dict__[name] = getattr(self._compiled, name)
        return self.__dict__[name]


def lazy(pattern: str) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Lazy(pattern))


class Role(IntEnum):
    """When several formats fit a line, the role that is listed first wins."""

    IDENTITY = 1
    """Names a compiler, a toolkit, the platform or the working folder."""
    REMARK = 2
    """A fault that leaves the build passing."""
    NOTICE = 3
    """A warning of a kind that often explains a later error."""
    HARMLESS = 4
    """Looks like an error and is none."""
    IGNORED = 5
    """A job failed, and the build was told to go on."""
    SUCCESS = 6
    """A whole command succeeded, so whatever went wrong in it did not matter."""
    MILESTONE = 7
    """A stage succeeded. That clears errors in it, but not a failure that was announced."""
    PROPAGATED = 8
    """Passes on the failure of something else, as make's `Error 1` does."""
    WRAPPER_ERROR = 9
    """Announces a failure, and is its error unless it quotes or follows a more direct one."""
    FATAL = 10
    """An error that also announces that the tool gave up."""
    ERROR = 11
    """An error that fails its job."""
    HINT = 12
    """Usually harmless, but the best lead when a job fails and says nothing else."""
    POSSIBLE_ERROR = 13
    """An error that scripts often survive. It counts when a failure follows at once."""


ANNOUNCEMENTS = frozenset({Role.PROPAGATED, Role.WRAPPER_ERROR, Role.FATAL})
ERRORS = frozenset({Role.FATAL, Role.ERROR})
# A line of one of these roles counts as an error until the lines around it are weighed.
COUNTED = ERRORS | {Role.WRAPPER_ERROR}
# A line of one of these roles reports trouble, however slight.
COMPLAINTS = ANNOUNCEMENTS | ERRORS | {Role.HINT, Role.POSSIBLE_ERROR}
# A line of one of these roles may be the error only for lack of a better one.
WEAK = frozenset({Role.HINT, Role.POSSIBLE_ERROR})
# Other roles matter only beside these, so the bulk of a log is never searched for them.
SCANNED = frozenset(Role) - {Role.HARMLESS, Role.MILESTONE, Role.HINT, Role.POSSIBLE_ERROR}


# The tool of a format that any script or program may print.
GENERIC = "generic"


class Format(Struct, frozen=True):
    """One form of line."""

    role: Role
    tool: str
    cues: str
    """Literals between `|`, of which a fitting line holds one, in any case. They select lines
    from the raw log, so they must be rare in a good build and span no change of colour."""
    pattern: str
    """It is sought in the line without colour, prefix and indentation, and may capture `file`,
    `line`, `column`, `message`, `job`, and make's `level` and `status`."""
    opens_block: bool = False
    """The output that the line speaks of comes after it."""
    is_summary: bool = False
    """The line is a compiler's or linker's own summary. A configure check prints it too."""
    ends_command: bool = False
    """The command ends here. If the log goes on for long, a script tolerated the failure."""
    ends_step: bool = False
    """The line speaks for a whole CI step or job."""
    supersedes: tuple[str, ...] = ()
    """The tools whose errors this success cancels, if it does not speak for all."""

    @property
    def is_generic(self) -> bool:
        return self.tool == GENERIC
