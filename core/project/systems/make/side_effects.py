"""Reads what a make target would do to the user's files, besides building."""

import os
import re
from collections.abc import Iterator
from glob import glob

from ....base.files import read_text
from ....base.paths import inside
from ....base.walk import project_files
from .targets import Targets
from .variables import UNKNOWN

_MOST_ENTRIES = 10_000


def destroyed(targets: Targets, goal: str) -> list[str]:
    """The existing files that the goal's commands delete or write over."""
    folder = targets.makefile.folder
    patterns = (each for words in _commands(targets, goal, ".*") for each in _lost(words, folder))
    known = (pattern for pattern in patterns if UNKNOWN not in pattern)
    found = (os.path.join(folder, name) for p in known for name in glob(p, root_dir=folder))
    files = (file for path in found for file in (path, *_under(path)))
    return sorted(set(filter(os.path.isfile, files)))


def _lost(words: list[str], folder: str) -> Iterator[str]:
    yield from re.findall(r"(?<!>)> ?([^\s>]+)", " ".join(words))
    program = os.path.basename(words[0]).lstrip("@-+")
    operands = [word for word in words[1:] if word[0] != "-" and ">" not in word]
    if program in ("rm", "unlink") or (program == "sed" and any(w[:2] == "-i" for w in words)):
        yield from operands
    elif program in ("cp", "mv", "ln", "install") and operands[1:]:
        for source in operands[:-1]:
            is_folder = os.path.isdir(os.path.join(folder, operands[-1]))
            name = f"{operands[-1]}/{os.path.basename(source)}" if is_folder else operands[-1]
            if read_text(folder, source) != read_text(folder, name):
                yield name


def _under(path: str) -> Iterator[str]:
    return project_files(path, _MOST_ENTRIES) if os.path.isdir(path) else iter(())


def installed_outside(targets: Targets, goal: str, project_root: str) -> list[str]:
    """The places outside the project that the goal's installing targets name."""
    words = (word for words in _commands(targets, goal, r"install.*") for word in words[1:])
    known = (re.sub(r"^\$\{?HOME\}?", "~", word) for word in words if UNKNOWN not in word)
    paths = (os.path.join(targets.makefile.folder, os.path.expanduser(word)) for word in known)
    places = dict.fromkeys(map(os.path.normpath, paths))
    return [path for path in places if path != os.devnull and not inside(path, project_root)]


def _commands(targets: Targets, goal: str, pattern: str) -> Iterator[list[str]]:
    """The words of each command of the targets that the goal leads to, and the pattern fits."""
    reached, seen = [goal], {goal}
    for name in reached:
        following = list(targets.rule(name).prerequisites)
        parts = (part for line in targets.commands([name]) for part in re.split(r"[;&|]+", line))
        for words in filter(None, (re.findall(r"""[^\s"'()]+""", part) for part in parts)):
            if words[0].endswith("make"):
                following += words[1:]
            elif re.fullmatch(pattern, name) and (words[0] != "echo" or ">" in "".join(words)):
                yield words
        for each in following:
            if each in targets.makefile.rules and each not in seen:
                seen.add(each)
                reached.append(each)
