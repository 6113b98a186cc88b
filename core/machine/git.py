"""Asks git about one repository, taking no lock and running no hook."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .probes import Probes

# A repository's settings can name a program for git to run as its file system monitor.
READ_ONLY = ("git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=")


class Git:
    """`folder` must be the top of a checkout: left to search, git run in an empty submodule
    would silently answer for the parent."""

    def __init__(self, folder: str, probes: Probes, git_folder: str = ".git") -> None:
        self.folder = folder
        self._git_folder = git_folder
        self.probes = probes

    def ask(self, *arguments: str, variables: Mapping[str, str] | None = None) -> str | None:
        """None if git failed. Exit status 1, with which git says "there is none", is an answer."""
        command = (*READ_ONLY, "-C", self.folder, f"--git-dir={self._git_folder}", *arguments)
        return self.probes.ask("git", *command, statuses=(0, 1), variables=variables)

    def word(self, *arguments: str) -> str | None:
        return (self.ask(*arguments) or "").strip() or None

    def names(self, *arguments: str, variables: Mapping[str, str] | None = None) -> list[str]:
        """For a command that is given -z."""
        return (self.ask(*arguments, variables=variables) or "").split("\0")[:-1]

    def settings(self, pattern: str, *options: str) -> dict[str, str]:
        entries = self.names("config", *options, "-z", "--get-regexp", pattern)
        return {name: value for name, _, value in (entry.partition("\n") for entry in entries)}

    def commit(self, revision: str = "HEAD") -> str | None:
        return self.word("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")


class RunningGit(NamedTuple):
    pid: int
    started: float
    words: frozenset[str]


def running_in(checkout: str) -> Iterator[RunningGit]:
    import psutil

    for process in psutil.process_iter(["name", "cwd", "create_time", "cmdline"]):
        about = process.info
        is_git = re.fullmatch(r"git(-.*)?", about["name"] or "")
        if is_git and f"{about['cwd']}/".startswith(f"{checkout}/"):
            yield RunningGit(process.pid, about["create_time"], frozenset(about["cmdline"] or ()))
