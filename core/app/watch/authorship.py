"""Tells the user's edits from the build's own writes. The kernel does not say who wrote a file.

What changes between builds is the user's. What changes during one is the user's too, unless
there is a sign that the build wrote it: a spare rebuild costs less than a missed edit.
"""

import os
import re
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ...base.paths import MAKEFILES
from ...changes.products import BINARY_STARTS
from ...runs.request import Request
from ..file_times import modified_time
from .tree import FileChange

_SOURCE = re.compile(
    r"(?i)(?:\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|cuh?|hip|i[np]p|in[cl]?|f\d*|s|mm?|py[xi]?|rs|proto"
    r"|cmake|mk|build|toml)|makefile|cmakelists\.txt)$"
)
_READ_LIMIT = 1 << 20
# A file that changes in this many builds in a row, and never in between, is the build's: soon if
# only its numbers change, as in a time stamp, and otherwise later than a person would keep it up.
_STAMP_PATIENCE, _PATIENCE = 3, 20

Rewrites = Callable[[str, float], bool]
"""Whether the build had cause to write a file whose earlier content dates from that time."""


class _Checksums(NamedTuple):
    whole: int
    wording: int  # without the numbers

    @classmethod
    def of(cls, content: bytes) -> "_Checksums":
        return cls(zlib.crc32(content), zlib.crc32(content.translate(None, b"0123456789")))


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


class Authorship:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._named_outputs = _named_outputs(request)
        # The sources among them as they were before the build, with the time at which they were so.
        self._before: dict[str, tuple[int, float]] = {}
        for path in filter(os.path.isabs, self._named_outputs):
            self._note(path)
        self._created: set[str] = set()
        self._doubtful: dict[str, FileChange] = {}  # taken for the build's on the makefile's word
        self._doubtful_before: set[str] | None = None  # in the last build, if there was one
        self._contents: dict[str, _Checksums] = {}
        self._stamps: set[str] = set()  # seen to change in nothing but their numbers
        self._streaks: Counter[str] = Counter()
        self._in_this_build: set[str] = set()
        self._edited_by_hand: set[str] = set()
        self._given_up: dict[str, bool] = {}  # and whether the user has been told

    def take_given_up(self) -> list[str]:
        """Files newly taken for the build's for no better reason than that they keep changing."""
        paths = [path for path, is_told in self._given_up.items() if not is_told]
        self._given_up |= dict.fromkeys(paths, True)
        return paths

    def build_begins(self) -> None:
        self._streaks = Counter({path: self._streaks[path] + 1 for path in self._in_this_build})
        self._in_this_build, self._doubtful = set(), {}
        self._named_outputs = _named_outputs(self._request)

    def is_users(self, change: FileChange, during_build: bool) -> bool:
        path = change.path
        if not during_build:
            if path not in self._given_up:
                self._streaks.pop(path, None)
                self._edited_by_hand.add(path)
            self._contents.pop(path, None)
            if path in self._before:
                self._note(path)
            return not (change.modified and _content(path).startswith(BINARY_STARTS))
        if change.is_new and not is_source(path):
            self._created.add(path)
        if path in self._created or not self._named_outputs.isdisjoint(
            (path, os.path.basename(path))
        ):
            self._doubtful[path] = change
            return False
        return self._may_be_edit(path)

    def reconsider(
        self,
        is_unbuilt: Callable[[str], bool] | None,
        is_script: bool,
        rewrites: Rewrites,
    ) -> list[FileChange]:
        """A build writes its files before it reads them. So those that it has left unbuilt were
        edited after all, as a config.h that has a rule may be. A failed build gives no such
        proof, and no `is_unbuilt`: then any source that it did not create may have been edited.
        Nor does a script, whose objects are unknown, unless it wrote the file last time too.
        And a source with new content was edited unless the build had cause to write it."""
        changes, self._doubtful = self._doubtful, {}
        usual = changes.keys() if self._doubtful_before is None else self._doubtful_before
        self._doubtful_before = set(changes)

        def is_suspect(change: FileChange) -> bool:
            if is_unbuilt is None or (is_script and change.path not in usual):
                return self._was_a_source(change)
            return is_unbuilt(change.path)

        def is_unexplained(path: str) -> bool:
            before = self._before.get(path)
            self._note(path)
            return bool(
                before and before[0] != self._before[path][0] and not rewrites(path, before[1])
            )

        suspects = (x for x in changes.values() if is_unexplained(x.path) or is_suspect(x))
        return [change for change in suspects if self._may_be_edit(change.path)]

    def _note(self, path: str) -> None:
        if path in self._before or (is_source(path) and os.path.isfile(path)):
            self._before[path] = zlib.crc32(_content(path)), modified_time(path)

    @staticmethod
    def _was_a_source(change: FileChange) -> bool:
        return is_source(change.path) and not change.is_new

    def _may_be_edit(self, path: str) -> bool:
        content = _content(path)
        before, now = self._contents.get(path), _Checksums.of(content)
        is_by_hand = path in self._edited_by_hand
        if content:
            self._contents[path] = now
        elif path in self._stamps and not is_by_hand and os.path.exists(path):
            return False  # a generator empties its file first, and may take long to fill it
        is_rewritten = now == before and not is_by_hand and 0 < len(content) < _READ_LIMIT
        if is_rewritten or content.startswith(BINARY_STARTS):
            return False
        self._in_this_build.add(path)
        is_stamp = before and before.wording == now.wording and not is_by_hand
        if is_stamp:
            self._stamps.add(path)
        if self._streaks[path] + 1 < (_STAMP_PATIENCE if is_stamp else _PATIENCE):
            return True
        self._given_up.setdefault(path, False)
        return False


def _content(path: str) -> bytes:
    # Opening a FIFO would block.
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(_READ_LIMIT)
    return b""


def _named_outputs(request: Request) -> set[str]:
    """The paths that the command, its script or its makefile visibly writes to. If a variable
    hides a file's folder, only its name is given."""
    texts = []
    for step in request.steps:
        scripts = [os.path.join(step.cwd, word) for word in step.command if not is_source(word)]
        scripts += [os.path.join(request.build_folder, name) for name in MAKEFILES]
        texts += [" ".join(step.command), *(os.fsdecode(_content(path)) for path in scripts)]
    text = "\n".join(texts)
    written = re.findall(r"(?:>|\s-o\s|\btouch\s|\btee\s)\s*([^\s;&|)'\"]+)", text)
    targets = re.findall(r"(?m)^([^\s#:=][^\n:=]*):[^=\n]*\n\t", text)
    folders = {request.build_folder, *(step.cwd for step in request.steps)}
    return {
        os.path.basename(name) if "$" in name else os.path.normpath(os.path.join(folder, name))
        for name in [*written, *" ".join(targets).split()]
        for folder in map(os.path.realpath, folders)
    }
