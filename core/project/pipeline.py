"""Turns a profile into the steps that bare `buildmedic` runs."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from glob import glob

from ..base import limits, tomlfile
from ..base.errors import UserError
from ..base.files import read_text
from ..base.paths import ASIDE
from ..base.units import parse_size
from ..runs.request import Request, Step
from .build_folder import as_typed_in
from .configuring import Configuring, split_words
from .profile import Profile
from .root import PROJECT_FILE
from .systems.knobs import PLACEHOLDER, fill_in
from .systems.locate import locate

_OPTIONS = "{options}"  # the one placeholder that stands for any number of words
_JOB_VARIABLES = ("CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS")


def pipeline(
    profile: Profile,
    root: str,
    cwd: str,
    environment: Mapping[str, str],
    steps: Sequence[str] = (),
    then: Sequence[str] = (),
    configure: Sequence[str] = (),
    max_memory: int | None = None,
) -> Request:
    """`steps` are NAME or NAME=ARGUMENTS, `then` shell commands to run last, and `configure` the
    words for the configure command, with each definition spelt -DNAME=VALUE. Changes nothing."""
    if not profile.steps:
        raise UserError(
            f"found no CMakeLists.txt, meson.build, configure, Makefile or setup.py in {root}; "
            "name the build command, as in `buildmedic make`"
        )
    source = os.path.normpath(os.path.join(root, profile.source))
    if not os.path.isdir(source):
        raise UserError(f"{root}/{PROJECT_FILE}: key 'profile.source': {source} is not a folder")
    setup = Configuring(profile, source, cwd, configure, environment)
    setup.refuse_a_copy()
    jobs = job_count(profile, environment, max_memory)
    values = {"root": root, "source": source, "build": setup.build_folder, "jobs": str(jobs)}
    values |= _programs(profile, environment)
    signs = (name for sign in profile.any_sign for name in glob(sign.file, root_dir=source))
    values["sign"] = next(signs, "")
    asked = _asked_steps(profile, steps)
    if configure and not any(_OPTIONS in step.command for step in profile.steps):
        raise UserError(f"the profile {profile.name!r} has no step that takes configure options")

    def fill(template: str) -> str:
        _check_placeholders(template, values, root)
        return fill_in(template, values)

    chosen: list[Step] = []
    for step in profile.steps:
        done = any(os.path.exists(os.path.join(source, fill(path))) for path in step.unless)
        is_due = setup.is_due() if done and _OPTIONS in step.command else False
        needed = not step.optional and (not done or is_due or setup.failed_last(step.name))
        if needed or step.name in asked:
            command: list[str] = []
            for word in step.command:
                command += setup.options(fill) if word == _OPTIONS else [fill(word)]
            defaults = {k: fill(v) for k, v in profile.variables.items() if k not in environment}
            variables = defaults | {k: fill(v) for k, v in step.variables.items()} | setup.variables
            folder = os.path.normpath(os.path.join(source, fill(step.cwd)))
            if not chosen and folder == setup.build_folder and not os.path.isdir(folder):
                chosen.append(Step("prepare", ("mkdir", "-p", folder), source))
            command += asked.get(step.name, ())
            if not command:
                raise UserError(f"the profile's step {step.name!r} has no command")
            command[0] = as_typed_in(folder, command[0])
            planned = Step(step.name, tuple(command), folder, tuple(variables.items()))
            if step.name == "build":
                build = locate(planned, environment)
                chosen += filter(None, [build.preparing_step()])
                planned = build.with_jobs(jobs) if build.ignores_job_variables else planned
            chosen.append(setup.adapted(planned))
    if profile.uses_configure_script and any(step.name == "configure" for step in chosen):
        chosen[:0] = _keeping_copies(source) if setup.build_folder == source else ()
    chosen += [Step("then", ("sh", "-c", script), cwd) for script in then]
    if not chosen:
        raise UserError(f"the profile {profile.name!r} has no step to run; choose one with --step")
    return Request(tuple(chosen), cwd, setup.build_folder, root, profile.name, max_memory)


def _keeping_copies(source: str) -> tuple[Step, ...]:
    """We chose to configure, so no makefile or config.h of the user's may be lost by it."""
    from .overwritten import overwritten_by_configuring

    folder = os.path.join(ASIDE, "before-configure")
    names = [
        name
        for name in overwritten_by_configuring(source)
        if read_text(source, name) != read_text(source, folder, name)
    ]
    copy = ("cp", "-pv", "--parents", "--backup=numbered", "--", *names, folder)
    commands = (("mkdir", "-p", folder), copy) if names else ()
    return tuple(Step("prepare", command, source) for command in commands)


def job_count(profile: Profile, environment: Mapping[str, str], max_memory: int | None) -> int:
    """What the user has set; else a job a core, as far as free memory allows."""
    values = (environment.get(name, "") for name in _JOB_VARIABLES)
    chosen = next((int(value) for value in values if value.isdecimal()), None) or profile.jobs
    memory = max_memory or limits.memory().available
    return chosen or max(1, min(limits.cpus(), memory // parse_size(profile.memory_per_job)))


def _programs(profile: Profile, environment: Mapping[str, str]) -> dict[str, str]:
    def which(name: str) -> str | None:
        return shutil.which(name, path=environment.get("PATH"))

    python = which("python3") or which("python") or "python3"
    generator = "Ninja" if which("ninja") or which("ninja-build") else "Unix Makefiles"
    values = {"python": python, "fastest_generator": generator}
    if any("{python_version}" in word for word in (*profile.defaults, *profile.options)):
        values["python_version"] = _python_version(python, environment)
    return values


def _python_version(python: str, environment: Mapping[str, str]) -> str:
    from ..base.process import run_command

    answer = run_command((python, "--version"), "/", environment, seconds=10, split_errors=True)
    if answer.no_answer:
        raise UserError(f"this project needs Python, but {answer.no_answer}")
    return ".".join(re.findall(r"\d+", answer.output)[:2])


def _asked_steps(profile: Profile, steps: Sequence[str]) -> dict[str, list[str]]:
    names, asked = [step.name for step in profile.steps], dict[str, list[str]]()
    for name, _, arguments in (text.partition("=") for text in steps):
        if name not in names:
            nearest = tomlfile.suggestion(name, names) or f"; it has {', '.join(names)}"
            raise UserError(f"the profile {profile.name!r} has no step {name!r}{nearest}")
        asked.setdefault(name, []).extend(split_words(arguments, "--step"))
    return asked


def _check_placeholders(template: str, values: Mapping[str, str], root: str) -> None:
    """Braces may be an awk program's, so only a near miss is taken for a mistake."""
    for name in set(re.findall(PLACEHOLDER, template)).difference(values):
        import difflib

        if nearest := difflib.get_close_matches(name, [*values, "options"], 1, 0.75):
            problem = f"unknown placeholder {{{name}}}; did you mean {{{nearest[0]}}}?"
            alone = f"{_OPTIONS} must be a word of its own"
            raise UserError(f"{root}/{PROJECT_FILE}: {alone if name == 'options' else problem}")
