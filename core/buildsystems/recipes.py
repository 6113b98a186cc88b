"""Turns a recipe, which is shell text, into the one command that does its work."""

import os
import re
from collections.abc import Sequence

from .answers import JobCommand
from .calls import ASSIGNMENT
from .shell import simple_commands

_HOUSEKEEPING = frozenset({":", "true", "echo", "printf", "mkdir", "mv", "rm", "touch"})


def job_from_recipe(lines: Sequence[str], cwd: str) -> JobCommand | None:
    """Each line runs in a shell of its own. None if they do nothing."""
    jobs: list[JobCommand] = []
    for line in lines:
        plain = _plain_commands(line, cwd)
        if plain is None:
            return _through_shell(lines, cwd)
        jobs += plain
    return _through_shell(lines, cwd) if len(jobs) > 1 else next(iter(jobs), None)


def _through_shell(lines: Sequence[str], cwd: str) -> JobCommand:
    script = lines[0] if len(lines) == 1 else " && ".join(f"({line}\n)" for line in lines)
    return JobCommand(("sh", "-c", script), cwd)


def _plain_commands(line: str, cwd: str) -> list[JobCommand] | None:
    """None if the line needs a shell."""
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
            jobs.append(JobCommand(prefix + texts, cwd))
    return jobs if commands else None
