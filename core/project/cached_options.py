"""Takes a skipped fix's options out of a CMake or meson folder, and puts them back when it holds
again.

The next build notices that the options have changed, and configures again by itself.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..base.files import write_atomically
from ..base.paths import CMAKE_CACHE
from .build_folder import BuildFolder
from .overlay import with_variables
from .overrides import Override, OverrideRecord, records_of


def cached_values(folder: str, overrides: Iterable[Override]) -> dict[str, str | None]:
    """What the cache holds for the options that the overrides are about to set."""
    built = BuildFolder(folder)
    names = [name for name, _ in _entries(overrides)]
    if not built.cache:
        options = built.meson_options
        return {name: options[name] for name in names if name in options and "_path" not in name}
    return {name: built.cache.get(name) for name in names}


def follow_conditions(folder: str) -> None:
    """An option that the user has changed since is left alone."""
    records = [record for record in records_of(folder) if record.cached_before]
    turned = [record for record in records if record.is_withdrawn != bool(record.lapse())]
    for record in (each for each in reversed(turned) if not each.is_withdrawn):
        _exchange(record, dict(_entries(record.overrides)), record.cached_before)
    for record in (each for each in turned if each.is_withdrawn):
        _exchange(record, record.cached_before, dict(_entries(record.overrides)))


def take_in_compilers(folder: str, command: Iterable[str], path: str) -> None:
    """On meeting another compiler, CMake would wipe its cache, and drop the command's options."""
    from shutil import which

    cache, changes = BuildFolder(folder).cache, {}
    for word in command:
        if found := re.fullmatch(r"-D(CMAKE_(?:C|CXX|CUDA)_COMPILER)(?::\w+)?=(.+)", word):
            name, program = found[1], which(found[2], path=path)
            if program and name in cache and program != which(cache[name], path=path):
                changes[name] = program
    if changes:
        _set_in_cache(folder, changes)


def _entries(overrides: Iterable[Override]) -> Iterator[tuple[str, str]]:
    entries = (each for each in overrides if each.kind == "entry" and not each.withheld)
    return ((each.name.partition(":")[0], each.value) for each in entries)


def _exchange(
    record: OverrideRecord, old: Mapping[str, str | None], new: Mapping[str, str | None]
) -> None:
    built = BuildFolder(record.build_folder)
    now = built.cache or built.meson_options
    changes = {
        name: new[name]
        for name in record.cached_before
        if now and old[name] in (None, now.get(name)) and new[name] != now.get(name)
    }
    if "CMAKE_CUDA_COMPILER" in changes:
        changes = dict.fromkeys(_found_in_the_toolkit(built, record)) | changes
    if changes and built.cache:
        _set_in_cache(record.build_folder, changes)
    elif changes and not _set_in_meson(record.build_folder, changes):
        return
    record._replace(is_withdrawn=not record.is_withdrawn).save()


def _found_in_the_toolkit(built: BuildFolder, record: OverrideRecord) -> Iterator[str]:
    """The entries that CMake must look for again in another toolkit."""
    from fnmatch import fnmatchcase

    from .systems.cmake.switches import OF_THE_TOOLKIT

    others = (name for name in built.cache if name not in record.cached_before)
    return (name for name in others if any(fnmatchcase(name, each) for each in OF_THE_TOOLKIT))


def _set_in_cache(folder: str, changes: Mapping[str, str | None]) -> None:
    path = Path(folder, CMAKE_CACHE)
    text = os.fsdecode(path.read_bytes())
    for name, value in changes.items():
        text = _with_entry(text, name, value)
        # CMake wipes the cache, with the user's options, if it knows of another compiler.
        if compiler := re.fullmatch(r"CMAKE_(C|CXX|CUDA)(?:_HOST)?_COMPILER", name):
            for known in Path(folder).glob(f"CMakeFiles/*/CMake{compiler[1]}Compiler.cmake"):
                known.unlink()
    mode = path.stat().st_mode
    write_atomically(path, os.fsencode(text))  # a full disk must not cut the cache short
    path.chmod(mode)


def _set_in_meson(folder: str, changes: Mapping[str, str | None]) -> bool:
    from ..base.process import run_command

    options = (f"-D{name}={value or ''}" for name, value in changes.items())
    environment = with_variables(records_of(folder), os.environ)
    return run_command(("meson", "configure", folder, *options), folder, environment).passed


def _with_entry(cache: str, name: str, value: str | None) -> str:
    """CMake refuses a comment that no entry follows, so the comment goes with its entry."""
    found = re.search(rf"(?m)^((?://.*\n)*{re.escape(name)}:\w+=).*\n", cache)
    start, end = found.span() if found else (len(cache), len(cache))
    head = found[1] if found else f"{name}:STRING="
    return cache[:start] + ("" if value is None else f"{head}{value}\n") + cache[end:]
