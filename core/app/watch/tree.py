"""What the source tree last looked like. Notifications only say where to look again, so a
repeated, late or lost one can neither cause a rebuild nor hide an edit."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...base.files import file_stamp
from .ignoring import IgnoreRules

# Stands in for a file's signature until it is looked at. Real ones are odd.
_UNSEEN = 2


class FileChange(NamedTuple):
    path: str
    modified: float | None  # None if the file is gone, or its time was not read
    is_new: bool


class Tree:
    def __init__(self, root: str, ignoring: IgnoreRules) -> None:
        self.root = root
        self._ignoring = ignoring
        # For each folder, its files' signatures by name; 0 stands for a subfolder.
        self._folders: dict[str, dict[str, int]] = {}
        # Inputs that the walk leaves out, being ignored or outside the root.
        self._outliers: dict[str, int] = {}
        # The files that links point to, and the links: an edit is reported of the file alone.
        self._links: dict[str, set[str]] = {}
        self._unwatched: set[str] = set()
        self._vanished: set[str] = set()  # outliers that went, even if only for a moment
        self._root_inode = file_stamp(root)[:1]

    def scan(self, names_only: bool = False) -> Iterator[FileChange]:
        """Walks the tree for the first time. Every file is new.

        `names_only` is for a caller that will look at every file again anyway. It saves reading
        their times, so the next look reports them all as changed."""
        self._ignoring.learn_below(self.root)
        return self._scan(self.root, ask_git=False, names_only=names_only)

    def has_walked(self, path: str) -> bool:
        """Whether the walk has found this file. Any thread may ask."""
        folder, _, name = path.rpartition("/")
        return name in self._folders.get(folder, ())

    def include(self, paths: Iterable[str]) -> None:
        for path in paths:
            if not self.has_walked(path) and path not in self._outliers:
                self._outliers[path] = _signature(_stat(path))
                if (folder := path.rpartition("/")[0]) not in self._folders:
                    self._unwatched.add(folder)

    def take_new_folders(self) -> set[str]:
        """Nothing watches the parent of the root or of an outlier's folder, so these are looked
        for until they are back. The deletion of a process's working folder is never reported."""
        inode = file_stamp(self.root)[:1]
        if inode != self._root_inode:
            self._root_inode = inode
            self._unwatched.add(self.root)
        back = set(filter(os.path.exists, self._vanished))
        self._vanished -= back
        absent = set() if inode else {self.root}
        new, self._unwatched = self._unwatched - absent, absent
        return new.union(map(os.path.dirname, back))

    def look_at(self, paths: Iterable[str]) -> list[FileChange]:
        changes: list[FileChange] = []
        to_scan = set()
        for path in {one for named in paths for one in (named, *self._links.get(named, ()))}:
            folder, name = os.path.split(path)
            if path in self._outliers:
                changes += self._look_at_outlier(path)
            elif path in self._folders:
                # It may have been deleted and made again, which ends its watch.
                self._unwatched.add(path)
                to_scan |= {path, folder}
            elif (known := self._folders.get(folder, {}).get(name)) and (status := _stat(path)):
                if known != _signature(status):
                    self._folders[folder][name] = _signature(status)
                    changes.append(FileChange(path, status.st_mtime, is_new=False))
                    if os.path.islink(path):
                        self._follow_link(path)
            elif not self._ignoring.covers(path):
                to_scan.add(folder)
        for folder in sorted(to_scan):
            if folder in self._folders:
                changes += self._scan(folder)
        return changes

    def look_everywhere(self, folders: Iterable[str] | None = None) -> list[FileChange]:
        changes = [change for path in self._outliers for change in self._look_at_outlier(path)]
        for folder in list(self._folders if folders is None else folders):
            if folder in self._folders:
                changes += self._scan(folder)
        return changes

    def _look_at_outlier(self, path: str) -> Iterator[FileChange]:
        status = _stat(path)
        if self._outliers[path] != _signature(status):
            self._outliers[path] = _signature(status)
            if os.path.dirname(path) not in self._folders:
                self._vanished.add(path)  # its folder may have been replaced
            yield FileChange(path, status.st_mtime if status else None, is_new=False)

    def _scan(
        self, folder: str, ask_git: bool = True, names_only: bool = False
    ) -> Iterator[FileChange]:
        """Compares one folder with what is known of it, and walks into subfolders that are new."""
        entries: dict[str, os.DirEntry[str]] = {}
        with suppress(OSError), os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if self._ignoring.is_output_folder(folder, entries):
            # Not left out for good: it is looked at again if its parent changes.
            if folder in self._folders:
                list(self._forget(*os.path.split(folder)))
            return
        if folder not in self._folders:
            self._unwatched.add(folder)
        known = self._folders.setdefault(folder, {})
        if ".git" in entries and not known and folder != self.root:
            self._ignoring.learn_below(folder)
        elif ask_git:
            self._ignoring.learn_of(folder, entries.keys() - known.keys())
        for name in known.keys() - entries.keys():
            yield from self._forget(folder, name)
        for name, entry in entries.items():
            if name not in known and self._ignoring.covers(entry.path):
                continue
            # Links to folders are not followed: they may loop, or lead into build output.
            if entry.is_dir(follow_symlinks=False):
                if entry.path not in self._folders:
                    known[name] = 0
                    yield from self._scan(entry.path, ask_git, names_only)
                continue
            if names_only and not entry.is_symlink():
                known[name] = _UNSEEN
                yield FileChange(entry.path, None, is_new=True)
                continue
            status = None if entry.is_dir() else _stat(entry.path)
            if status and known.get(name) != (signature := _signature(status)):
                yield FileChange(entry.path, status.st_mtime, is_new=name not in known)
                known[name] = signature
                if entry.is_symlink():
                    self._follow_link(entry.path)

    def _follow_link(self, link: str) -> None:
        target = os.path.realpath(link)
        if target not in self._links:
            self._unwatched.add(os.path.dirname(target))
        self._links.setdefault(target, set()).add(link)

    def _forget(self, folder: str, name: str) -> Iterator[FileChange]:
        path = f"{folder}/{name}"
        if self._folders[folder].pop(name):
            yield FileChange(path, None, is_new=False)
        elif path in self._folders:
            for inner in list(self._folders[path]):
                yield from self._forget(path, inner)
            del self._folders[path]


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _signature(status: os.stat_result | None) -> int:
    """A number, never 0, that an edit changes and chmod does not."""
    return hash(status and (status.st_mtime_ns, status.st_size, status.st_ino)) | 1
