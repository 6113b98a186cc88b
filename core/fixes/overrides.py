"""The variables and arguments that fixes have stored for a build folder, laid over its commands.

This runs before every build, so it imports little.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..locations import state_folder
from ..runs.request import Request, Step

FORMAT = 1


class Override(NamedTuple):
    """`kind` is one of:

    set     the variable `name` is `value`
    append  `value` follows what the variable `name` holds, after a space
    path    the folder `value` comes first in the search path `name`
    """

    kind: str
    name: str
    value: str
    program: str = ""

    def describe(self) -> str:
        return f"{self.name}{'=' if self.kind == 'set' else '+='}{self.value}"


def overrides_folder() -> Path:
    return state_folder() / "overrides"


def stored(build_folder: str) -> tuple[Override, ...]:
    """Oldest first. For the header and the environment panel: each can `describe()` itself."""
    found: list[Override] = []
    for path in sorted(overrides_folder().glob("[0-9]*.json")):
        try:
            record = json.loads(path.read_bytes())
            if record["format"] == FORMAT and record["build_folder"] == build_folder:
                found += (Override(*fields) for fields in record["overrides"])
        except FileNotFoundError:
            continue
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged; delete it to go on") from None
    return tuple(found)


def overlay(request: Request, environment: Mapping[str, str] = os.environ) -> tuple[Step, ...]:
    return request.steps


def shell_lines(request: Request, environment: Mapping[str, str] = os.environ) -> tuple[str, ...]:
    """What to type to run the request, with its stored fixes, without buildmedic."""
    return ()
