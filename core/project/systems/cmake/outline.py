"""Walks a project's CMake files without running them, to tell which commands will be reached.

It follows options, plain variables and simple conditions. Whatever depends on more is uncertain,
so that nothing is ever said to happen that might not. A value with `$` in it is not known.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...build_folder import is_on
from .script import CMakeScript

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
    """Whether if() takes a variable with this value for true."""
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
        case (word,) if truth(word) is False or is_on(word):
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


_FILE_LIMIT = 400
_ARCHITECTURES = "CMAKE_CUDA_ARCHITECTURES"
_REFERENCE = re.compile(r"\$\{([\w.-]+)\}")
_BLOCKS = ("if", "function", "macro", "foreach", "while")
_ONLY_READ = ("message", "mark_as_advanced", "set_property", "add_feature_info", "add_definitions")
_ASSIGNING = ("set", "unset", "list", "string")


class OutlinedCommand(NamedTuple):
    name: str
    arguments: tuple[str, ...]  # with the variables that are known filled in
    file: str
    folder: str  # from which its relative paths count
    reached: Certainty


class _Block(NamedTuple):
    reached: Certainty
    outer: Certainty
    taken: Certainty  # whether this or an earlier branch was


def outline(
    source_folder: str, options: Mapping[str, str], all_options: bool, most_files: int = _FILE_LIMIT
) -> list[OutlinedCommand]:
    """`all_options` is False if something else, such as setup.py, may set more of them."""
    apple = "ON" if os.uname().sysname == "Darwin" else "OFF"
    platform = {"UNIX": "ON", "APPLE": apple, "WIN32": "OFF", "MSVC": "OFF", "MINGW": "OFF"}
    unset = dict.fromkeys(LEFT_TO_THE_USER if all_options else (), "")
    values = {**platform, **unset, **options, "CMAKE_SOURCE_DIR": source_folder}
    files = filter(None, (options.get("CMAKE_TOOLCHAIN_FILE"), "CMakeLists.txt"))
    walk = _Walk(all_options, most_files)
    paths = (os.path.join(source_folder, file) for file in files)
    return [command for path in paths for command in walk.file(path, source_folder, values, True)]


def differs_from_default(source_folder: str, name: str, value: str) -> bool:
    """False also if the scripts do not plainly give the option's default."""
    commands = outline(source_folder, {}, all_options=False)
    named = (each for each in commands if each.arguments[:1] == (name,))
    defaults = [x for x in map(_default, named) if x is not None]
    is_switch = value.upper() in ("ON", "OFF")
    same = (x == value or "$" in x or (is_switch and truth(x) == truth(value)) for x in defaults)
    return bool(defaults) and not any(same)


def _default(command: OutlinedCommand) -> str | None:
    """The value of the option that the command declares, if it declares one."""
    rest = command.arguments[1:]
    if command.name == "option":
        return ";".join(rest[1:2])
    is_option = command.name == "set" and "CACHE" in rest and "FORCE" not in rest
    return ";".join(rest[: rest.index("CACHE")]) if is_option else None


class _Walk:
    def __init__(self, all_options: bool, most_files: int) -> None:
        self._all_options, self._most_files = all_options, most_files
        self._seen: set[str] = set()
        self._defined: set[str] = set()  # the project's functions and macros
        self._volatile: set[str] = set()  # the variables that these, or subfolders, may set

    def file(
        self, path: str, folder: str, values: dict[str, str], reached: Certainty
    ) -> Iterator[OutlinedCommand]:
        if path in self._seen or len(self._seen) >= self._most_files:
            return
        self._seen.add(path)
        blocks = [_Block(reached, reached, True)]
        not_returned: Certainty = True
        macros_open = functions_open = 0
        place = {
            "CMAKE_CURRENT_SOURCE_DIR": folder,
            "CMAKE_CURRENT_LIST_DIR": os.path.dirname(path),
        }
        for written in CMakeScript.read(path).commands:
            name, words = written.name, written.words
            values.update(place)  # an included file has changed them
            arguments = tuple([_expand(word, values) if "$" in word else word for word in words])
            macros_open += (name == "macro") - (name == "endmacro")
            functions_open += (name == "function") - (name == "endfunction")
            if name in ("function", "macro"):
                self._defined.update(word.lower() for word in words[:1])
            elif macros_open or "PARENT_SCOPE" in words or "FORCE" in words:
                self._volatile.update(words[:2] if name in _ASSIGNING else ())
            if name in _BLOCKS:
                holds = evaluate(arguments, values) if name == "if" else None
                blocks.append(_Block(both(blocks[-1].reached, holds), blocks[-1].reached, holds))
            elif name in ("elseif", "else") and len(blocks) > 1:
                holds = evaluate(arguments, values) if name == "elseif" else True
                _, outer, taken = blocks.pop()
                blocks.append(
                    _Block(both(outer, negated(taken), holds), outer, either(taken, holds))
                )
            elif name.removeprefix("end") in _BLOCKS and len(blocks) > 1:
                blocks.pop()
            elif name == "return" and not functions_open:
                not_returned = both(not_returned, negated(blocks[-1].reached))
            elif arguments:
                command = OutlinedCommand(
                    name, arguments, path, folder, both(blocks[-1].reached, not_returned)
                )
                yield command
                if command.reached is not False:
                    self._assign(command, values)
                    if name in ("add_subdirectory", "include"):
                        yield from self._enter(command, values)
            if name in self._defined or name == "add_subdirectory":
                _forget(self._volatile, values)

    def _enter(self, command: OutlinedCommand, values: dict[str, str]) -> Iterator[OutlinedCommand]:
        target = os.path.normpath(os.path.join(command.folder, command.arguments[0]))
        if command.name == "add_subdirectory":
            yield from self.file(f"{target}/CMakeLists.txt", target, dict(values), command.reached)
        else:
            modules = (f"{command.folder}/cmake", *values.get("CMAKE_MODULE_PATH", "").split(";"))
            choices = (target, *(f"{folder}/{command.arguments[0]}.cmake" for folder in modules))
            if found := next(filter(os.path.isfile, choices), None):
                yield from self.file(found, command.folder, values, command.reached)

    def _assign(self, command: OutlinedCommand, values: dict[str, str]) -> None:
        name, *rest = command.arguments
        if command.name in ("project", "enable_language") and "CUDA" in command.arguments:
            # Enabling CUDA gives it the compiler's default.
            values[_ARCHITECTURES] = values.get(_ARCHITECTURES) or "${default}"
        if command.name == "project":
            values["PROJECT_SOURCE_DIR"] = values[f"{name}_SOURCE_DIR"] = command.folder
        elif (default := _default(command)) is not None:
            sure = command.reached and self._all_options
            values[name] = values.get(name) or (default if sure else f"${{{name}}}")
        elif command.name in ("set", "unset") and "PARENT_SCOPE" not in rest:
            value = ";".join(rest[: rest.index("CACHE")] if "CACHE" in rest else rest)
            # A value that may or may not be set stays a reference, which counts as unknown.
            sure = command.reached or name == "CMAKE_MODULE_PATH" or values.get(name) == value
            values[name] = value[:4096] if sure else f"${{{name}}}"
        elif command.name == "list" and rest[:1] == ["CMAKE_MODULE_PATH"]:
            values[rest[0]] = ";".join((values.get(rest[0], ""), *rest[1:]))
        elif command.name not in _ONLY_READ:
            # list(), string() and the project's own macros may change any variable they name.
            _forget(command.arguments, values)


def _forget(names: Iterable[str], values: dict[str, str]) -> None:
    values.update({name: f"${{{name}}}" for name in names if name in values})


def _expand(word: str, values: Mapping[str, str]) -> str:
    return _REFERENCE.sub(lambda reference: values.get(reference[1], reference[0]), word)
