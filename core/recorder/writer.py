"""Creates a run folder and appends to it. A full disk costs part of the log, never the build."""

import fcntl
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..base.files import make_private_folder, open_private, write_atomically
from ..runs import secrets
from ..runs.credential_files import secrets_at_top, secrets_in_options
from ..runs.folder import FORMAT, Ending, Run, TimeMark, request_to_json, steps_to_json, this_host
from ..runs.request import Request, Step
from ..runs.secret_scanner import SecretScanner
from ..runs.secrets import is_secret
from ..runs.store import runs_folder
from ..runs.streams import RECORD, TERMINAL
from .output import Bypass

_MARK_INTERVAL = 1.0
# The end of what a full disk refused is kept in memory: that is where the error will be.
_KEPT_TAIL = 1 << 15
_ENDING_ROOM = 256


class RunWriter:
    def __init__(self) -> None:
        self._started = time.time()
        self.run = Run(_new_folder(self._started))
        self._lock = open_private(self.run.lock_path)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._log = open_private(self.run.log_path)
        self._marks = open_private(self.run.marks_path)
        self._streams = open_private(self.run.streams_path)
        self._stream = TERMINAL
        self.bypass = Bypass(self.run)
        self.secrets: dict[str, str] = {}
        # Room is set aside now, so that the end can be recorded on a disk that fills up later.
        self._ending_draft = self.run.folder / ".exit"
        self._reserve = self.run.folder / ".reserve"
        for path, size in (self._ending_draft, _ENDING_ROOM), (self._reserve, 2 * _KEPT_TAIL):
            with open(open_private(path), "wb") as file:
                file.write(b" " * size)
        self._mark = TimeMark(0, self._started, 0, 0)
        self._offset = 0
        self._unwritten = b""
        self._gap = 0
        self._gap_reason = ""
        self._lost = 0

    def describe(
        self, request: Request, steps: tuple[Step, ...], environment: Mapping[str, str]
    ) -> None:
        """Writes the header, without secrets."""
        hidden = self.secrets = secrets.secrets_of(environment, request.steps + steps)
        request = request._replace(steps=secrets.withhold(request.steps, hidden))
        stored = {
            name: value
            for name, value in environment.items()
            if not is_secret(name, value) and not secrets.holds_any(value, hidden)
        }
        header = {
            "format": FORMAT,
            "request": request_to_json(request),
            "steps": steps_to_json(secrets.withhold(steps, hidden)),
            "environment": stored,
            "withheld": sorted({*hidden, *environment} - {*stored}),
            "started": self._started,
            "host": this_host(),
            "recorder": os.getpid(),
        }
        write_atomically(self.run.header_path, json.dumps(header, indent=1).encode())
        known = *hidden.values(), *secrets_at_top((request.project_root, request.cwd))
        known = *known, *secrets_in_options(request.build_folder)
        self._secret_scanner = SecretScanner(self.run, secrets.values_to_hide(known))

    def begin_step(self, index: int, session: int) -> None:
        self._write_mark(TimeMark(self._offset, time.time(), index, session))

    def append(self, output: bytes, stream: int = TERMINAL) -> None:
        now = time.time()
        if output and now - self._mark.time >= _MARK_INTERVAL:
            self._write_mark(self._mark._replace(offset=self._offset, time=now))
        self._unwritten += output
        try:
            if self.bypass.has_begun:
                self.bypass.send(stream, output)
            elif output and stream != self._stream:
                self._stream = stream
                record = RECORD.pack(stream, self._offset)
                while record:
                    record = record[os.write(self._streams, record) :]
            if self._gap:
                note = f"[buildmedic: {self._gap} bytes of output are missing: {self._gap_reason}]"
                whole = f"\n{note}\n".encode()
                if self._write(whole) == len(whole):
                    self._gap = 0
            while self._unwritten and not self._gap:
                self._unwritten = self._unwritten[self._write(self._unwritten) :]
        except OSError as error:
            self._gap_reason = error.strerror or "the disk refused them"
            if not self.bypass.has_begun:
                self.bypass.begin(self._offset)
                self.bypass.send(stream, self._unwritten)
        if dropped := max(0, len(self._unwritten) - _KEPT_TAIL):
            self._unwritten = self._unwritten[dropped:]
            self._gap += dropped
            self._lost += dropped

    def leave_log(self) -> None:
        """Makes the view that started the run take all further output from the bypass."""
        if not self.bypass.has_begun:
            self.bypass.begin(self._offset)

    def end(self, exit_code: int, stopped: bool) -> None:
        self._reserve.unlink()
        self.append(b"")
        self._secret_scanner.look_in_named_logs()
        ending = Ending(exit_code, time.time(), stopped, self._lost + len(self._unwritten))
        with self._ending_draft.open("r+") as draft:
            draft.write(json.dumps(ending._asdict()))
            draft.truncate()
        self._ending_draft.replace(self.run.ending_path)
        self.run.control_path.unlink()
        os.close(self._lock)

    def _write(self, output: bytes) -> int:
        written = os.write(self._log, output)
        self._secret_scanner.look(output[:written], self._offset)
        self._offset += written
        return written

    def _write_mark(self, mark: TimeMark) -> None:
        self._mark = mark
        with suppress(OSError):
            os.write(self._marks, json.dumps(mark).encode() + b"\n")


def _new_folder(started: float) -> Path:
    make_private_folder(runs_folder())
    tick = int(started * 0x10000)
    while True:
        seconds, fraction = divmod(tick, 0x10000)
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{fraction:04x}"
        with suppress(FileExistsError):
            (runs_folder() / name).mkdir(mode=0o700)
            return runs_folder() / name
        tick += 1
