"""The headers that a project's sources always include, and that are not its own."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...base.files import read_text
from ...base.paths import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ...base.walk import QUICK_ENTRIES, listing, project_files
from ...packages.need import Need

_HEAD_OF_A_FILE = 8192
_MOST_FILES = 300
_DIRECTIVE = re.compile(
    r"(?sm)/\*.*?\*/|^ *# *(ifndef +(\w+)\s*# *define +\2\b|if|endif|include *([<\"])([\w./+-]+))"
)
_TEMPLATE = r"[.-](in|cmake|cmakein|meson|example|sample|dist|default|template|tmpl|orig)$"
# Any project may have a header of such a name, so a package's is some other project's.
_ANY_PROJECTS = (
    r"(?i)((auto|app|build|git|local|my|project|user)[-_]?)?(conf(ig(uration)?)?|version|revision"
    r"|build(_?info)?|common|core|base|util(s|ity|ities)?|helpers?|misc|defs|defines|types|main|app"
    r"|globals?|const(ants)?|macros|settings|options|secrets?|credentials|keys|debug|log(ger|ging)?"
    r"|platform|compat|exports?|parser?|lexer|scanner|grammar|tokens?|[\w-]+\.tab|lex\.yy|stdafx|pch"
    r"|resources?|generated|gen|include|inc|src|lib|api|internal|private|tests?|data)(\.h(pp|h)?)?"
)
_INCLUDED_NAME = r'(?m)^[ \t]*#[ \t]*(?:include|embed)[ \t]*["<](?:[^">\n]*/)?([^">\n/]+)'
_OTHER_SYSTEM = re.compile(r"(?i)win(32|dows)|darwin|macos|osx|bsd|solaris|android|test|example")


def included_names(text: str) -> set[str]:
    """The names, without their folders, of the files that a source includes under any condition."""
    names = re.findall(_INCLUDED_NAME, text)
    # An assembler's directive may stand in a string of C.
    return {*names, *re.findall(r'\.inc(?:bin|lude)[ \t]+\\?"(?:[^"\n]*/)?([^"\n/\\]+)', text)}


def always_included(path: str) -> Iterator[str]:
    """The <headers> that a file begins with, outside every #if but its include guard."""
    return unconditional_includes(read_text(path, limit=_HEAD_OF_A_FILE), "<")


def unconditional_includes(text: str, openings: str = '<"') -> Iterator[str]:
    depth = 0
    for directive, _, opening, header in _DIRECTIVE.findall(text):
        depth += (directive == "if") - (directive == "endif")
        if header and depth <= 0 and opening in openings:
            yield header


def conditions_around(text: str, name: str) -> str:
    """The #if lines that are open where the name first occurs, which is where it is declared."""
    first = re.search(rf"\b{re.escape(name)}\b", text)
    before = text[: first.start()] if first else ""
    conditions: list[str] = []
    for directive, rest in re.findall(r"(?m)^[ \t]*#[ \t]*(if|elif|else|endif)(.*)", before):
        if directive != "if":
            del conditions[-1:]
        if directive != "endif":
            conditions.append("" if directive == "else" or rest.startswith("ndef") else rest)
    return " ".join(conditions)


def sources_in(folder: str) -> list[str]:
    names = (name for name in listing(folder) if name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES))
    return [os.path.join(folder, name) for name in names if not _OTHER_SYSTEM.search(name)]


def included_by(paths: Iterable[str]) -> list[Need]:
    headers = (header for path in list(paths)[:_MOST_FILES] for header in always_included(path))
    return [Need("header", name) for name in dict.fromkeys(headers)]


class OwnFiles:
    """Tells what the project has or makes itself. A distribution may have a copy of the project."""

    def __init__(self, project_root: str) -> None:
        self._root = project_root

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in project_files(self._root, QUICK_ENTRIES):
            plain = re.sub(_TEMPLATE, "", path)
            by_name.setdefault(os.path.basename(plain), []).append(plain)
        return by_name

    def __contains__(self, need: Need) -> bool:
        if need.kind == "header":
            if all(re.fullmatch(_ANY_PROJECTS, part) for part in need.name.split("/")):
                return True
            paths = self._paths.get(os.path.basename(need.name), ())
            return any(path.endswith(f"/{need.name}") for path in paths)
        if need.kind == "program" and need.name.endswith((".sh", ".py", ".pl")):
            return os.path.basename(need.name) in self._paths
        names = {
            "library": (f"lib{need.name}.a", f"lib{need.name}.so", f"lib{need.name}.pc"),
            "pkg-config": (f"{need.name}.pc",),
            "cmake": (f"{need.name}Config", f"{need.name}Config.cmake"),
            "program": (f"{need.name}.c", f"{need.name}.cc", f"{need.name}.cpp"),
            "python": (f"{need.name}.py",),
        }
        return any(name in self._paths for name in names.get(need.kind, ()))
