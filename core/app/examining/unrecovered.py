"""Decides by the files on disk which failures of a run that exited with 0 were never made good.

A failure is made good if this run made the failed command's output after all. It stands if an old
output was left in its place. Otherwise it stands unless the script or makefile expected it.
"""

import mmap
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...analysis.decide.ending import may_be_a_check
from ...analysis.findings import Failure, HiddenFailure
from ...analysis.formats.builders import UP_TO_DATE
from ...base.files import read_end, read_start
from ...base.paths import ASIDE, COMPILED_SUFFIXES, MAKEFILES, is_made_from, is_object
from ...base.walk import MOST_ENTRIES, walk
from ...changes.products import is_binary
from ...command.folder import builds, python_project
from ...command.script import ScriptCall
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ..file_times import modified_time
from ..plain_log import plain_log
from .commands import (
    RunCommands,
    as_call,
    as_compile,
    is_known,
    is_part_of_the_build,
    keeps_nothing,
    may_be_shown,
    outputs,
    writes_code,
)

_MOST_PROGRAMS, _LAST_WORDS, _LINES_TO_ANNOUNCEMENT = 200, 1000, 500
_ANNOUNCEMENT = rb"\[(?:\S+: )?([^\s\]]+)\] Error \d"
# These print a log, and build nothing.
_VIEWERS = ("cat", "zcat", "tail", "head", "grep", "less", "sed", "awk", "echo", "printf")
# A script may call make just in case there is something for it to do.
_NOTHING_TO_RUN = r"\*\*\* (?:No targets|No rule to make (?!.*needed by)|\S+: No such file or dir)"
_BUILDING = r"(?:make|\$[({]MAKE[)}]|ninja|cmake|meson|configure|cc|\+\+|clang|\$[({]?(?:CC|CXX))\b"
_NATIVE_TOOLS = ("make", "ninja", "cmake", "meson", "compiler")
_COMPILING = ("compiler", "nvcc", "linker")
_IGNORING = (
    r"(?m)^\.IGNORE\s*:\s*(?:#|$)"
    r"|^[^#\n]*(?:make|MAKE[)}]|MAKEFLAGS\s*[+:]?=)(?:[^;&|\n]*? )?"
    r"(?:-[ksr]*i[ksr]*|--ignore-errors)(?!\S)"
)
_OR_TRUE = r"(?m)(?:^|(?<=;))[^#;\n]*(?:make|MAKE[)}])[^;|\n]*\|\| *(?:true\b|:|exit 0)"
_DOCUMENTS = r"(?i)docs?|documentation|man|html|pdf|info|doxygen"
_NOT_RUN = r"(\S+): (?:(?:[Cc]ommand )?not found|No such file|Permission denied)"
_OUTERMOST_FRAME = r"Traceback \(most recent call last\):\n *File .*, in (\S+)"
_UNTIL_FI = r"(?:(?!\bfi\b)[\s\S]){0,400}?"
# `make a || make b`, `if ! make a; then make b`, and `if make a; then ... else make b`;
# and loops that try again.
_FALLBACK = (
    rf"(?m)^[^#\n]*?{_BUILDING}(?:[^;\n]|\\\n)*?\|\|(?:\s*\\\n)?"
    rf"(?:\s*[^\s;]*|\s*[({{][^)}}]{{0,400}}?){_BUILDING}"
    rf"|^[^#\n]*\bif (?:! \S*{_BUILDING}|\S*{_BUILDING}{_UNTIL_FI}\bel(?:se|if)\b)"
    rf"{_UNTIL_FI}{_BUILDING}|\buntil \S*{_BUILDING}|{_BUILDING}[^;\n]{{0,200}}&& *break"
)


def unrecovered(run: Run, hidden: Sequence[HiddenFailure]) -> set[int]:
    """The log lines of the failures that stand."""
    evidence = _Evidence(run)
    return {each.failure.log_line for each in hidden if evidence.stands(each)}


class _Evidence:
    """The run's commands, the files of the project, and what the run has made among them."""

    def __init__(self, run: Run) -> None:
        self._run, self._commands = run, RunCommands(run)

    def stands(self, hidden: HiddenFailure) -> bool:
        failure = hidden.failure
        if all(call.name in _VIEWERS for call in self._commands.of_scripts):
            return False
        if hidden.precedes_success and not any(map(_drops_exit_code, self._commands.of_scripts)):
            return False
        if hidden.kind == "install":
            own = (x for x in self._commands.every if python_project(as_call(x)))
            is_unheeded = any(x.on_failure == "unnoticed" or hidden.is_admitted for x in own)
            return is_unheeded and not self._is_in_passed_test(failure)
        if hidden.kind == "complaint" and self._left_an_old_output(failure):
            return True
        if hidden.kind == "complaint":
            # make would have said that a plain recipe failed.
            calls = _named_by(failure, self._commands.of_scripts) or [
                x for x in self._commands.unconfigured if as_call(x).tool in ("cmake", "meson")
            ]
            return self._broke_the_build(hidden, calls) and not self._is_in_passed_test(failure)
        source = failure.user_frame.file if failure.user_frame else failure.file
        if source and failure.line and not self._exists(source):
            return False  # a check's temporary file, or another build's log
        if self._is_in_passed_test(failure) or any(map(self._was_made, _targets(failure))):
            return False
        if hidden.kind == "announced":
            is_an_attempt = failure.is_from_configuring or re.search(_NOTHING_TO_RUN, failure.text)
            is_answered = (hidden.building_went_on and is_an_attempt) or self._was_answered(hidden)
            return not (is_answered or self._is_optional(failure))
        calls = _named_by(failure, self._commands.every)
        if failure.tool not in _COMPILING:
            return hidden.kind == "error" and self._broke_the_build(hidden, calls)
        return self._compile_stands(hidden, list(filter(as_compile, calls)))

    def _left_an_old_output(self, failure: Failure) -> bool:
        """Whether a compiler could not be run, and nothing else has made its output."""
        if not (found := re.search(_NOT_RUN, failure.text)) or self._has_fallback:
            return False
        calls = (x for x in self._commands.every if x.is_certain and x.words[0] == found[1])
        return any(self._is_old_binary(path) for call in calls for path, _ in outputs(call))

    def _broke_the_build(self, hidden: HiddenFailure, calls: list[ScriptCall]) -> bool:
        """Whether a compiler or a generator could not run or died, and the script just went on."""
        calls = [x for x in calls if x.on_failure != "stops" and may_be_shown(x)]
        if any(call.on_failure == "tested" for call in calls) and not hidden.is_admitted:
            return False
        if _was_caught(hidden.failure):
            return False
        if not hidden.failure.recognised:
            return any(writes_code(x) and self._is_empty(x.stdout) for x in calls)
        not_run = re.search(_NOT_RUN, hidden.failure.text)
        if not_run and any(
            x.words[0] == not_run[1] and self._commands.is_only_work(x) for x in calls
        ):
            return True
        return any(
            self._lacks_output(call) if as_compile(call) else is_part_of_the_build(call)
            for call in calls
        )

    def _compile_stands(self, hidden: HiddenFailure, calls: list[ScriptCall]) -> bool:
        """`calls` are the compiles that the error names."""
        failure, unit = hidden.failure, _translation_unit(hidden.failure)
        if not (calls or unit):
            calls = [x for x in self._commands.every if as_compile(x) and may_be_shown(x)]
        if hidden.kind != "ignored":
            calls = [call for call in calls if call.on_failure != "stops"]
        failed = list(filter(self._lacks_output, calls))
        products = self._products_of(unit) if unit else []
        if (calls and not failed) or (not calls and any(map(self._is_new, products))):
            return False
        certain = [path for call in failed if call.is_certain for path, _ in outputs(call)]
        old = [x for x in (*certain, *_targets(failure), *products) if self._is_old_binary(x)]
        is_written_now = any(map(self._is_new, self._named(unit)))
        has_another_way = self._has_fallback or may_be_a_check(unit)
        is_answered = failed and has_another_way and all(map(self._is_expected, failed))
        # An editor may have saved the source in the instant before the run.
        is_generated = any(modified_time(path) > self._run.started for path in self._named(unit))
        is_made_good = (is_written_now and is_generated) or any(map(self._is_new, products))
        if old and not (is_answered or is_made_good):
            return True
        is_a_check = may_be_a_check(unit) and (is_written_now or not failed)
        if is_a_check:
            return False
        if hidden.kind == "ignored":
            return self._ignores_everything(failure) or self._is_the_main_part(failure)
        if failed and not any(map(self._is_expected, failed)):
            return True
        if not (unit or failure.tool == "linker") or self._has_fallback:
            return False
        if hidden.is_admitted:
            return True
        return not (self._has_made_something(bool(failed)) or self._may_be_up_to_date(failed))

    def _may_be_up_to_date(self, checks: list[ScriptCall]) -> bool:
        """Whether the script builds more than these failed compiles, and that needed no work."""
        calls = self._commands.of_scripts
        compiles = any(as_compile(x) or as_call(x).tool == "compiler" for x in calls)
        is_the_scripts = compiles and all(x in calls for x in checks)
        return is_the_scripts and any(
            any(os.path.exists(x) and not is_object(x) for x, _ in outputs(call))
            if as_compile(call)
            else builds(as_call(call))
            for call in calls
            if call not in checks
        )

    def _is_expected(self, call: ScriptCall) -> bool:
        """Whether the script looks at how a compile went, or at whether its output is there."""
        made = {path for path, _ in outputs(call)}
        tests = (x for x in self._commands.every if x.name in ("[", "[[", "test"))
        is_looked_for = any(test.path(word) in made for test in tests for word in test.words)
        return call.on_failure == "tested" or is_looked_for or keeps_nothing(call)

    def _lacks_output(self, call: ScriptCall) -> bool:
        """If the script moves files, any new file of the output's name counts."""
        made = [path for path, _ in outputs(call)]
        moves = any(other.name == "mv" for other in self._commands.every)
        return not made or not all(
            self._was_made(os.path.basename(path) if moves and not os.path.exists(path) else path)
            for path in made
        )

    def _products_of(self, source: str) -> list[str]:
        """Its objects, or else the programs whose symbol table names it."""
        name = os.path.basename(source)
        paths = [path for each in self._paths.values() for path in each]
        if objects := [path for path in paths if is_made_from(path, name)]:
            return objects
        programs = (x for x in paths if os.access(x, os.X_OK) and is_binary(Path(x)))
        return [path for path in islice(programs, _MOST_PROGRAMS) if _mentions(path, name)]

    def _has_made_something(self, takes_archives: bool) -> bool:
        return any(
            self._is_new(path) and is_binary(Path(path))
            for name, paths in self._paths.items()
            if not is_object(name) and (takes_archives or not name.endswith(".a"))
            for path in paths
        )

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """By their last part."""
        request, paths = self._run.request, dict[str, list[str]]()
        for top in dict.fromkeys((request.build_folder, request.project_root, request.cwd)):
            for folder, _, names in walk(top, 2 * MOST_ENTRIES, (".git", ASIDE)):
                for name in names:
                    paths.setdefault(name, []).append(os.path.join(folder, name))
        return paths

    def _is_in_passed_test(self, failure: Failure) -> bool:
        return failure.log_line in self._lines_of_passed_tests

    @cached_property
    def _lines_of_passed_tests(self) -> set[int]:
        """`ctest -V` prints each test's output after its number. A test may expect an error."""
        if not any(b" Passed " in chunk for chunk in plain_log(self._run)):
            return set()
        running: dict[bytes, list[int]] = {}
        passed: set[int] = set()
        lines = (line for chunk in plain_log(self._run) for line in chunk.splitlines())
        for number, line in enumerate(lines, 1):
            if found := re.match(
                rb"(\d+): | *\d+/\d+ Test +#(\d+): .*?( Passed )?[ \d.]+sec$", line
            ):
                if found[1]:
                    running.setdefault(found[1], []).append(number)
                elif (own := running.pop(found[2], ())) and found[3]:
                    passed.update(own)
        return passed

    def _exists(self, name: str) -> bool:
        return os.path.exists(name) if os.path.isabs(name) else bool(self._named(name))

    def _named(self, name: str) -> list[str]:
        if os.path.isabs(name):
            return [name]
        ending = os.path.normpath(f"/{name}")
        return [
            path for path in self._paths.get(os.path.basename(name), ()) if path.endswith(ending)
        ]

    def _was_made(self, target: str) -> bool:
        """A recipe that fails may leave an empty file, through `> $@`."""
        return any(self._is_new(path) and os.path.getsize(path) for path in self._named(target))

    def _is_new(self, path: str) -> bool:
        """A clock that was wrong may have dated an old file in the future."""
        start = self._run.started - FILE_CLOCK_LAG
        return os.path.isfile(path) and min(modified_time(path), os.path.getctime(path)) >= start

    def _is_empty(self, path: str) -> bool:
        return is_known(path) and self._is_new(path) and not os.path.getsize(path)

    def _is_old_binary(self, name: str) -> bool:
        return any(is_binary(Path(x)) and not self._is_new(x) for x in self._named(name))

    def _ignores_everything(self, failure: Failure) -> bool:
        """`make -i` and `.IGNORE:` say nothing of which files a project can do without. A `-`
        before one recipe does."""
        folder = os.path.join(self._run.request.build_folder, failure.directory or "")
        makefiles = (read_start(os.path.join(folder, name)) for name in MAKEFILES)
        flags = f"make -{self._run.environment.get('MAKEFLAGS', '').lstrip('- ')}"
        return any(re.search(_IGNORING, text) for text in (*self._scripts, *makefiles, flags))

    def _is_the_main_part(self, failure: Failure) -> bool:
        """If a sub-make failed, the job is the outer one, and the next announcement names the
        output."""
        lines = (line for chunk in plain_log(self._run) for line in chunk.splitlines())
        after = islice(lines, failure.log_line, failure.log_line + _LINES_TO_ANNOUNCEMENT)
        said = next(filter(None, (re.search(_ANNOUNCEMENT, line) for line in after)), None)
        paths = (*_targets(failure), *([os.fsdecode(said[1])] if said else ()))
        named = filter(self._commands.is_main_program, paths)
        return any(not self._was_made(path) for path in named)

    def _is_optional(self, failure: Failure) -> bool:
        """Whether a recipe makes this very folder or target with `|| true`, which says what `-`
        does. A script may put that after the whole build, so there it counts only for documents."""
        top = self._run.request.build_folder
        folder = Path(os.path.normpath(os.path.join(top, failure.directory or "")))
        parts = [each for each in (folder, *folder.parents) if Path(top) in each.parents]
        names = {*(each.name for each in parts), failure.job} - {None, "all"}
        makefiles = (read_start(f"{each.parent}/{name}") for each in parts for name in MAKEFILES)
        lines = (x for text in (*self._scripts, *makefiles) for x in re.findall(_OR_TRUE, text))
        return any(
            word in names and (line.startswith("\t") or re.fullmatch(_DOCUMENTS, word))
            for line in lines
            for word in re.findall(r"[\w.+-]+", line)
        )

    @cached_property
    def _has_fallback(self) -> bool:
        """Whether the command, or a script that it runs, answers a failed build with another."""
        return any(re.search(_FALLBACK, text) for text in self._scripts)

    def _was_answered(self, hidden: HiddenFailure) -> bool:
        """Whether another build took the place of the failed one. It may have had no work."""
        failure, commands = hidden.failure, self._commands
        had_no_work = re.search(UP_TO_DATE, read_end(self._run.log_path, _LAST_WORDS))
        answered = [call for call, _ in commands.builds if commands.has_fallback(call)]
        if not (self._has_fallback and (hidden.building_went_on or (had_no_work and answered))):
            return False
        folder = os.path.join(self._run.request.build_folder, failure.directory or "")
        owners = commands.making(os.path.join(folder, failure.job)) if failure.job else []
        return not (answered and owners) or any(call in answered for call in owners)

    @cached_property
    def _scripts(self) -> list[str]:
        """The run's commands, and the scripts that they name."""
        texts = []
        for step in self._run.steps:
            words = {part for word in step.command for part in word.split()} | {"Makefile"}
            scripts = (os.path.join(step.cwd, word) for word in words)
            texts += [" ".join(step.command), *map(read_start, filter(os.path.isfile, scripts))]
        return [re.sub(r"(?m)^.{2000,}", "", text) for text in texts if "\0" not in text]


def _drops_exit_code(call: ScriptCall) -> bool:
    """Whether the script itself runs a build tool or a compiler, and goes on whatever happens."""
    return call.on_failure == "unnoticed" and as_call(call).tool in _NATIVE_TOOLS


def _named_by(failure: Failure, calls: list[ScriptCall]) -> list[ScriptCall]:
    """The calls that the error names: by their source, else by another word, else by program."""
    text = "\n".join(failure.context) if failure.tool == "python" else failure.text
    text = re.sub(r"^\S+: (?:line )?\d+: ", "", text)  # the script that tried to run a program
    said = {os.path.basename(word.rstrip(".")) for word in re.findall(r"[\w./+=-]+", text)}
    if unit := os.path.basename(_translation_unit(failure)):
        is_linked = failure.tool == "linker"
        names = {unit, f"{os.path.splitext(unit)[0]}.o"} if is_linked else {unit}
        named = [call for call in calls if names & {*map(os.path.basename, call.words[1:])}]
        return [call for call in named if not is_linked or "-c" not in call.words]
    by_program = [call for call in calls if call.name in said]
    is_telling = re.compile(r"\w\.\w|^-\w\w").search
    by_word = [
        call
        for call in (by_program if failure.tool == "shell" else by_program or calls)
        if said.intersection(map(os.path.basename, filter(is_telling, call.words)))
    ]
    return by_word or by_program


def _was_caught(failure: Failure) -> bool:
    """A traceback begins where its exception was caught. One that ends Python begins at the top."""
    frames = re.findall(_OUTERMOST_FRAME, "\n".join(failure.context))
    return bool(frames) and frames[-1] not in ("<module>", "_run_module_as_main")


def _translation_unit(failure: Failure) -> str:
    """The source that was being compiled, even if the error is in a header; or empty."""
    if failure.tool not in _COMPILING or not (failure.line or failure.tool == "linker"):
        return ""
    above = re.findall(r"(?m)(?:from |^)([^\s:(]+)[:(]", "\n".join(failure.context))
    names = (failure.file or "", *reversed(above))
    return next((name for name in names if name.endswith(COMPILED_SUFFIXES)), "")


def _mentions(program: str, source: str) -> bool:
    name = os.fsencode(source) + b"\0"
    with (
        suppress(OSError, ValueError),
        open(program, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return any(content.find(start + name) >= 0 for start in (b"\0", b"/"))
    return False


def _targets(failure: Failure) -> list[str]:
    """The files that the failed job was to make."""
    outputs = re.findall(r" -o +(\S+)", failure.command or "")
    wanted = re.findall(r"needed by [`'‘](.+?)['’]", failure.text)
    names = filter(None, (failure.job, *outputs, *wanted))
    return [os.path.normpath(os.path.join(failure.directory or "", name)) for name in names]
