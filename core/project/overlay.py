"""Lays the stored overrides over a command. This runs before every build, so it imports little."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from ..base.errors import UserError
from ..command.folder import build_folder, main_call
from ..runs.request import Request, Step
from .build_folder import BuildFolder
from .overrides import Override, OverrideRecord, overrides_folder, scope_of, skipped, stored

_APPENDS_A_STANDARD = r"--eval=.* (\w+) \+= .*-std="
_VARIABLES_OF_ENTRIES = {
    r"CMAKE_C_FLAGS(:\w+)?|c_args": "CFLAGS",
    r"CMAKE_CXX_FLAGS(:\w+)?|cpp_args": "CXXFLAGS",
    r"CMAKE_CUDA_FLAGS(:\w+)?": "CUDAFLAGS",
    r"CMAKE_(EXE|SHARED|MODULE)_LINKER_FLAGS(:\w+)?|c(pp)?_link_args": "LDFLAGS",
}


def overlay(request: Request, environment: Mapping[str, str] = os.environ) -> tuple[Step, ...]:
    if not overrides_folder().is_dir():
        return request.steps
    return tuple(
        laid_over(step, stored(build_folder(step.command, step.cwd)), environment)
        for step in request.steps
    )


def laid_over(step: Step, overrides: tuple[Override, ...], environment: Mapping[str, str]) -> Step:
    outvoted, scope = set(), scope_of(step)
    own = [each for each in overrides if each.scope == scope]
    whole = [_with_secrets(each, step, environment) if each.withheld else each for each in own]
    for override in filter(None, whole):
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


def with_variables(
    records: Iterable[OverrideRecord], environment: Mapping[str, str]
) -> dict[str, str]:
    """The environment for configuring their folder. A fix may have installed the very tool."""
    step = Step("build", ("make",), "/")
    overrides = (each for record in records for each in record.overrides if each.is_variable)
    return {**environment, **dict(laid_over(step, tuple(overrides), environment).variables)}


def chosen_by(step: Step, override: Override, environment: Mapping[str, str]) -> str | None:
    """What the command or its environment says about the setting that `override` concerns."""
    from ..command.calls import calls

    call = main_call(step.command, step.cwd)
    if override.is_variable:
        return {**environment, **dict(step.variables), **dict(call.variables)}.get(override.name)
    if appended := re.match(_APPENDS_A_STANDARD, override.value):
        given = {**environment, **dict(step.variables), **dict(call.variables)}
        given |= dict(word.partition("=")[::2] for word in call.values(""))
        return " ".join(re.findall(r"-std=\S+", given.get(appended[1], ""))) or None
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
    from ..command.amend import amend

    if override.kind == "jobs":
        return _with_jobs(step, override, environment)
    if override.kind == "profile":
        return step  # it has chosen the steps
    if override.kind == "goal":
        call = main_call(step.command, step.cwd)
        is_default = call.tool == override.name and all("=" in word for word in call.values(""))
        return amend(step, arguments=override.value.split()) if is_default else step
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
        chosen = _from_a_variable(step, override, environment) if chosen is None else chosen
        return amend(step, entries=[(override.name, override.against(chosen))])
    if main_call(step.command, step.cwd).tool != override.name:
        return step
    if chosen and override.yields_to_standard_in(chosen) and override.value.startswith("--eval"):
        return step
    if chosen is None or override.value.startswith("--eval"):
        return amend(step, arguments=[override.value])
    name, _, value = override.value.partition("=")
    value = override._replace(name=name, value=value).against(chosen)
    return amend(step, arguments=[f"{name}={value}"])


def _cached(step: Step, name: str) -> str | None:
    """The user may have chosen anew without us; handed another compiler, CMake wipes its cache."""
    return BuildFolder(build_folder(step.command, step.cwd)).cache.get(name)


def _from_a_variable(step: Step, entry: Override, environment: Mapping[str, str]) -> str | None:
    """A first configure step takes its flags from the environment, unless an option has them."""
    names = (x for pattern, x in _VARIABLES_OF_ENTRIES.items() if re.fullmatch(pattern, entry.name))
    name = next(names, entry.name if re.fullmatch(r"[A-Z]+FLAGS|LIBS", entry.name) else "")
    if not name or BuildFolder(build_folder(step.command, step.cwd)).meson_options:
        return None
    return chosen_by(step, Override("variable", name, ""), environment)


def _with_secrets(
    override: Override, step: Step, environment: Mapping[str, str]
) -> Override | None:
    """Takes the secrets that were not stored from the environment, the command or the cache.
    None if they are in none of these."""
    from ..runs.masking import secrets_among, unmasked

    secrets = secrets_among((*step.command, _cached(step, override.name) or ""), environment)
    names = tuple(override.withheld.split())
    try:
        value, was = (unmasked(text, names, secrets) for text in (override.value, override.was))
    except UserError:
        return None
    return override._replace(value=value, was=was, withheld="")


def notices(request: Request, environment: Mapping[str, str]) -> Iterator[str]:
    """What to tell the user about stored fixes that `overlay` leaves out."""
    if not overrides_folder().is_dir():
        return
    yield from skipped(request)
    for override in stored(request.build_folder):
        if override.withheld and not any(
            _with_secrets(override, step, environment) for step in request.steps
        ):
            yield f"skipping the stored fix {override.describe()}: export {override.withheld} first"


def _with_program(step: Step, override: Override) -> Step:
    from ..command.calls import Call, rewrite

    def edit(call: Call) -> Call:
        return call._replace(program=override.value) if call.program == override.was else call

    return step._replace(command=rewrite(step.command, step.cwd, edit))


def _with_jobs(step: Step, override: Override, environment: Mapping[str, str]) -> Step:
    from .systems.locate import locate

    build = locate(step, environment)
    asked, jobs = build.jobs(), int(override.value)
    applies = str(asked) == override.was if override.name else not 0 < (asked or 0) <= jobs
    return build.with_jobs(jobs) if applies else step


def shell_lines(request: Request, environment: Mapping[str, str] = os.environ) -> tuple[str, ...]:
    """What to type to run the request, with its stored fixes, without buildmedic. The shell takes
    each secret from its variable."""
    from ..command.shell_line import shell_line
    from ..runs.masking import masked
    from ..runs.secrets import secrets_of, withhold

    steps = overlay(request, environment)
    secrets = secrets_of(environment, steps)
    return tuple(
        shell_line(
            safe.command,
            "" if step.cwd == request.cwd else step.cwd,
            {name: masked(value, secrets) for name, value in step.variables},
            secrets,
        )
        for step, safe in zip(steps, withhold(steps, secrets), strict=True)
    )
