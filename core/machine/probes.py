"""Finds programs and questions them: with a time limit, and once for each version of a file."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from ... import __version__
from ..buildsystems.flags import LAUNCHERS
from ..files import write_atomically
from ..locations import cache_folder
from .facts import FailedProbe

T = TypeVar("T")

_REMEMBERED = 400
_ANSWERS = dict[str, tuple[str, msgspec.Raw]]  # question: (identity of its files, answer)
# Set inside a git hook, where they would point every git command at the hook's repository.
GIT_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
# These would change an answer without changing the program.
_WITHHELD = ("NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "LANGUAGE", "MAKEFLAGS", *GIT_REDIRECTS)


class Probes:
    """Safe to share between threads. `save` keeps new answers for the next time."""

    def __init__(self, environment: Mapping[str, str], seconds: float = 5) -> None:
        self.environment = environment
        self.failures: list[FailedProbe] = []
        # A relative entry would find the project's own programs.
        entries = environment.get("PATH", os.defpath).split(os.pathsep)
        self.path = tuple(dict.fromkeys(filter(os.path.isabs, entries)))
        self.seconds = seconds
        self._file = cache_folder() / f"probes-{__version__}.json"
        self._answers = self._load()
        self._learnt: _ANSWERS = {}
        self._locks: dict[str, threading.Lock] = {}

    def find(self, program: str, folders: Iterable[str] | None = None) -> str | None:
        """Like `which`, but it looks past a compiler cache that stands in under the same name."""
        if os.sep in program and is_program(program):
            return program
        if os.sep in program and not os.path.exists(program):
            return None
        name = os.path.basename(program)
        paths = (
            os.path.join(folder, name) for folder in (self.path if folders is None else folders)
        )
        return next(filter(is_program, paths), None)

    def ask(
        self,
        subject: str,
        *command: str,
        statuses: tuple[int, ...] = (0,),
        variables: Mapping[str, str] | None = None,
        both_streams: bool = False,
    ) -> str | None:
        """What the command printed, or None after noting why there is no answer."""
        environment = {
            name: text for name, text in self.environment.items() if name not in _WITHHELD
        }
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if both_streams else subprocess.PIPE,
                cwd="/",
                env={**environment, "LC_ALL": "C", **(variables or {})},
                start_new_session=True,
            )
            output, errors = process.communicate(timeout=self.seconds)
        except OSError as error:
            outcome = str(error.strerror)
        except subprocess.TimeoutExpired:
            # Not waited for: a process stuck on a dead mount outlives SIGKILL.
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            outcome = f"no answer within {self.seconds:g} s"
        else:
            if process.returncode in statuses:
                return os.fsdecode(output)
            said = (errors or output).decode(errors="replace").strip().partition("\n")[0]
            outcome = f"exit status {process.returncode}: {said[:200]}".rstrip(": ")
        self.fail(subject, shlex.join(command), outcome)
        return None

    def fail(self, subject: str, tried: str, outcome: str) -> None:
        self.failures.append(FailedProbe(subject, tried, without_credentials(outcome)))

    def remembered(
        self, question: str, files: Iterable[str], shape: type[T], find_out: Callable[[], T | None]
    ) -> T | None:
        """The last answer if none of `files` has changed since. A failure is not remembered."""
        question, identity = ascii(question), " ".join(map(_identity, files))
        with self._locks.setdefault(question, threading.Lock()):
            known_identity, raw = self._answers.get(question, (None, b""))
            if known_identity == identity:
                with contextlib.suppress(msgspec.DecodeError):
                    return msgspec.json.decode(raw, type=shape)
            answer = find_out()
            with contextlib.suppress(UnicodeEncodeError):  # JSON cannot hold every file name
                if answer is not None:
                    raw = msgspec.Raw(msgspec.json.encode(answer))
                    self._answers[question] = self._learnt[question] = (identity, raw)
            return answer

    def save(self) -> None:
        if self._learnt:
            newest = list((self._load() | self._learnt).items())[-_REMEMBERED:]
            with contextlib.suppress(OSError):  # a full or read-only home only costs time
                write_atomically(self._file, msgspec.json.encode(dict(newest)))

    def _load(self) -> _ANSWERS:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_ANSWERS)
        except (OSError, msgspec.DecodeError):
            return {}


def is_program(path: str) -> bool:
    runnable = os.access(path, os.X_OK) and os.path.isfile(path)
    return runnable and os.path.basename(os.path.realpath(path)) not in LAUNCHERS


def without_credentials(text: str) -> str:
    """Takes the user, password and query out of every address: each can hold a token."""
    text = re.sub(
        r"://[^\s/]*@|(?<![^\s'])[^\s/:@']+:[^\s/@]+@", lambda m: "://" * (m[0][0] == ":"), text
    )
    return re.sub(r"(://[^\s?']*)\?[^\s']*", r"\1", text)


def read_text(path: str | Path, limit: int = 1 << 20) -> str:
    """The start of a file; nothing if it is unreadable, or a pipe that would block."""
    with contextlib.suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(limit)
    return ""


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _identity(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "-"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
