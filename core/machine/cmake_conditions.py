"""Evaluates the condition of a CMake `if`, as far as the variables in it are known.

A value with `$` in it is not known.
"""

import os
from collections.abc import Mapping, Sequence

Certainty = bool | None  # None: it cannot be told

# No module that comes with CMake sets these, so they are unset unless the user or the project does.
LEFT_TO_THE_USER = ("CMAKE_CUDA_ARCHITECTURES", "CMAKE_CXX_STANDARD", "CMAKE_CUDA_STANDARD")
_FALSE = ("", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND")


def evaluate(words: Sequence[str], values: Mapping[str, str]) -> Certainty:
    if "(" in words:
        return None
    # CMake gives AND and OR equal precedence, from the left.
    result: Certainty = True
    join, start = both, 0
    for end, word in enumerate((*words, "AND")):
        if word in ("AND", "OR"):
            result = join(result, _term(words[start:end], values))
            join, start = both if word == "AND" else either, end + 1
    return result


def truth(value: str) -> Certainty:
    """Of a variable's value."""
    if value.upper() in _FALSE or value.upper().endswith("-NOTFOUND"):
        return False
    return None if "$" in value else True


def _term(words: Sequence[str], values: Mapping[str, str]) -> Certainty:
    match words:
        case ("NOT", first, *rest) if first != "NOT":
            return negated(_term((first, *rest), values))
        case ("EXISTS" | "IS_DIRECTORY", path) if os.path.isabs(path) and "$" not in path:
            return os.path.exists(path)
        case ("DEFINED", name) if "$" not in values.get(name, "$"):
            return bool(values[name]) or (False if name in LEFT_TO_THE_USER else None)
        case (left, "STREQUAL", right) if left in values:
            sides = values[left], values.get(right, right)
            return None if "$" in "".join(sides) else sides[0] == sides[1]
        case (word,) if word in values:
            return truth(values[word])
        case (word,) if truth(word) is False or word.upper() in ("1", "ON", "YES", "TRUE", "Y"):
            return truth(word)
    return None


def negated(value: Certainty) -> Certainty:
    return None if value is None else not value


def both(*values: Certainty) -> Certainty:
    if False in values:
        return False
    return None if None in values else True


def either(*values: Certainty) -> Certainty:
    return negated(both(*map(negated, values)))
