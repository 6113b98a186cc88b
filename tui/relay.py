"""Plain mode's link between a run and our own streams: output out, keys and signals in.

It works from the moment the build starts, so it imports little.
"""

import errno
import io
import os
import select
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from types import FrameType

from ..core.recorder import control
from ..core.recorder.launch import Terminal
from ..core.runs.folder import Run
from .keyboard import Keyboard
from .text.output import say

_CHUNK = 1 << 18
_PROMPT_ENDS = (b": ", b"? ", b"] ", b") ", b"> ")
_END_OF_INPUT = b"\x04"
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


def own_terminal(shared: tuple[int, ...] = ()) -> Terminal:
    with suppress(OSError):
        columns, rows = os.get_terminal_size(1)
        if columns and rows:
            return Terminal(rows, columns, shared)
    return Terminal(shared=shared)


class Relay:
    def __init__(self, run: Run, output: int | None, owns_build: bool) -> None:
        """`output` is a descriptor. If it breaks, a build that we own gets SIGPIPE."""
        self._run, self._output, self._owns_build = run, output, owns_build
        self._keyboard = Keyboard()
        self.is_mid_line = False
        # In a pipeline the keys may be a pager's, so they are taken only once the build asks.
        self.is_asked = os.isatty(1)

    def pass_through(self, between_lines: Callable[[], None]) -> None:
        """Until the run is over and all its output is out."""
        signal.signal(signal.SIGWINCH, lambda *_: control.resize(self._run, *own_terminal()[:2]))
        with self._run.log_path.open("rb", buffering=0) as log, closing(self._keyboard) as keyboard:
            pause = _SHORTEST_PAUSE
            while True:
                if has_copied := self._copy(log):
                    pause = 0
                elif self._run.status() != "running":
                    break
                if not self.is_mid_line:
                    between_lines()
                if self.is_asked and not has_copied:
                    keyboard.take()
                if control.pause(self._run, pause, keyboard.descriptors):
                    control.type_in(self._run, keyboard.read())
                    pause = 0
                pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, pause * 1.15))
            while self._copy(log):
                pass

    def build_waits_for_input(self) -> None:
        """Unwrapped and with no terminal, the build's read would have failed at once."""
        self.is_asked = True
        if self._owns_build and not self._keyboard.exists:
            control.type_in(self._run, _END_OF_INPUT)

    def _copy(self, log: io.FileIO) -> bool:
        if self._output is None or not (chunk := log.read(_CHUNK)):
            return False
        self.is_mid_line = not chunk.endswith(b"\n")
        self.is_asked |= len(chunk) < _CHUNK and chunk.endswith(_PROMPT_ENDS)
        view = memoryview(chunk)
        while view and self._output is not None:
            try:
                view = view[os.write(self._output, view) :]
            except BlockingIOError:
                select.select([], [self._output], [])
            except OSError as error:
                self._give_up(error)
        return True

    def _give_up(self, error: OSError) -> None:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            self._output, self.is_mid_line = None, False
            say(f"cannot write the output: {error.strerror}; the build goes on, and `log` has it")
            return
        if error.errno == errno.EPIPE and self._owns_build and not _connection_dropped():
            control.interrupt(self._run, signal.SIGPIPE)
        raise error


def _connection_dropped() -> bool:
    """Without a terminal, sshd sends no hang-up: both our pipes just break. `| head` breaks one."""
    if "SSH_CONNECTION" not in os.environ or "SSH_TTY" in os.environ:
        return False
    poller = select.poll()
    poller.register(2, 0)
    return bool(poller.poll(0))
