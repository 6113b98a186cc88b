"""The commands of a run as far as its scripts and makefiles tell them, and what each is to make."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile

from ...analysis.decide.ending import may_be_a_check
from ...base.files import read_start
from ...base.paths import COMPILED_SUFFIXES, HEADER_SUFFIXES, MAKEFILES, file_stem, is_object
from ...command.calls import Call
from ...command.compiler import CompileCommand
from ...command.folder import builds, python_project, runs_no_recipe
from ...command.script import UNKNOWN, ScriptCall, script_calls
from ...project.build_folder import BuildFolder
from ...project.subfolders import project_name
from ...project.systems.build import Build
from ...project.systems.locate import locate
from ...project.systems.reading import is_outdated
from ...runs.folder import Run
from ...runs.request import Step
from ..file_times import modified_time

_MOST_BUILDS, _MOST_RECIPES = 50, 300
_GENERATORS = (
    r"bison|b?yacc|f?lex|protoc|flatc|thrift|capnp|swig|[mu][io]c|rcc|re2c|ragel|gperf|lemon"
    r"|cython3?|[ny]asm|as|ld|ar|auto(?:re)?conf|automake"
)
_OTHER_BUILD_TOOLS = (
    r"\w*make\d*|scons|bazel(?:isk)?|waf|b2|bjam|gn|samu|tup|(?:intercept|scan)-build"
)
_LINKER = r"(?:\w+-)*ld(?:\.\w+)?"
_INTERPRETERS = r"python[\d.]*|perl|ruby|lua[\d.]*|node"
_OF_A_GENERATOR = r"(?i)gen|setup|build|compil|embed|\bmk|make|2[ch]\b"
_OF_A_SIDE_JOB = r"(?i)doc|man(?:page|ual)|test|lint|format|tags|changelog|clean"
_ASSUMING_OLD = ("-o", "--old-file", "--assume-old")
_LEAVING_ALONE = (
    *(":", "true", "echo", "printf", "tee", "cat", "head", "tail", "sed", "awk", "wc", "ls"),
    *("date", "sleep", "wait", "mkdir", "cp", "install", "chmod", "strip", "ar", "touch"),
)
_LOOKING = ("[", "[[", "test", "grep", "rm", "mv")
# What these tell about the machine or the checkout, a build can do without.
_INFORMING = ("git", "svn", "hg", "date", "hostname", "whoami", "uname", "lsb_release", "grep")


class RunCommands:
    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def of_scripts(self) -> list[ScriptCall]:
        run = self._run
        return [
            call
            for step in run.steps
            for call in script_calls(step.command, step.cwd, run.environment | dict(step.variables))
        ]

    @cached_property
    def builds(self) -> list[tuple[ScriptCall, Build]]:
        """The calls of make and its like, each with its build."""
        calls = (x for x in self.of_scripts if _builds(as_call(x)) and is_known(x.cwd, *x.words))
        return [
            (call, locate(Step("build", call.words, call.cwd), self._run.environment))
            for call in islice(calls, _MOST_BUILDS)
        ]

    @cached_property
    def every(self) -> list[ScriptCall]:
        """With the commands of those recipes which make would still run, phony ones among them."""
        return self.of_scripts + [x for call, build in self.builds for x in _due(call, build)]

    @cached_property
    def unconfigured(self) -> list[ScriptCall]:
        """The calls that were to build in a folder which nothing has set up."""
        return [
            call
            for call, build in self.builds
            if as_call(call).tool != "python" and call.is_certain
            if not as_call(call).values("--preset", "--workflow", "-f", "--file", "--makefile")
            if not BuildFolder(build.build_folder).has(*MAKEFILES, "build.ninja")
            if not self.looks_at(build.build_folder, call)
        ]

    def rewrites(self, path: str, dated: float) -> bool:
        """Whether the rule for a file of that time was due, or a command writes it every time."""
        for _, build in self.builds:
            folder = build.build_folder
            for target, inputs in build.graph.items():
                if os.path.realpath(os.path.join(folder, target)) == path:
                    return not all(
                        0 < modified_time(os.path.join(folder, x)) <= dated for x in inputs
                    )
        return any(
            is_known(name) and os.path.realpath(name) == path
            for call in self.every
            if call.is_certain
            for name in filter(None, (call.stdout, *map(call.path, _written_words(call))))
        )

    def making(self, path: str) -> list[ScriptCall]:
        """The calls of make and its like that have the file among their targets."""
        path = os.path.normpath(path)
        return [
            call
            for call, build in self.builds
            if path in build.graph or os.path.relpath(path, build.build_folder) in build.graph
        ]

    def is_main_program(self, path: str) -> bool:
        """Whether it has the project's name, as foo has in foo-1.2, or is all that is linked."""
        return os.path.basename(path).lower() in self._main_programs

    @cached_property
    def _main_programs(self) -> set[str]:
        root = self._run.request.project_root
        names = re.findall(r"AC_INIT\(\[?([\w+-]+)", read_start(f"{root}/configure.ac"))
        names.append(project_name(os.path.basename(root)))
        links = [
            os.path.basename(target)
            for _, build in self.builds
            for target, inputs in build.graph.items()
            if any(is_object(name) or name.endswith(COMPILED_SUFFIXES) for name in inputs)
            if not is_object(target)
        ]
        names += links if len(links) == 1 else ()
        return {name.lower() for name in names}

    def has_fallback(self, call: ScriptCall) -> bool:
        """Whether the script tests the call's result, and may run another build on that."""
        later = self.of_scripts[self.of_scripts.index(call) + 1 :]
        conditional = takewhile(lambda each: not each.is_certain, later)
        return call.on_failure == "tested" and any(
            builds(as_call(each)) or as_compile(each) for each in conditional
        )

    def is_only_work(self, call: ScriptCall) -> bool:
        """Whether no other program of the script's could have built anything."""
        scripts = {word for step in self._run.steps for word in step.command}
        others = (x for x in self.of_scripts if x.words[0] not in scripts)
        return all(x.name in (call.name, *_LEAVING_ALONE, *_LOOKING, *_INFORMING) for x in others)

    def looks_at(self, path: str, after: ScriptCall) -> bool:
        """Whether a later command or recipe may test, move or remove a file."""
        start = self.of_scripts.index(after) if after in self.of_scripts else 0
        later = self.of_scripts[start:]
        if not all(_is_plain(x) or x.path(x.words[0]) == path for x in later[1:]):
            return True
        recipes = (y for x, build in self.builds if x in later for y in _due(x, build))
        looking = (x for x in chain(later, recipes) if x.name in _LOOKING)
        named = (x.path(word) for x in looking for word in x.words[1:])
        return any(fnmatchcase(path, name) or path.startswith(f"{name}/") for name in named)


def _due(call: ScriptCall, build: Build) -> Iterator[ScriptCall]:
    folder, graph = build.build_folder, build.graph if build.has_own_makefiles else {}
    due = (name for name, inputs in graph.items() if is_outdated(folder, name, inputs))
    for step in (x for name in islice(due, _MOST_RECIPES) for x in build.recipe(name)):
        inner = script_calls(step.command, step.cwd, build.environment)
        yield from (x._replace(is_certain=x.is_certain and call.is_certain) for x in inner)


def _is_plain(call: ScriptCall) -> bool:
    """Whether it is known what the command does to the project's files."""
    if call.name in _LOOKING:
        return is_known(call.cwd, *call.words)
    if builds(as_call(call)):
        return is_known(call.cwd, *call.words) and not any("clean" in x for x in call.words[1:])
    return bool(call.name in _LEAVING_ALONE or as_compile(call))


def _written_words(call: ScriptCall) -> list[str]:
    is_writer = call.name in ("tee", "touch")
    return [word for before, word in pairwise(call.words) if is_writer or before == "-o"]


def _builds(call: Call) -> bool:
    asks_version = call.tool == "make" and call.values("-v")
    return builds(call) and not (asks_version or _leaves_work_out(call))


def _leaves_work_out(call: Call) -> bool:
    if call.tool == "make" and call.values(*_ASSUMING_OLD):
        return True
    return runs_no_recipe(call) or bool(call.values("--dry-run", "--help", "-h"))


def builds_all(build: Build) -> bool:
    """Whether make or ninja is to build its usual targets."""
    goals = {word for word in build.call.values("") if "=" not in word}
    return goals <= {"all"} and not _leaves_work_out(build.call)


def keeps_nothing(call: ScriptCall) -> bool:
    return not {os.devnull, "-fsyntax-only"}.isdisjoint(call.words)


def is_a_check(call: ScriptCall) -> bool:
    """Whether a compile keeps nothing, or its files have the names that checks give theirs."""
    names = (name for made, inputs in outputs(call) for name in (made, *inputs))
    return keeps_nothing(call) or any(map(may_be_a_check, names))


def is_known(*words: str) -> bool:
    return not any(UNKNOWN in word for word in words)


def may_be_shown(call: ScriptCall) -> bool:
    """Whether its errors go to the log, or into a pipe that may lead there."""
    return call.stderr in ("", UNKNOWN)


def as_call(call: ScriptCall) -> Call:
    return Call(call.words[0], call.words[1:], call.cwd)


def as_compile(call: ScriptCall) -> CompileCommand | None:
    """A variable of unknown value is taken for a compiler if its arguments are a compiler's. A
    linker that is called directly names its files in the same way."""
    command = CompileCommand.read(call.words, call.cwd)
    may_be_one = not is_known(call.words[0]) or re.fullmatch(_LINKER, call.name)
    if not command and may_be_one and {"-c", "-o"} & {*call.words}:
        command = CompileCommand(call.words, call.cwd)
    return command if command and command.values("") else None


def outputs(call: ScriptCall) -> Iterator[tuple[str, list[str]]]:
    """Each file that a compile or link makes, with what it is made from, where both are known."""
    if not (command := as_compile(call)):
        return
    operands = [call.path(each) for each in command.values("") if is_known(each)]
    if named := command.value("-o", "--output-file") or ("a.out" if command.links else ""):
        made = [(call.path(named), operands)]
    else:
        stems = ((file_stem(x), x) for x in operands)
        made = [(call.path(f"{stem}.o"), [x]) for stem, x in stems if "-c" in command.words]
    yield from (each for each in made if is_known(each[0]) and each[0] != os.devnull)


def writes_code(call: ScriptCall) -> bool:
    """Whether its output is redirected into a source or a header."""
    return call.stdout.endswith((*COMPILED_SUFFIXES, *HEADER_SUFFIXES))


def is_part_of_the_build(call: ScriptCall) -> bool:
    """Whether it configures, builds or generates code. A script's other work may fail."""
    words = call.words[1:] if re.fullmatch(_INTERPRETERS, call.name) else call.words
    if call.name in _INFORMING or {"--version", "-version", "--help"} & {*words}:
        return False
    is_script = words != call.words or "/" in call.words[0] or call.name.endswith(".sh")
    name = os.path.basename(next((word for word in words if word[:1] != "-"), ""))
    if is_script and re.search(_OF_A_SIDE_JOB, name) and not writes_code(call):
        return False
    names_code = any(word.endswith((*COMPILED_SUFFIXES, *HEADER_SUFFIXES)) for word in words)
    return bool(
        writes_code(call)
        or python_project(as_call(call))
        or as_call(call).tool not in ("", "python", "compiler", "ctest")
        or re.fullmatch(f"{_GENERATORS}|{_OTHER_BUILD_TOOLS}", call.name)
        or (names_code and "-o" in words)  # an unfamiliar compiler
        or (is_script and (names_code or re.search(_OF_A_GENERATOR, name)))
    )
