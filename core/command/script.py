"""Reads a shell script for the commands that it may run, and for what it does if one fails.

Unlike calls.py, which edits commands and must be exact, this follows loops, conditions, functions
and variables as far as the text allows. `UNKNOWN` stands for whatever only a run could tell.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from glob import glob
from itertools import pairwise
from typing import Literal, NamedTuple

from ..base.files import read_text
from .calls import ASSIGNMENT, SHELLS, TOKEN, Call, script_index, skip_wrappers
from .folder import builds
from .programs import JOB_OPTIONS

UNKNOWN = "\0"

# A longer script was generated, as configure is, and looks after its own failures.
_LONGEST, _MOST_STATEMENTS, _DEEPEST = 100_000, 5000, 20
_HERE_DOCUMENT = r"(?ms)(?<!<)<<-? *['\"\\]?(\w+)['\"]?([^\n]*)\n.*?^\t*\1$"
_CLOSERS = {"if": "fi", "case": "esac", "{": "}", "(": ")"}
_CLOSERS |= dict.fromkeys(("for", "while", "until", "select"), "done")
_KEYWORDS = {*_CLOSERS, *_CLOSERS.values(), "then", "elif", "else", "do", "!"}
_JUMPS = ("exit", "return", "break", "continue")
_SETTING = ("shift", "read", "getopts", "declare", "typeset", "unset")
_EXPANDED = r"""(?sx) \\. | \$(?P<plain>[A-Za-z_]\w*|[\d@*])
    | \$\{(?P<name>\w+)(?:(?P<how>%%?|:?-)(?P<text>[\w.*+/-]*))?\}
    | \$\(.*\) | \$\{[^}]*\} | `[^`]*` | \$[?$!\#]"""
_OWN_PATH = r"\$\{BASH_SOURCE(?:\[0\])?\}|\$BASH_SOURCE"
_FINDING_A_PATH = (
    r"(dirname|realpath|readlink -f) (?:-- )?(.+)"
    r"|cd (?:-P )?(?:-- )?(.+?) *(?:[2&]?> ?/dev/null(?: 2>&1)? *)?(?:&&|;) *pwd(?: -P)?"
)

OnFailure = Literal["stops", "tested", "unnoticed"]


class ScriptCall(NamedTuple):
    words: tuple[str, ...]  # without wrappers and redirections
    cwd: str
    is_certain: bool  # it runs whenever the script ends with 0
    on_failure: OnFailure
    stdout: str = ""  # the file that the stream goes to, if any
    stderr: str = ""

    @property
    def name(self) -> str:
        return os.path.basename(self.words[0])

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, name))


@dataclass
class _Statement:
    """A simple command, a keyword, or a compound command with the statements in it."""

    words: list[str] = field(default_factory=list)
    redirections: list[tuple[str, str]] = field(default_factory=list)
    operator: str = ""  # the one that follows it
    body: list["_Statement"] | None = None

    @property
    def name(self) -> str:
        return "".join(self.words[:1])


@dataclass
class _Shell:
    cwd: str
    variables: dict[str, str]
    functions: dict[str, _Statement] = field(default_factory=dict)
    stops_at_errors: bool = False
    may_have_left: bool = False
    streams: tuple[str, str] = ("", "")  # where `exec` has sent them

    def copy(self) -> "_Shell":
        return replace(self, variables=dict(self.variables))


def script_calls(
    command: Sequence[str], cwd: str, environment: Mapping[str, str]
) -> list[ScriptCall]:
    """The programs that a command runs, through any shell scripts, in the order of the text."""
    outer = ScriptCall(tuple(command), cwd, True, "stops")
    return list(_Reader().program(outer, _Shell(cwd, dict(environment)), 0))


def _parse(script: str) -> list[_Statement]:
    text, token = re.sub(_HERE_DOCUMENT, r"\2", script), re.compile(TOKEN)
    top = _Statement([""], body=[])
    opened, current, position, redirection = [top], None, 0, ""
    while found := token.match(text, position):
        position, word, body = found.end(), found["word"], opened[-1].body
        assert body is not None
        is_first = not current or current.body is not None or current.words[:1] == ["function"]
        sign = word if word in _KEYWORDS and is_first else found["operator"]
        if found["redirection"]:
            redirection = found["redirection"].strip()
        elif sign in _CLOSERS:
            body.append(compound := _Statement([sign], body=[]))
            opened, current = [*opened, compound], None
        elif sign and sign == _CLOSERS.get(opened[-1].words[0]):
            current = opened.pop()
        elif sign and word:
            body.append(_Statement([word]))
            current = None
        elif sign and current:
            current.operator, current = sign, None
        elif word:
            if not current or (current.body is not None and not redirection):
                body.append(current := _Statement())
            if redirection:
                current.redirections.append((redirection, word))
            else:
                current.words.append(word)
            redirection = ""
    return top.body or []


def _expand(word: str, shell: _Shell) -> list[str]:
    def value(found: re.Match[str]) -> str:
        if found[0].startswith("\\"):
            return found[0].replace("\\\n", "")
        if found[0].startswith(("$(", "`")):
            return _substituted(found[0].removeprefix("$")[1:-1], shell)
        name = found["plain"] or found["name"] or ""
        known = shell.cwd if name == "PWD" else shell.variables.get(name)
        if found["how"] in ("-", ":-"):
            return known or found["text"]
        if known is not None and found["how"]:
            return re.sub(re.escape(found["text"]).replace(r"\*", "[^./]*") + "$", "", known)
        return UNKNOWN if known is None else known

    text = re.sub(_OWN_PATH, "$0", word.replace('"$@"', "$@"))
    text = word if word.startswith("'") else re.sub(_EXPANDED, value, text)
    try:
        fields = shlex.split(text[:_LONGEST]) if re.search(r"""['"\\]""", text) else text.split()
    except ValueError:
        return [UNKNOWN]
    if "*" not in text or UNKNOWN in shell.cwd + text:
        return fields
    return [name for each in fields for name in sorted(glob(each, root_dir=shell.cwd)) or [each]]


def _substituted(command: str, shell: _Shell) -> str:
    """The output of the commands with which scripts find their own folder."""
    if command.strip() == "pwd":
        return shell.cwd
    found = re.fullmatch(_FINDING_A_PATH, command.strip()) if command.count("$") < 9 else None
    path = " ".join(_expand(found[2] or found[3], shell)) if found else UNKNOWN
    if not found or UNKNOWN in path:
        return UNKNOWN
    if found[1] == "dirname":
        return os.path.dirname(path) or "."
    return os.path.normpath(os.path.join(shell.cwd, path))


def _on_failure(body: list[_Statement], at: int, outer: ScriptCall, shell: _Shell) -> OnFailure:
    end = at
    while body[end].operator in ("&&", "||", "|", "|&") and end + 1 < len(body):
        end += 1
    chain, rest = body[at : end + 1], body[end + 1 :]
    if chain[0].operator in ("|", "|&", "&"):
        return "tested" if outer.on_failure == "tested" else "unnoticed"
    # After `&&`, a command that only carries the work on does not answer a failure.
    takes_note = any(x.redirections or x.name in _JUMPS or "=" in x.name for x in chain[1:])
    asked = [*rest[:1], *((rest[0].body or ())[:1] if rest else ())]
    if takes_note or any(x.operator == "||" for x in chain):
        return "tested"
    if any("$?" in word for each in asked for word in each.words):
        return "tested"
    is_passed_on = not rest or (shell.stops_at_errors and len(chain) == 1)
    return outer.on_failure if is_passed_on or outer.on_failure == "tested" else "unnoticed"


class _Reader:
    """Each method is given the command around what it reads, whose properties are inherited."""

    def __init__(self) -> None:
        self._statements_left = _MOST_STATEMENTS

    def program(self, call: ScriptCall, shell: _Shell, depth: int) -> Iterator[ScriptCall]:
        start, cwd = skip_wrappers(call.words, call.cwd)
        if not (call := call._replace(words=call.words[start:], cwd=cwd)).words:
            return
        name, *arguments = call.words
        is_sourced = name in (".", "source")
        is_shell = is_sourced or call.name in SHELLS
        operands = [x for x in arguments if x[:1] != "-"] if is_shell else [name, *arguments]
        if (index := script_index(name, arguments)) is not None:
            text, operands = arguments[index], arguments[index + 1 :]
        elif operands and (is_shell or "/" in name) and UNKNOWN not in cwd + operands[0]:
            text = read_text(call.path(operands[0]), limit=_LONGEST + 1)
            text = text if is_shell or re.match(r"#!.*\b\w{0,2}sh\b|(?!#!)[^\0]*$", text) else ""
        else:
            text = ""
        if index is None:
            yield call._replace(words=tuple(operands)) if is_shell and operands else call
        if 0 < len(text) <= _LONGEST:
            inner = shell if is_sourced else _Shell(cwd, dict(shell.variables))
            options = " ".join([text.partition("\n")[0] * text.startswith("#!"), *arguments[:1]])
            inner.stops_at_errors |= bool(re.search(r" -[a-z]*e", options))
            _set_arguments(inner, operands[1:])
            if operands and not is_sourced:
                inner.variables["0"] = operands[0]
            yield from self._block(_parse(text), call, inner, depth + 1)

    def _block(
        self, body: list[_Statement], outer: ScriptCall, shell: _Shell, depth: int
    ) -> Iterator[ScriptCall]:
        for at, statement in enumerate(body):
            self._statements_left -= 1
            if self._statements_left < 0 or depth > _DEEPEST:
                return
            before = body[at - 1] if at else _Statement()
            if statement.words == ["{"] and (name := _function_named(body[max(at - 2, 0) : at])):
                shell.functions[name] = statement
                continue
            if before.operator == "||" and statement.words in (["exit"], ["exit", "$?"]):
                continue  # which would not have ended the script with 0
            is_a_condition = before.operator == "&&" and before.name not in ("cd", "mkdir")
            is_optional = is_a_condition or before.operator == "||" or shell.may_have_left
            call = outer._replace(
                cwd=shell.cwd,
                is_certain=outer.is_certain and not is_optional,
                on_failure=_on_failure(body, at, outer, shell),
                stdout=shell.streams[0] or outer.stdout,
                stderr=shell.streams[1] or outer.stderr,
            )
            call = _redirected(call, statement, shell)
            if statement.body is not None:
                yield from self._compound(statement, call, shell, depth + 1)
            elif statement.words and statement.words[0] not in _KEYWORDS:
                yield from self._simple(statement, call, shell, depth)

    def _compound(
        self, statement: _Statement, call: ScriptCall, shell: _Shell, depth: int
    ) -> Iterator[ScriptCall]:
        kind, body = statement.words[0], statement.body or []
        if kind in ("{", "("):
            yield from self._block(body, call, shell.copy() if kind == "(" else shell, depth)
            return
        if kind != "if" and call.on_failure == "stops" and not shell.stops_at_errors:
            call = call._replace(on_failure="unnoticed")
        if kind == "for" and body and body[0].words[1:2] == ["in"]:
            for value in [x for word in body[0].words[2:] for x in _expand(word, shell)]:
                shell.variables[body[0].words[0]] = value
                yield from self._block(body[1:], call, shell, depth)
            return
        starts = [at for at, x in enumerate(body) if x.name in ("then", "elif", "else", "do")]
        for start, end in zip([0, *starts], [*starts, len(body)], strict=True):
            is_tested = kind != "case" and (not start or body[start].words == ["elif"])
            part = call._replace(is_certain=call.is_certain and is_tested and not start)
            part = part._replace(on_failure="tested") if is_tested else part
            yield from self._block(body[start:end], part, shell, depth)

    def _simple(
        self, statement: _Statement, call: ScriptCall, shell: _Shell, depth: int
    ) -> Iterator[ScriptCall]:
        written = statement.words[statement.words[0] in ("export", "local", "readonly") :]
        assigned = [re.fullmatch(ASSIGNMENT, word) for word in written]
        if all(assigned):
            for name, text in (each.groups() for each in assigned if each):
                if inner := re.fullmatch(r'(?s)"?(?:\$\((.*)\)|`(.*)`)"?', text):
                    captured = call._replace(stdout=UNKNOWN)
                    found = self._block(
                        _parse(inner[1] or inner[2] or ""), captured, shell.copy(), depth + 1
                    )
                    # Most of what a script asks in this way, it can do without.
                    yield from (x for x in found if _builds_or_compiles(x))
                value = " ".join(_expand(text, shell))
                is_known = call.is_certain or shell.variables.get(name, value) == value
                shell.variables[name] = value if is_known else UNKNOWN
            return
        name, *arguments = [x for word in written for x in _expand(word, shell)] or [":"]
        if name in ("cd", "pushd", "popd"):
            is_known = bool(arguments) and arguments[-1] != "-"
            shell.cwd = call.path(arguments[-1]) if is_known else UNKNOWN
        elif name == "exec" and not arguments:
            shell.streams = call.stdout, call.stderr
        elif name == "eval":
            yield from self._block(_parse(" ".join(arguments)), call, shell, depth + 1)
        elif name in _SETTING or "+=" in name:
            changed = (re.split(r"\+?=", word)[0] for word in (name, *arguments))
            shell.variables |= dict.fromkeys([*changed, *"123456789@*"], UNKNOWN)
        elif name == "set":
            if sign := re.search(r"([-+])(?:[a-z]*e|o errexit)", " ".join(arguments)):
                shell.stops_at_errors = sign[1] == "-"
        elif name in _JUMPS:
            # A script that has ended with 0 did not leave with another code.
            shell.may_have_left |= name != "exit" or arguments in ([], ["0"], [UNKNOWN])
        elif name in shell.functions:
            _set_arguments(shell, arguments)
            yield from self._block(shell.functions[name].body or [], call, shell, depth + 1)
        else:
            # How many jobs a build runs does not change what it makes.
            words = [
                word.replace(UNKNOWN, "1")
                if before in JOB_OPTIONS or word.startswith(JOB_OPTIONS)
                else word
                for before, word in pairwise((name, *arguments))
            ]
            yield from self.program(call._replace(words=(name, *words)), shell, depth)


def _builds_or_compiles(found: ScriptCall) -> bool:
    call = Call(found.words[0], found.words[1:], found.cwd)
    return builds(call) or call.tool == "compiler"


def _function_named(before: list[_Statement]) -> str | None:
    """The name in a heading such as `f()` or `function f`, if these statements end with one."""
    words = [word for each in before for word in each.words]
    if before and before[-1].body == []:
        return words[-2] if words[1:] else None
    return words[-1] if words[-2:-1] == ["function"] else None


def _set_arguments(shell: _Shell, arguments: Sequence[str]) -> None:
    shell.variables |= {str(number): each for number, each in enumerate(arguments, 1)}
    shell.variables |= dict.fromkeys("@*", " ".join(arguments))


def _redirected(call: ScriptCall, statement: _Statement, shell: _Shell) -> ScriptCall:
    # What a pipe takes may never be shown.
    piped = UNKNOWN if statement.operator in ("|", "|&") else ""
    call = call._replace(stderr=piped) if statement.operator == "|&" else call
    for sign, word in statement.redirections:
        path = call.path("".join(_expand(word, shell)))
        if sign == "2>&":
            call = call._replace(stderr=piped or call.stdout)
        elif sign in ("2>", "2>>"):
            call = call._replace(stderr=path)
        elif sign in (">", ">>", "1>"):
            call = call._replace(stdout=path)
        elif sign in ("&>", "&>>", ">&") and not word.isdigit():
            call = call._replace(stdout=path, stderr=path)
    return call
