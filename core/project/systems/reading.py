"""What the readers of build files share: lines, recipes and the order of a graph."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from ...base.files import modified, read_text
from ...base.paths import existing_files
from ...command.calls import ASSIGNMENT, simple_commands
from ...runs.request import Step

Node = TypeVar("Node", bound=Hashable)
# For each target, what it is made from. An object's source stands before its headers.
Graph = dict[str, tuple[str, ...]]


def is_outdated(folder: str, target: str, inputs: Iterable[str]) -> bool:
    made = modified(folder, target)
    return not made or any(modified(folder, name) > made for name in inputs)


def prerequisites_first(
    goals: Iterable[Node], prerequisites: Callable[[Node], Iterable[Node]]
) -> Iterator[Node]:
    """Each node once, left to right and after all that it needs. Cycles are dropped."""
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(goals)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(prerequisites(node)))
                break
        else:
            pending.pop()
            if path:
                yield path.pop()


_HOUSEKEEPING = frozenset({":", "true", "echo", "printf", "mkdir", "mv", "rm", "touch"})


def job_from_recipe(lines: Sequence[str], cwd: str) -> Step | None:
    """The recipe as one step. Each line runs in a shell of its own. None if they do nothing."""
    jobs: list[Step] = []
    for line in lines:
        plain = _plain_commands(line, cwd)
        if plain is None:
            return _through_shell(lines, cwd)
        jobs += plain
    return _through_shell(lines, cwd) if len(jobs) > 1 else next(iter(jobs), None)


def _through_shell(lines: Sequence[str], cwd: str) -> Step:
    script = lines[0] if len(lines) == 1 else " && ".join(f"({line}\n)" for line in lines)
    return Step("job", ("sh", "-c", script), cwd)


def _plain_commands(line: str, cwd: str) -> list[Step] | None:
    """The line's commands, or None if it needs a shell."""
    commands, jobs = simple_commands(line), []
    for words, operator, redirected in commands:
        texts = tuple(word.text for word in words)
        if redirected or operator not in ("", "&&", ";", "\n"):
            return None
        if not texts or os.path.basename(texts[0]) in _HOUSEKEEPING or "cmake_echo_color" in texts:
            continue
        if not all(word.literal for word in words):
            return None
        if texts[0] == "cd":
            cwd = os.path.normpath(os.path.join(cwd, texts[-1]))
        else:
            prefix = ("env",) if re.fullmatch(ASSIGNMENT, texts[0]) else ()
            jobs.append(Step("job", prefix + texts, cwd))
    return jobs if commands else None


_SYSTEM_FOLDERS = ("/usr/", "/lib", "/opt/", "/nix/store/", "/Library/", "/Applications/")


def editable_files(names: Iterable[str], source: str, build: str) -> tuple[str, ...]:
    """The inputs of a build that someone may edit: not the system's, not generated ones."""
    # CMake records paths as the shell spelt them, through symbolic links.
    real = os.path.realpath
    source, build = os.path.join(real(source), ""), os.path.join(real(build), "")
    generated = os.path.join(build, "CMakeFiles/") if source.startswith(build) else build
    paths = dict.fromkeys(  # which, unlike a set, keeps what order there is for the sort
        path
        for path in existing_files(build, names)
        if not path.startswith(generated) and (path.startswith(source) or not _installed(path))
    )
    return tuple(sorted(paths))


def _installed(path: str) -> bool:
    return path.startswith(_SYSTEM_FOLDERS) or "/site-packages/" in path or "/share/cmake-" in path


def depfile_inputs(folder: str, depfiles: Iterable[str]) -> set[str] | None:
    """What the compiler's `-MD` files list; None if one of them is missing."""
    words: set[str] = set()
    for name in depfiles:
        if not (text := read_text(folder, name)):
            return None
        words.update(text.replace("\\ ", "\0").split())
    names = (word for word in words if word != "\\" and not word.endswith(":"))
    return {name.replace("\0", " ").replace("$$", "$").replace("\\#", "#") for name in names}
