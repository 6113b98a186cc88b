"""Plain mode's link between a run and our own streams: output out, keys and signals in.

It works from the moment the build starts, so it imports little.
"""

import os
import select
import signal
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from ..core.recorder import control
from ..core.recorder.launch import Terminal
from ..core.runs.folder import Run
from .text.output import is_in_foreground

_CHUNK = 1 << 18
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.04


class Interrupts:
    """Turns our signals into orders to stop the build. One that comes too early is kept."""

    def __init__(self, *numbers: int) -> None:
        self.received: int | None = None
        self._run: Run | None = None
        self._before = {number: signal.signal(number, self._handle) for number in numbers}

    def aim_at(self, run: Run) -> None:
        self._run = run
        if self.received:
            control.interrupt(run, self.received)

    def restore(self) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: FrameType | None) -> None:
        self.received = number
        if self._run:
            control.interrupt(self._run, number)


def own_terminal(shares_stdin: bool) -> Terminal:
    with suppress(OSError):
        columns, rows = os.get_terminal_size(1)
        if columns and rows:
            return Terminal(rows, columns, shares_stdin)
    return Terminal(shares_stdin=shares_stdin)


class Relay:
    def __init__(self, run: Run, output: int | None, owns_build: bool) -> None:
        """`output` is a descriptor. If it breaks, a build that we own gets SIGPIPE."""
        self._run, self._output, self._owns_build = run, output, owns_build
        self.is_mid_line = False

    def pass_through(self, between_lines: Callable[[], None]) -> None:
        """Until the run is over and all its output is out."""
        with self._run.log_path.open("rb", buffering=0) as log, self._keyboard() as keyboard:
            pause = _SHORTEST_PAUSE
            while True:
                chunk = log.read(_CHUNK) if self._output is not None else b""
                if chunk:
                    self._write(chunk)
                elif self._run.status() != "running":
                    break
                if not self.is_mid_line:
                    between_lines()
                pause = 0 if chunk else min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, pause * 1.15))
                if control.pause(self._run, pause, keyboard):
                    self._forward_keys(keyboard)
                    pause = 0
            while self._output is not None and (chunk := log.read(_CHUNK)):
                self._write(chunk)

    def _write(self, chunk: bytes) -> None:
        assert self._output is not None
        self.is_mid_line = not chunk.endswith(b"\n")
        view = memoryview(chunk)
        while view:
            try:
                view = view[os.write(self._output, view) :]
            except BlockingIOError:
                select.select([], [self._output], [])
            except BrokenPipeError:
                if self._owns_build and not _connection_dropped():
                    control.interrupt(self._run, signal.SIGPIPE)
                raise

    def _forward_keys(self, keyboard: list[int]) -> None:
        if is_in_foreground() and (keys := os.read(keyboard[0], 4096)):
            control.type_in(self._run, keys)
        else:
            keyboard.clear()

    @contextmanager
    def _keyboard(self) -> Iterator[list[int]]:
        """Hands each key over as it is typed: the build's own terminal echoes and edits."""
        if not is_in_foreground():
            yield []
            return
        before = termios.tcgetattr(0)
        modes = termios.tcgetattr(0)
        modes[3] &= ~(termios.ICANON | termios.ECHO)
        modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
        termios.tcsetattr(0, termios.TCSANOW, modes)
        signal.signal(
            signal.SIGWINCH, lambda *_: control.resize(self._run, *own_terminal(False)[:2])
        )
        try:
            yield [0]
        finally:
            if is_in_foreground():
                termios.tcsetattr(0, termios.TCSANOW, before)


def _connection_dropped() -> bool:
    """Without a terminal, sshd sends no hang-up: both our pipes just break. `| head` breaks one."""
    if "SSH_CONNECTION" not in os.environ or "SSH_TTY" in os.environ:
        return False
    poller = select.poll()
    poller.register(2, 0)
    return bool(poller.poll(0))
