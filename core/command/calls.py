"""Finds the programs that a command calls, through `env`, `nice` and `sh -c`; edits them.

Only straight-line scripts are read. With a loop, a condition or a here-document, what runs and
where cannot be known from the text.
"""

import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .compiler import CompileCommand
from .programs import Option, parse, tool_of

TOKEN = r"""(?xs)
    (?:[ \t]|\\\n)+ | \#[^\n]*
  | (?P<redirection> (?:\d*[<>]|&>)[>&]?[ \t]* )
  | (?P<operator> && | \|\| | \|& | [;&|()\n] )
  | (?P<word> (?: '[^']*' | "(?:[^"\\]|\\.)*" | \$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)
                | `[^`]*` | \\. | [^\s'"`\\;&|()<>] )+ )
"""
_KEYWORDS = frozenset({"if", "for", "while", "until", "case", "function", "select", "{", "<"})


class Word(NamedTuple):
    text: str  # without quotes if it is literal, else as written
    start: int
    end: int
    literal: bool  # false if the shell will expand something in it


class SimpleCommand(NamedTuple):
    words: tuple[Word, ...]  # without redirections
    operator: str  # the one that follows it; "" at the end
    redirected: bool


def simple_commands(script: str) -> list[SimpleCommand]:
    """The script's commands; none if it is more than a list of simple commands and subshells."""
    commands, position, redirected, file_due = [], 0, False, False
    words: list[Word] = []
    token = re.compile(TOKEN)
    while position < len(script):
        found = token.match(script, position)
        if not found or script.startswith("<<", position):
            return []
        position = found.end()
        if found["redirection"]:
            redirected = file_due = True
        elif found["operator"]:
            commands.append(SimpleCommand(tuple(words), found["operator"], redirected))
            words, redirected = [], False
        elif found["word"] and file_due:
            file_due = False
        elif found["word"]:
            if not words and found["word"] in _KEYWORDS:
                return []
            words.append(_word(found["word"], found.start(), position))
    return [*commands, SimpleCommand(tuple(words), "", redirected)]


_QUOTED = r"""(?s)\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)["]"""


def _word(written: str, start: int, end: int) -> Word:
    if not re.search(r"""['"\\$`*?~]""", written):
        return Word(written, start, end, literal=True)
    if re.search(r"[$`*?]|^~", re.sub(_QUOTED, _expandable_part, written)):
        return Word(written, start, end, literal=False)
    return Word(re.sub(_QUOTED, _unquoted, written), start, end, literal=True)


def _expandable_part(quoted: re.Match[str]) -> str:
    return "$" if re.search(r"(?<!\\)[$`]", quoted[3] or "") else "_"


def _unquoted(quoted: re.Match[str]) -> str:
    escaped, single, double = quoted.groups("")
    return escaped.strip("\n") + single + re.sub(r'\\(?:\n|([$`"\\]))', r"\1", double)


_REFERENCE = r"(?s)\\.|'[^']*'|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}"


def _expanded(word: Word, script: str, known: Mapping[str, str]) -> Word:
    """The word with its variables filled in. It stays as written if it needs more of a shell, or
    may become several words or none. Only in a setting is an unset variable taken to be empty."""
    written = script[word.start : word.end]
    if "\0" in written or not re.search("[$~`]", written):
        return word
    is_assignment = re.fullmatch(ASSIGNMENT, written)
    home = r"(?<=[=:])~(?=/)" if is_assignment and not re.search("['\"]", written) else "^~(?=/|$)"
    written = re.sub(r"\$\(pwd\)|`pwd`", "${PWD}", re.sub(home, "${HOME}", written))
    values: list[str] = []

    def marked(found: re.Match[str]) -> str:
        if not (name := found[1] or found[2]):
            return found[0]
        values.append(known.get(name, "" if "=" in written[: found.start()] else "$"))
        return "\0"

    text = re.sub(_REFERENCE, marked, written)
    is_split = not is_assignment and "\0" in re.sub(_QUOTED, "", text)
    plain = _word(text, word.start, word.end)
    if not plain.literal or re.search(r"[$`\s*?]" if is_split else "[$`]", "".join(values)):
        return word
    text = re.sub("\0", lambda _: values.pop(0), plain.text)
    return plain._replace(text=text) if text else word


ASSIGNMENT = r"(?s)([A-Za-z_]\w*)=(.*)"
SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
# Programs that run the rest of their command line, and their options that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "time": "-f -o",
    "timeout": "-k -s",
    "taskset": "",
    "stdbuf": "-i -o -e",
    "nohup": "",
    "exec": "",
    "command": "",
    "bear": "--output",
}
_WRAPPERS_WITH_AN_OPERAND = ("timeout", "taskset")


class Call(NamedTuple):
    """One program with its arguments, as the wrappers around it will start it."""

    program: str
    arguments: tuple[str, ...]
    cwd: str
    variables: tuple[tuple[str, str], ...] = ()  # set by the command itself

    @property
    def tool(self) -> str:
        return tool_of(self.program)

    @property
    def options(self) -> list[Option]:
        return parse(self.tool, self.arguments)

    def values(self, *names: str) -> list[str]:
        """The values of these options; the name "" gives the operands."""
        return [option.value for option in self.options if option.name in names]

    def value(self, *names: str) -> str | None:
        return next(reversed(self.values(*names)), None)

    def path(self, *names: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, *names))

    def without(self, *names: str) -> "Call":
        arguments = list(self.arguments)
        for option in reversed(self.options):
            if option.name in names:
                word = arguments[option.start]
                bundled = "" if word.startswith(option.name) else word.partition(option.name[1])[0]
                arguments[option.start : option.end] = [bundled] if bundled else []
        return self._replace(arguments=tuple(arguments))

    def adding(self, *arguments: str) -> "Call":
        """The call with more arguments, which go last but before any `--`."""
        old = self.arguments
        end = old.index("--") if "--" in old else len(old)
        return self._replace(arguments=(*old[:end], *arguments, *old[end:]))


def calls(command: Sequence[str], cwd: str) -> list[Call]:
    found: list[Call] = []

    def note(call: Call) -> Call:
        found.append(call)
        return call

    rewrite(command, cwd, note)
    return found


def compile_commands(command: Sequence[str], cwd: str) -> list[CompileCommand]:
    """The calls of a compiler in the command, as they are written."""
    found = calls(command, cwd)
    read = (CompileCommand.read((c.program, *c.arguments), c.cwd, c.variables) for c in found)
    return list(filter(None, read))


def only_compile_command(command: Sequence[str], cwd: str) -> CompileCommand | None:
    """The one call of a compiler in the command, with its response files written out. None if
    there are several, or if only a shell could tell what the words are."""
    if command[0] == "sh" and re.search(r"`|\$[({\w]", command[-1].replace("$ORIGIN", "")):
        return None
    found = compile_commands(command, cwd)
    return found[0].written_out() if len(found) == 1 else None


def rewrite(
    command: Sequence[str],
    cwd: str,
    edit: Callable[[Call], Call],
    variables: Sequence[tuple[str, str]] = (),
) -> tuple[str, ...]:
    """Passes each call through `edit`, and gives `variables` new values where the command sets
    them itself. Everything else stays as it was typed."""
    return _Rewriter(edit, dict(variables)).command(command, cwd, {})


class _Rewriter(NamedTuple):
    edit: Callable[[Call], Call]
    new_values: dict[str, str]

    def command(self, words: Sequence[str], cwd: str, outer: dict[str, str]) -> tuple[str, ...]:
        start, cwd = skip_wrappers(words, cwd)
        variables = dict(outer)
        prefix = self.assign(words[:start], variables)
        if start >= len(words):
            return prefix
        program, *arguments = words[start:]
        script = script_index(program, arguments)
        if script is not None:
            arguments[script] = self.script(arguments[script], cwd, variables)
            return (*prefix, program, *arguments)
        call = self.edit(Call(program, tuple(arguments), cwd, tuple(variables.items())))
        return (*prefix, call.program, *call.arguments)

    def assign(self, words: Sequence[str], variables: dict[str, str]) -> tuple[str, ...]:
        def assigned(word: str) -> str:
            if not (found := re.fullmatch(ASSIGNMENT, word)):
                return word
            variables[found[1]] = self.new_values.get(found[1], found[2])
            return f"{found[1]}={variables[found[1]]}"

        return tuple(map(assigned, words))

    def script(self, script: str, cwd: str, variables: dict[str, str]) -> str:
        subshells, changes = [], list[tuple[int, int, str]]()
        own: dict[str, str] = {}  # what the script has assigned, exported or not
        for words, operator, _ in simple_commands(script):
            known = ChainMap({"PWD": cwd}, own, variables, os.environ)
            words = tuple(_expanded(word, script, known) for word in words)
            old = new = tuple(word.text for word in words)
            if old[:1] in (("cd",), ("pushd",)):
                if len(old) == 1 or old[-1] == "-" or not words[-1].literal:
                    break  # from here on the folder is unknown
                cwd = os.path.normpath(os.path.join(cwd, old[-1]))
            elif old[:1] == ("popd",):
                break
            elif old[:1] == ("export",):
                new = self.assign(old, variables)
                self.assign(old, own)
            elif all(re.fullmatch(ASSIGNMENT, text) for text in old):
                new = self.assign(old, own)
            else:
                new = self.command(old, cwd, variables)
            changes += _respelled(script, words, new)
            if operator == "(":
                subshells.append((cwd, dict(variables), dict(own)))
            elif operator == ")" and subshells:
                cwd, variables, own = subshells.pop()
        for start, end, text in reversed(changes):
            script = script[:start] + text + script[end:]
        return script


def _respelled(
    script: str, words: Sequence[Word], new: Sequence[str]
) -> Iterator[tuple[int, int, str]]:
    """Puts new words in the places of the old, so that redirections between them survive."""
    import shlex

    written = {word.text: script[word.start : word.end] for word in words}

    def spell(text: str) -> str:
        if text in written:
            return written[text]
        found = re.fullmatch(ASSIGNMENT, text)
        return f"{found[1]}={shlex.quote(found[2])}" if found else shlex.quote(text)

    if list(new) != [word.text for word in words]:
        for index, word in enumerate(words):
            texts = new[index:] if index == len(words) - 1 else new[index : index + 1]
            yield word.start, word.end, " ".join(map(spell, texts))


def skip_wrappers(words: Sequence[str], cwd: str) -> tuple[int, str]:
    """Where the program stands among the words, and the folder in which it starts."""
    index, wrapper, operand_due = 0, "", False
    while index < len(words):
        word = words[index]
        if wrapper and word.startswith("-"):
            name, _, value = word.partition("=")
            if word in _WRAPPERS[wrapper].split() and index + 1 < len(words):
                index, value = index + 1, words[index + 1]
            if wrapper == "env" and name in ("-C", "--chdir"):
                cwd = os.path.normpath(os.path.join(cwd, value))
        elif operand_due:
            operand_due = False
        elif os.path.basename(word) in _WRAPPERS:
            wrapper = os.path.basename(word)
            operand_due = wrapper in _WRAPPERS_WITH_AN_OPERAND
        elif not re.fullmatch(ASSIGNMENT, word):
            break
        index += 1
    return index, cwd


def script_index(program: str, arguments: Sequence[str]) -> int | None:
    if os.path.basename(program) in SHELLS:
        for index, word in enumerate(arguments[:-1]):
            if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                return index + 1
    return None
