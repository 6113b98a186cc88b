"""Splits a `sh -c` script into simple commands, keeping where each word stands.

Only straight-line scripts are read. With a loop, a condition or a here-document, what runs and
where cannot be known from the text.
"""

import re
from typing import NamedTuple

_TOKEN = r"""(?xs)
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
    """Empty if the script is more than a list of simple commands and subshells."""
    commands, position, redirected, file_due = [], 0, False, False
    words: list[Word] = []
    token = re.compile(_TOKEN)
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


def _word(written: str, start: int, end: int) -> Word:
    if not re.search(r"""['"\\$`*?~]""", written):
        return Word(written, start, end, literal=True)
    import shlex

    expandable = re.sub(r"""(?s)\\.|'[^']*'|("(?:[^"\\]|\\.)*")""", _expandable_part, written)
    if re.search(r"[$`*?]|^~", expandable):
        return Word(written, start, end, literal=False)
    return Word("".join(shlex.split(written.replace("\\\n", ""))), start, end, literal=True)


def _expandable_part(quoted: re.Match[str]) -> str:
    return "$" if re.search(r"(?<!\\)[$`]", quoted[1] or "") else "_"
