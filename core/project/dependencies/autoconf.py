"""What a configure.ac requires, and what a failed configure script was looking for."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import takewhile

from ...base.files import read_start, read_text
from ...base.walk import project_files
from ...packages.need import Need, any_of, pkg_config_needs
from ...packages.table import provider
from .messages import named_in

_FATAL = re.compile(r"AC_MSG_(ERROR|FAILURE)|AC_ERROR|\bexit\b")
_TOKEN = re.compile(
    r"(?m)\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b(?![=+])(\()?|(?:^|;)\s*(if|case|fi|esac)\b"
)
# The argument that holds the action if it is not found.
_FAILURE_ARGUMENT = {"PKG_CHECK_MODULES": 3, "AC_CHECK_LIB": 3, "AC_SEARCH_LIBS": 3}
_PARSER_TOOLS = {"bison": ("PROG_YACC", "y"), "flex": ("PROG_LEX", "l")}
_OF_C = (".c", ".cc", ".cpp", ".cxx", ".c++")  # automake makes a.cc of a.yy or a.ll, and so on


def _script(source: str) -> str:
    text = read_start(f"{source}/configure.ac") or read_start(f"{source}/configure.in")
    return re.sub(r"(?m)(^\s*#|\bdnl\b).*", "", text)


def required(source: str) -> Iterator[Need]:
    """The checks outside every condition that end the script if they fail."""
    text, depth, end = _script(source), 0, 0
    values = dict(re.findall(r"(?m)^(\w+)=\"?([^\"\n$`]*)\"?$", text.replace("\\\n", " ")))
    yield from _parser_tools(source, text)
    for token in _TOKEN.finditer(text):
        if token.start() < end:
            continue
        depth += (token[3] in ("if", "case")) - (token[3] in ("fi", "esac"))
        arguments, end = _arguments(text, token.end()) if token[2] else ([], end)
        if depth > 0 or not arguments:
            continue
        macro, (first, second, *_) = token[1], (*arguments, "")
        otherwise = "".join(arguments[_FAILURE_ARGUMENT.get(macro, 2) :][:1])
        is_fatal = _FATAL.search(otherwise) and not re.search(r"_CHECK_|_SEARCH_|\bif\b", otherwise)
        if macro == "PKG_CHECK_MODULES" and (is_fatal or not otherwise):
            listed = re.sub(r"\$\{?(\w+)\}?", lambda name: values.get(name[1], "$"), second)
            yield from pkg_config_needs(re.sub(r"[][\\\"]", " ", listed))
        elif macro == "AC_CHECK_LIB" and is_fatal:
            yield Need("library", first)
        elif macro in ("AC_CHECK_HEADER", "AC_CHECK_HEADERS") and is_fatal:
            headers = [Need("header", name) for name in first.split()]
            yield from any_of(headers) if "break" in second else headers


def programs(source: str) -> Iterator[Need]:
    """The programs that configure.ac looks for, be they required or not."""
    text = _script(source)
    for call in re.finditer(r"\bAC_(?:CHECK|PATH)_(?:PROG|TOOL)S?\(", text):
        names = "".join(_arguments(text, call.end())[0][1:2]).split()
        yield from any_of(Need("program", name) for name in names)


def unexpanded_macros(source: str) -> list[Need]:
    """autoconf blames the macros in their arguments, such as AC_MSG_ERROR."""
    calls = re.findall(r"(?m)^\s*([A-Z][A-Z\d]*_[A-Z\d_]+)\((?!\))", read_text(source, "configure"))
    script = _script(source)
    return [Need("m4", name) for name in dict.fromkeys(calls) if name in script]


def skipped_macros(source: str) -> list[Need]:
    """Well-known macros that were lacking when configure was generated on this machine. The shell
    takes one without arguments for an unknown command, and goes on."""
    if not os.path.isdir(f"{source}/autom4te.cache"):
        return []
    names = re.findall(r"(?m)^[ \t]*([A-Z][A-Z\d]*_[A-Z\d_]+)$", read_text(source, "configure"))
    needs = (Need("m4", name) for name in dict.fromkeys(names))
    words = _script(source).split() if names else []
    return [need for need in needs if need.name in words and provider(need)]


def _parser_tools(source: str, text: str) -> Iterator[Need]:
    """A release usually comes with what they would generate."""
    for tool, (macro, letter) in _PARSER_TOOLS.items():
        made = {suffix.replace("c", letter): suffix for suffix in _OF_C}
        files = set(project_files(source, 5000)) if macro in text else set()
        parts = map(os.path.splitext, files)
        if any(suffix in made and stem + made[suffix] not in files for stem, suffix in parts):
            yield Need("program", tool)


def generators(source: str, regenerate: bool = False) -> Iterator[Need]:
    """The tools and other people's macros that it takes to make the configure script."""
    if not regenerate and glob.glob(f"{glob.escape(source)}/configure"):
        return
    text = _script(source)
    files = (path for path in project_files(source, 5000) if path.endswith(".m4"))
    own = text + "".join(read_start(path) for path in files if not path.endswith("/aclocal.m4"))
    defined = set(re.findall(r"(?:DEFUN\w*|define|ALIAS)\(\s*\[?(\w+)", own))
    yield from [Need("program", "autoreconf")] * bool(text)
    for macro in dict.fromkeys(
        re.findall(r"(?m)(?:^\s*|\[)([A-Z][A-Z0-9]*_[A-Z0-9_]+)(?=\(|\s*$)", text)
    ):
        if macro == "AM_GNU_GETTEXT_VERSION":
            yield Need("program", "autopoint")
        elif macro not in defined and provider(Need("m4", macro)):
            yield Need("m4", macro)


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """The arguments of the m4 call, which begin at `start`, and where the call ends."""
    arguments, quotes, parentheses = [], 0, 0
    for token in re.compile(r"[][(),]").finditer(text, start):
        sign = token[0]
        quotes += (sign == "[") - (sign == "]")
        if quotes > 0 or sign == "]":
            continue
        if not parentheses and sign in ",)":
            arguments.append(text[start : token.start()].strip().strip("[]").strip())
            start = token.end()
            if sign == ")":
                return arguments, start
        parentheses += (sign == "(") - (sign == ")")
    return [], len(text)


def sought(build_folder: str) -> list[Need]:
    """The needs of the checks in config.log that failed one after another just before the error."""
    log, found, _ = (
        read_text(build_folder, "config.log")
        .partition("## Cache variables")[0]
        .rpartition(": error: ")
    )
    checks = re.split(r"(?m)^configure:\d+: checking ", log)[1:] if found else []
    failed = takewhile(
        lambda check: not re.search(r"(?m): result: (?!no\b|not |$)", check), checks[:-7:-1]
    )
    needs: list[list[Need]] = []
    for check in failed:
        title = check.partition("\n")[0]
        said = "\n".join(line for line in check.splitlines() if not line.startswith("|"))
        program = re.fullmatch(r"for ([\w.+-]+)", title)
        if named := list(named_in(said)):
            needs.append(named)
        elif program and "conftest" not in check:
            needs.append([Need("program", program[1])])
    if needs and len(needs[0]) > 1 and needs[0][0].kind == "pkg-config":
        return needs[0]
    # The first of a row of searches is the author's first choice. Earlier rows may be optional.
    row = takewhile(lambda named: named[0].kind == needs[0][0].kind != "header", needs[1:])
    ordered = [*needs[:1], *row]
    if ordered and ordered[0][0].kind == "program":
        ordered.reverse()
    return any_of(need for named in (*ordered, *needs) for need in named)
