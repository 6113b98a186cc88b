"""What is not worth watching: build folders, editors' droppings, and what git ignores."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import translate

from ...base.git import PATTERNS, Git, GitError
from ...base.locations import cache_folder, state_folder
from ...base.paths import ASIDE, CMAKE_CACHE
from ...project.systems.build import Build

_NAMES = (
    *(".git", ".hg", ".svn", ".cache", ".idea", ".vscode", ".DS_Store", ".nfs*"),
    *("__pycache__", "*.egg-info", ".*_cache", "CMakeFiles", ".deps", ".libs", ".ninja_*"),
    *("*.log", "nohup.out", "autom4te.cache", "confdefs.h", "conftest", "conftest.[!p]*", ASIDE),
    # Backups, locks and the drafts of an atomic save. vim tests a folder by writing 4913.
    *("*~", ".*.sw?", ".#*", "#*#", "4913", "*.tmp", "*.tmp.*", "*___jb_*___", ".goutputstream-*"),
    *("*.o", "*.lo", "*.a", "*.la", "*.so", "*.so.*", "*.dylib", "*.gch", "*.pch", "*.gc[dn][ao]"),
)
# A real file may have such a name too, so it is not simply ignored.
SED_DRAFT = re.compile(r"/sed[A-Za-z0-9]{6}\Z")
# A folder that holds one of these is output, unless it is the source folder too.
_OUTPUT_MARKS = (CMAKE_CACHE, "meson-info", "pyvenv.cfg", "conda-meta")


class IgnoreRules:
    def __init__(self, root: str, build: Build, patterns: Collection[str] = ()) -> None:
        self._root = root
        # Our own output may be redirected into the tree.
        ours = [state_folder(), cache_folder(), "/proc/self/fd/1", "/proc/self/fd/2"]
        outputs = build.output_folders()
        self._paths = {os.path.realpath(str(path)) for path in [*ours, *outputs]} - {root}
        git_folder = _git_answer(root, ("rev-parse", "--git-dir")).rstrip("\n")
        # A project unpacked in an ignored corner of some repository is not that repository's.
        is_ours = git_folder and not _git_answer(root, ("check-ignore", root))
        self.git_folder = os.path.realpath(os.path.join(root, git_folder)) if is_ours else None
        self._names = _any_of((*_NAMES, *patterns))
        self._from_root = _any_of(patterns) if patterns else None

    def covers(self, path: str) -> bool:
        return bool(
            path in self._paths
            or self._names.match(path, path.rfind("/") + 1)
            or (self._from_root and self._from_root.match(path, len(self._root) + 1))
        )

    def is_output_folder(self, folder: str, names: Collection[str]) -> bool:
        is_source = folder == self._root or "CMakeLists.txt" in names
        return not is_source and any(mark in names for mark in _OUTPUT_MARKS)

    def learn_below(self, folder: str) -> None:
        """Asks git once for all that it ignores there, as far as the next repository inside."""
        listing = ("--others", "--ignored", "--exclude-standard", "--directory")
        self._learn(folder, ("ls-files", "-z", *listing))

    def learn_of(self, folder: str, names: Iterable[str]) -> None:
        """Asks git about entries that are new in a folder."""
        if unknown := [name for name in names if not self.covers(f"{folder}/{name}")]:
            paths = b"\0".join(os.fsencode(f"./{name}") for name in unknown)
            self._learn(folder, ("check-ignore", "-z", "--stdin"), paths)

    def _learn(self, folder: str, arguments: tuple[str, ...], paths: bytes = b"") -> None:
        if not self.git_folder:
            return
        answer = _git_answer(folder, arguments, paths)
        ignored = filter(None, answer.split("\0"))
        self._paths.update(os.path.normpath(os.path.join(folder, path)) for path in ignored)


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)))


def _git_answer(folder: str, arguments: tuple[str, ...], stdin: bytes = b"") -> str:
    """What git prints. That is nothing without git, or outside a repository."""
    try:
        return Git(folder, os.environ, None).ask(*arguments, variables=PATTERNS, stdin=stdin)
    except GitError:
        return ""
