"""Collects the edits that call for a rebuild, and says when they have stopped coming."""

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import chain, filterfalse
from pathlib import Path
from typing import NamedTuple

from ...base.errors import UserError
from ...base.files import modified
from ...base.paths import C_FAMILY_SUFFIXES, CMAKE_CACHE, COMPILED_SUFFIXES, is_object
from ...changes.includers import Includers
from ...changes.products import is_binary
from ...changes.remaking import have_remade
from ...project.root import project_root
from ...project.systems.build import Build
from ...project.systems.reading import editable_files
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...remedies.planning.scripts import mentions
from ...runs.folder import Run
from ...runs.request import Request
from .authorship import Authorship, Rewrites, is_source
from .ignoring import SED_DRAFT, IgnoreRules
from .new_flags import Recipes, may_set_flags
from .notifier import Notifier
from .overtaken import outdate_since
from .tree import FileChange, Tree

MOST_FILES = 1_000_000
_MOST_NAMED = 100
# One whole file is a save, and is built at once. Anything else may be the start of more.
_QUIET_SECONDS = 0.15
# A lock that git left behind in a crash must not hold the rebuild up for ever.
_LONGEST_GIT_SECONDS = 20.0
_OF_TESTS = r"(?i)/(?:tests?|test_?data|data|fixtures?)/"
_GLOB = r"(?i)\b(?:file\s*\(\s*GLOB(?![^)]*CONFIGURE_DEPENDS)|aux_source_directory)"
_DOCUMENTS = (".md", ".rst", ".adoc")
_SYSTEM_FOLDERS = (
    "/usr/include/",
    "/usr/lib",
    "/usr/share/",
    "/usr/local/cuda",
    "/usr/bin/",
    "/lib",
)


class Inputs(NamedTuple):
    """The files that a build is known to read."""

    paths: frozenset[str]
    is_complete: bool
    """If not, as after a failed build, any edit in the tree counts, and `paths` are the others."""


class Watcher:
    def __init__(self, request: Request, build: Build, ignore: tuple[str, ...], poll: bool) -> None:
        self.root = os.path.realpath(project_root(build.source_folder))
        self._project_root = request.project_root
        self._build_folder = os.path.realpath(build.build_folder)
        # What follows the build, such as tests, has inputs that no build system names.
        self._has_follow_up = request.steps[-1].name != "build"
        self._ignoring = IgnoreRules(self.root, build, ignore)
        self._tree = Tree(self.root, self._ignoring)
        for count, _ in enumerate(self._tree.scan(names_only=True)):
            if count >= MOST_FILES:
                raise UserError(f"{self.root} holds over {MOST_FILES:,} files: too many to watch")
        self._notifier = Notifier(self._tree, poll)
        # This sets the watches, and only then reads the files' times.
        self._notifier.changes(0, threading.Event())
        self.authorship = Authorship(request)
        self._recipes = Recipes()
        self.edits: dict[str, None] = {}  # an ordered set
        self._undecided: list[FileChange] = []
        self._gone: set[str] = set()  # sources and headers that were there before
        self._overtaken: dict[str, int] = {}  # when each was edited last, in nanoseconds
        self._inputs: frozenset[str] | None = None
        self._inputs_are_current = False
        self._has_new_listing = False  # a source has come or gone
        self._last_edit = self._calm_at = 0.0

    @property
    def polling_reason(self) -> str | None:
        return self._notifier.polling_reason

    def listen(self, seconds: float, latest_run: Callable[[], Run], stop: threading.Event) -> None:
        changes = self._notifier.changes(seconds, stop)
        latest = latest_run()  # a key or a fix may have started another during the wait
        # The lock is asked first: the recorder writes the ending and only then lets go.
        is_alive = bool(changes) and latest.recorder_is_alive()
        ending = latest.ending() if changes else None
        for change in changes:
            written = change.modified or 0
            if written < latest.started - 1:
                # Deleted, or moved into place: all we know is that it was a moment ago.
                written = time.time() - 0.1
            during_build = written <= ending.time if ending else is_alive
            if self.authorship.is_users(change, during_build):
                self._undecided.append(change)
                self._date_if_put_back(change, latest)
                if during_build and change.modified and not self._preceded(change.path, latest):
                    self._overtaken[change.path] = modified(change.path)
        self._decide()

    def _date_if_put_back(self, change: FileChange, latest: Run) -> None:
        """`mv`, `cp -p` and tar give a file its old time, by which nothing would be out of date."""
        is_back = change.path in self._gone
        self._gone.discard(change.path)
        if change.modified is None and change.path.endswith(C_FAMILY_SUFFIXES):
            self._gone.add(change.path)
        if change.modified and (is_back or not change.is_new) and is_source(change.path):
            with suppress(OSError):
                status = os.stat(change.path)
                # A file that comes back with its folder has no time that shows it.
                changed = max(status.st_ctime, os.lstat(change.path).st_ctime, latest.started)
                if status.st_mtime < (time.time() if is_back else changed) - 1:
                    os.utime(change.path)
                    self._tree.look_at([change.path])

    def forget_built(self, run: Run) -> None:
        """A run that a fix or a key started has seen the edits before it, the fix's among them."""
        for path in self.edits.keys() - self._overtaken.keys():
            if self._preceded(path, run):
                del self.edits[path]
        # A program that was seen while the linker had removed or only begun it is no edit.
        for path in [x for x in self.edits if not is_source(x) and is_binary(Path(x))]:
            del self.edits[path]

    def _preceded(self, path: str, run: Run) -> bool:
        """Whether the file was as it is now when the run began. A server's clock cannot tell."""
        with suppress(OSError):
            changed = max(os.lstat(path).st_ctime, os.stat(path).st_ctime)
            return not self.polling_reason and changed < run.started - FILE_CLOCK_LAG
        return False

    def build_begins(self) -> None:
        self._inputs_are_current = False
        pending = {*self.edits, *(change.path for change in self._undecided)}
        self._overtaken = {path: self._overtaken[path] for path in self._overtaken.keys() & pending}
        self.authorship.build_begins()

    @property
    def has_overtaken(self) -> bool:
        """Whether a job may have read a file before its edit, and ended after it."""
        return not self._overtaken.keys().isdisjoint(self.edits)

    def outdate_overtaken(self, build: Build, run: Run) -> None:
        if not self.has_overtaken:
            return
        paths = self._overtaken.keys() & self.edits.keys()
        # A file that had gone again when its time was read has the time 0.
        if times := [each for each in map(self._overtaken.pop, paths) if each > 0]:
            self._tree.look_at(outdate_since(min(times), paths, build, run))

    def refresh_edits(self) -> None:
        """A save that was noticed half done must not count again after the build for it."""
        self._tree.look_at(self.edits)

    @property
    def may_be_overlooked(self) -> bool:
        """Whether the build tool may have to be shown one of the edits."""
        return self._has_new_listing or not all(x.endswith(COMPILED_SUFFIXES) for x in self.edits)

    def outdate_file_lists(self, build: Build) -> None:
        """CMake repeats a file(GLOB) only when it configures, which a newer cache makes it do."""
        cache = os.path.join(build.build_folder, CMAKE_CACHE)
        if self._has_new_listing and os.path.exists(cache) and mentions(build, _GLOB):
            with suppress(OSError):
                os.utime(cache)
            self._tree.look_at([cache])
        self._has_new_listing = False

    def outdate_includers(self, build: Build) -> None:
        self._remake(Includers(build, self.root).of(self.edits), build)

    @property
    def has_edited_flags(self) -> bool:
        return any(map(may_set_flags, self.edits))

    def outdate_for_new_flags(self, build: Build) -> None:
        self._remake(self._recipes.affected_by(self.edits, build), build)

    def _remake(self, products: list[str], build: Build) -> None:
        self._tree.look_at(have_remade(products, build, self._project_root))

    def remember_flags(self, build: Build) -> None:
        if not self.has_edited_flags:
            self._recipes.remember_first(build)

    def named_edits(self) -> tuple[str, ...]:
        """The first of the edits, as paths from the root."""
        return tuple(os.path.relpath(path, self.root) for path in list(self.edits)[:_MOST_NAMED])

    def take_inputs(self, inputs: Inputs, passed: Build | None, rewrites: Rewrites) -> None:
        """`passed` is the build, if it did."""
        self._inputs, self._inputs_are_current = inputs.paths if inputs.is_complete else None, True
        self._tree.include(inputs.paths)
        is_unbuilt = partial(_left_unbuilt, passed) if passed else None
        is_script = passed is not None and not passed.graph
        edits = self.authorship.reconsider(is_unbuilt, is_script, rewrites)
        if passed:
            self._overtaken |= {each.path: modified(each.path) for each in edits}
        self._undecided += edits
        self._decide()

    def inputs_of(self, build: Build, passed: bool) -> Inputs:
        """Reads what the build reads. That can be slow, and any thread may do it."""
        graph, named = build.graph, build.inputs() if passed else None
        is_complete = named is not None
        real_folder = cache(lambda name: os.path.realpath(os.path.join(build.build_folder, name)))

        def in_real_folder(path: str) -> str:
            folder, slash, name = path.rpartition("/")
            return f"{real_folder(folder + slash)}/{name}"

        if named is None:
            used = dict.fromkeys(chain(build.scripts_read(), *graph.values()))
            sources = (in_real_folder(name) for name in used if name not in graph)
            others = filterfalse(self._tree.has_walked, sources)
            named = editable_files(others, build.source_folder, build.build_folder)
        paths = map(in_real_folder, named)
        skipped = (*_SYSTEM_FOLDERS, *([] if build.in_source else [f"{self._build_folder}/"]))
        return Inputs(frozenset(p for p in paths if not p.startswith(skipped)), is_complete)

    def is_calm(self) -> bool:
        now = time.monotonic()
        git_folder = self._ignoring.git_folder
        git_is_writing = git_folder and os.path.exists(f"{git_folder}/index.lock")
        if git_is_writing and now < self._last_edit + _LONGEST_GIT_SECONDS:
            self._calm_at = now + _QUIET_SECONDS
        return now >= self._calm_at

    def close(self) -> None:
        self._notifier.close()

    def _decide(self) -> None:
        """A file that is no input may become one through the build that is under way."""
        wanted = list(filter(self._matters, self._undecided))
        if self._inputs_are_current:
            self._undecided = []
        else:
            self._undecided = [change for change in self._undecided if not self._matters(change)]
        if wanted:
            self.edits |= dict.fromkeys(change.path for change in wanted)
            self._has_new_listing |= any(map(_changes_listing, wanted))
            self._last_edit = time.monotonic()
            is_one_save = len(self.edits) == 1 and _has_content(wanted[-1].path)
            next_look = max(self._last_edit, self._notifier.next_poll)
            self._calm_at = self._last_edit if is_one_save else next_look + _QUIET_SECONDS

    def _matters(self, change: FileChange) -> bool:
        came_or_went = change.is_new or change.modified is None
        is_draft = came_or_went and SED_DRAFT.search(change.path)
        if self._inputs is None:
            return not is_draft
        if change.path in self._inputs:
            return True
        # The inputs may have been read from a folder that was half deleted already.
        if not os.path.isdir(self._build_folder):
            return True
        if self._has_follow_up and not is_draft:
            is_of_tests = re.search(_OF_TESTS, change.path.removeprefix(self.root))
            return bool(is_of_tests) or not change.path.endswith(_DOCUMENTS)
        # A wildcard in the build files may take in a new source.
        return came_or_went and is_source(change.path)


def _changes_listing(change: FileChange) -> bool:
    is_gone = change.modified is None
    return (change.is_new or is_gone) and change.path.endswith(COMPILED_SUFFIXES)


def _left_unbuilt(build: Build, path: str) -> bool:
    """Whether an object is older than this input of it, although the build has passed."""
    folder, name, written = build.build_folder, os.path.basename(path), modified(path)
    return any(
        each.endswith(name) and os.path.realpath(os.path.join(folder, each)) == path
        for target, inputs in build.graph.items()
        if is_object(target) and 0 < modified(folder, target) < written
        for each in inputs
    )


def _has_content(path: str) -> bool:
    """An editor empties or removes a file before it writes it again."""
    try:
        return os.path.getsize(path) > 0
    except OSError:
        return False
