"""The variables and arguments that fixes have stored for a build folder, laid over its commands.

This runs before every build, so it imports little.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..buildsystems.folder import build_folder, main_call, python_project
from ..errors import UserError
from ..files import read_text
from ..locations import folder_key, state_folder
from ..runs.request import Request, Step

FORMAT = 1
FLAG_LISTS = r".*(FLAGS|LIBS|LIBRARIES|_ARGS|_args)"

Kind = Literal[
    "variable",  # sets a variable of the environment
    "path",  # puts a folder first in one
    "flags",  # adds words to the end of one
    "entry",  # sets an option of the command that configures
    "argument",  # adds a word for the tool `name`
    "program",  # runs it in place of `was`
    "jobs",  # a ceiling; or, if `name` is "exactly", a count that replaces `was`
]


class Override(NamedTuple):
    kind: Kind
    name: str
    value: str
    was: str = ""  # what the user had chosen when the fix was made
    scope: str = ""  # see `scope_of`

    @property
    def is_variable(self) -> bool:
        return self.kind in ("variable", "path", "flags")

    def describe(self) -> str:
        return {
            "variable": f"{self.name}={self.value}",
            "path": f"{self.name}={self.value}:${self.name}",
            "flags": f"{self.name}+={self.value}",
            "entry": f"-D{self.name}={self.value}",
            "jobs": f"{self.name or 'at most'} -j{self.value}",
        }.get(self.kind, re.sub(r"^--eval=\S+: private override ", "", self.value))

    def against(self, chosen: str | None) -> str:
        """The value to use if the user now asks for `chosen`. A new choice of theirs wins; to a
        new list of flags the fix adds its own."""
        if not chosen or chosen in (self.was, self.value):
            return self.value
        if re.fullmatch(FLAG_LISTS, self.name.partition(":")[0]):
            added = self.value.removeprefix(self.was).strip()
            return chosen if f" {added} " in f" {chosen} " else f"{chosen} {added}"
        return chosen


def overrides_folder() -> Path:
    return state_folder() / "overrides"


def stored(folder: str) -> tuple[Override, ...]:
    """Those of a build folder, oldest first."""
    found: list[Override] = []
    for path in sorted(overrides_folder().glob(f"{folder_key(folder)}-*.json")):
        try:
            record = json.loads(path.read_bytes())
            if record["format"] != FORMAT:
                raise UserError(f"{path} was written by another version of buildmedic; use that")
            if record["build_folder"] == os.path.realpath(folder):
                found += map(_checked, record["overrides"])
        except FileNotFoundError:
            continue
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged; delete it to go on") from None
    return tuple(found)


def _checked(fields: list[str]) -> Override:
    override = Override._make(fields)
    is_text = all(isinstance(field, str) for field in fields)
    if not is_text or override.kind not in get_args(Kind):
        raise ValueError(fields)
    return override


def scope_of(step: Step) -> str:
    """Empty for a command that builds its folder. One that merely runs there, such as `gcc a.c`
    or `pip install NAME`, is known by what it builds, and shares its fixes with no other."""
    call = main_call(step.command, step.cwd)
    operands = call.values("", "-r", "--requirement")
    if call.tool == "compiler":
        return next((word for word in operands if "." in word), "")
    if call.tool == "python" and {"install", "wheel"} & {*operands} and not python_project(call):
        names = (re.split(r"[\[<>=!~@]", word)[0] for word in operands)
        return " ".join(os.path.basename(name) for name in names if name != "pip")
    return ""


def in_force(request: Request) -> tuple[str, ...]:
    """The summary of those that apply to the request."""
    found = stored(request.build_folder)
    scopes = {scope_of(step) for step in request.steps} if found else set()
    return summary(override for override in found if override.scope in scopes)


def summary(overrides: Iterable[Override]) -> tuple[str, ...]:
    """Without what a later fix has replaced, or an option that only repeats a variable."""
    latest = {(o.kind, o.name, o.kind in ("variable", "entry") or o.value): o for o in overrides}
    variables = [each for each in latest.values() if each.kind == "variable"]

    def repeats(entry: Override) -> bool:
        same = (each for each in variables if each.value == entry.value)
        return any(each.name == entry.name or os.path.isabs(each.value) for each in same)

    return tuple(o.describe() for o in latest.values() if o.kind != "entry" or not repeats(o))


def overlay(request: Request, environment: Mapping[str, str] = os.environ) -> tuple[Step, ...]:
    if not overrides_folder().is_dir():
        return request.steps
    return tuple(
        laid_over(step, stored(build_folder(step.command, step.cwd)), environment)
        for step in request.steps
    )


def laid_over(step: Step, overrides: tuple[Override, ...], environment: Mapping[str, str]) -> Step:
    outvoted, scope = set(), scope_of(step)
    for override in (each for each in overrides if each.scope == scope):
        # If CXX names another compiler now, our -DCMAKE_CXX_COMPILER must not beat it either.
        if (
            override.kind != "entry"
            or override.value not in outvoted
            or chosen_by(step, override, environment)
        ):
            step = _with(override, step, environment)
        if override.kind == "variable" and chosen_by(step, override, environment) != override.value:
            outvoted.add(override.value)
    return step


def chosen_by(step: Step, override: Override, environment: Mapping[str, str]) -> str | None:
    """What the command or its environment says about the setting that `override` concerns."""
    from ..buildsystems.calls import calls

    call = main_call(step.command, step.cwd)
    if override.is_variable:
        return {**environment, **dict(step.variables), **dict(call.variables)}.get(override.name)
    if override.kind == "entry":
        name = override.name.partition(":")[0]
        settings = [
            word for each in calls(step.command, step.cwd) for word in each.values("-D", "")
        ]
    else:
        name, settings = override.value.partition("=")[0], call.values("")
    matches = (re.fullmatch(rf"(?s){re.escape(name)}(:\w*)?=(.*)", word) for word in settings[::-1])
    return next((match[2] for match in matches if match), None)


def _with(override: Override, step: Step, environment: Mapping[str, str]) -> Step:
    from ..buildsystems.amend import amend

    if override.kind == "jobs":
        return _with_jobs(step, override, environment)
    if override.kind == "program":
        return _with_program(step, override)
    chosen = chosen_by(step, override, environment)
    if override.kind in ("variable", "flags"):
        return amend(step, variables=[(override.name, override.against(chosen))])
    if override.kind == "path":
        folders = filter(None, (override.value, chosen))
        return amend(step, variables=[(override.name, os.pathsep.join(folders))])
    if override.kind == "entry":
        chosen = _cached(step, override.name) if chosen is None else chosen
        return amend(step, entries=[(override.name, override.against(chosen))])
    if main_call(step.command, step.cwd).tool != override.name:
        return step
    if chosen is None:
        return amend(step, arguments=[override.value])
    name, _, value = override.value.partition("=")
    value = override._replace(name=name, value=value).against(chosen)
    return amend(step, arguments=[f"{name}={value}"])


def _cached(step: Step, name: str) -> str | None:
    """The user may have chosen anew without us; handed another compiler, CMake wipes its cache."""
    cache = read_text(build_folder(step.command, step.cwd), "CMakeCache.txt")
    found = re.search(rf"(?m)^{re.escape(name)}:\w+=(.*)", cache)
    return found[1] if found else None


def _with_program(step: Step, override: Override) -> Step:
    from ..buildsystems.calls import Call, rewrite

    def edit(call: Call) -> Call:
        return call._replace(program=override.value) if call.program == override.was else call

    return step._replace(command=rewrite(step.command, step.cwd, edit))


def _with_jobs(step: Step, override: Override, environment: Mapping[str, str]) -> Step:
    from ..buildsystems.locate import locate

    build = locate(step, environment)
    asked, jobs = build.jobs(), int(override.value)
    applies = str(asked) == override.was if override.name else not 0 < (asked or 0) <= jobs
    return build.with_jobs(jobs) if applies else step


def shell_lines(request: Request, environment: Mapping[str, str] = os.environ) -> tuple[str, ...]:
    """What to type to run the request, with its stored fixes, without buildmedic."""
    from .commands import shell_line

    return tuple(
        shell_line(step.command, "" if step.cwd == request.cwd else step.cwd, dict(step.variables))
        for step in overlay(request, environment)
    )
