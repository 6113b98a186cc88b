"""Notices a failure that left nothing in the log, because a script diverted or cut the errors."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ...analysis.analyser import Analyser
from ...analysis.findings import Failure, HiddenFailure
from ...base.files import read_end, read_start
from ...base.paths import COMPILED_SUFFIXES, MAKEFILES, is_object
from ...changes.products import is_binary
from ...command.script import UNKNOWN, ScriptCall
from ...diagnosis.finding import Finding
from ...project.systems.build import Build
from ...runs.folder import Run
from ..file_times import modified_time, written_by
from .commands import RunCommands, as_compile, is_a_check, may_be_shown, outputs
from .outputs import compiled_nothing
from .reading import CHUNK

_MOST_TARGETS, _END = 20, 1 << 16
_SHOWN = r"\*\*\* |FAILED: |\(ignored\)|: (?:fatal )?error: "
_SILENCING = r" -[co] .{0,2000}[2&]>"

_Sign = tuple[ScriptCall, str]


def silenced_failure(run: Run, build: Build) -> Finding | None:
    commands = RunCommands(run)
    for call, sign in chain(_of_compiles(run, build, commands), _of_builds(run, commands)):
        where = "did not reach the log"
        if os.path.isfile(call.stderr):
            where = f"went to {os.path.relpath(call.stderr, run.request.cwd)}"
        return Finding(
            "build-script-error",
            f"The build hid a failure: {sign}",
            f"The errors of {call.name.replace(UNKNOWN, 'a compiler')} {where}. "
            "Run it with no pipe or redirection, so that buildmedic can see them.",
            rule="silenced-failure",
        )
    return None


def _of_compiles(run: Run, build: Build, commands: RunCommands) -> Iterator[_Sign]:
    # An ordinary good build is spared the reading of its makefiles.
    texts = map(read_start, (str(run.log_path), *(f"{build.build_folder}/{x}" for x in MAKEFILES)))
    recipes_may_hide = build.keeps_stale_objects and any(map(_may_silence, texts))
    for call in commands.every if recipes_may_hide else commands.of_scripts:
        if call.is_certain and call.stderr and not (may_be_shown(call) and _shows_failure(run)):
            yield from ((call, sign) for sign in _signs_of_compile(call, run, build, commands))


def _of_builds(run: Run, commands: RunCommands) -> Iterator[_Sign]:
    """For each call of make or its like whose exit code would not have ended the script."""
    if all(call.on_failure == "stops" for call in commands.of_scripts):
        return
    is_shown = _shows_failure(run)
    is_alone = len(commands.builds) == 1 and not any(map(as_compile, commands.of_scripts))
    for call, build in commands.builds:
        has_run = call.is_certain or (
            _is_only_writer(call, commands) and written_by(run, call.stderr)
        )
        if call.on_failure == "stops" or not has_run or (is_shown and may_be_shown(call)):
            continue
        for name, inputs in build.graph.items():
            product, *first = (os.path.join(build.build_folder, x) for x in (name, *inputs[:1]))
            yield from ((call, sign) for sign in _stale(product, first, run))
        # A script that tests the result may have another way to build.
        if call.on_failure == "tested" and not is_alone:
            continue
        if written_by(run, call.stderr):
            yield from ((call, failure.text) for failure in _failures_in(call.stderr, run))
        elif is_alone and call in commands.unconfigured:
            yield call, f"{os.path.basename(build.build_folder)} has no makefile or build.ninja."
        else:
            lacking = (x for x in _unmade(build) if not commands.looks_at(x, call))
            yield from ((call, f"{os.path.basename(path)} was not made.") for path in lacking)


def _is_only_writer(call: ScriptCall, commands: RunCommands) -> bool:
    return not any(call.stderr in (x.stdout, x.stderr) for x in commands.of_scripts if x != call)


def _shows_failure(run: Run) -> bool:
    """A failure that the log shows has been judged by it."""
    end = read_end(run.log_path, _END).decode(errors="replace")
    return re.search(_SHOWN, read_start(str(run.log_path)) + end) is not None


def _may_silence(text: str) -> bool:
    return ("2>" in text or "&>" in text) and re.search(_SILENCING, text) is not None


def _signs_of_compile(
    call: ScriptCall, run: Run, build: Build, commands: RunCommands
) -> Iterator[str]:
    for product, inputs in outputs(call):
        yield from _stale(product, inputs, run)
        is_absent = not os.path.exists(product) and any(map(os.path.exists, inputs))
        if not is_absent or is_a_check(call):
            continue
        if commands.looks_at(product, call) or commands.looks_at(call.stderr, call):
            continue
        # A script that writes files of its own may be one that configures.
        writes = any(other.stdout for other in commands.every if other != call)
        is_only_work = call.on_failure == "tested" and not writes
        if call.on_failure == "unnoticed" or _is_ignored_main_program(product, build, commands):
            yield f"{os.path.basename(product)} was not made."
        elif is_only_work and compiled_nothing(build, run.request.project_root):
            yield "nothing was compiled."


def _is_ignored_main_program(product: str, build: Build, commands: RunCommands) -> bool:
    """Its rule may have another name, such as `all`."""
    linking = rf"-o ?\S*{re.escape(os.path.basename(product))}(?!\S)"
    return any(
        re.search(linking, step.command[-1])
        for target in filter(build.may_fail, build.graph)
        if commands.is_main_program(target)
        for step in build.recipe(target)
    )


def _unmade(build: Build) -> Iterator[str]:
    """The absent outputs of compiles and links. make deletes some objects once it has used them."""
    paths = {name: os.path.join(build.build_folder, name) for name in build.graph}
    absent = [name for name, path in paths.items() if not os.path.exists(path)]
    used = {x for name in paths.keys() - absent for x in build.graph[name]}
    # A recipe may start a sub-make, whose targets have whole paths, only under a condition.
    begun = {os.path.dirname(x) for x in paths.keys() - absent if is_object(x)}
    due = (x for x in absent if not os.path.isabs(x) or os.path.dirname(x) in begun)
    for name in islice((x for x in due if x not in used), _MOST_TARGETS):
        job = None if build.may_fail(name) else build.compile_command(name)
        if job and os.path.normpath(os.path.join(job.cwd, job.output)) == paths[name]:
            yield paths[name]


def _failures_in(log: str, run: Run) -> Sequence[Failure]:
    def standing(hidden: Sequence[HiddenFailure]) -> set[int]:
        from .unrecovered import unrecovered

        return unrecovered(run, [each for each in hidden if each.kind == "announced"])

    analyser = Analyser(quotes_warnings=False, unrecovered=standing)
    with suppress(OSError), open(log, "rb") as file:
        while chunk := file.read(CHUNK):
            analyser.feed(chunk)
    analyser.finish()
    return analyser.findings(exit_code=0).failures


def _stale(product: str, inputs: Sequence[str], run: Run) -> Iterator[str]:
    for source in (each for each in inputs if each.endswith(COMPILED_SUFFIXES)):
        is_older = modified_time(product) < modified_time(source) < run.started
        if is_older and is_binary(Path(product)):
            yield f"{os.path.basename(product)} is still older than {os.path.basename(source)}."
