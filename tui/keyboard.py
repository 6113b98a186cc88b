"""The user's keys in plain mode. They come from the terminal even if standard input is a pipe,
because ssh, git and sudo ask there."""

import os
import termios
from contextlib import suppress
from typing import Any

from .text.output import is_in_foreground


class Keyboard:
    def __init__(self) -> None:
        self._terminal: int | None = None
        with suppress(OSError):
            self._terminal = os.dup(0) if os.isatty(0) else os.open("/dev/tty", os.O_RDWR)
        self.exists = self._terminal is not None
        self.descriptors: list[int] = []  # to wait on; empty until the keys are taken
        self._modes: list[Any] | None = None

    def take(self) -> None:
        """Has each key handed over as it is typed: the build's own terminal echoes and edits."""
        terminal = self._terminal
        if terminal is None or self.descriptors or not is_in_foreground(terminal):
            return
        with suppress(termios.error):
            modes = termios.tcgetattr(terminal)
            self._modes = self._modes or termios.tcgetattr(terminal)
            modes[3] &= ~(termios.ICANON | termios.ECHO)
            modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
            termios.tcsetattr(terminal, termios.TCSANOW, modes)
            self.descriptors = [terminal]

    def read(self) -> bytes:
        """After Ctrl-Z and `bg`, or a hang-up, the keys are no longer ours."""
        keys = b""
        with suppress(OSError):
            if is_in_foreground(self.descriptors[0]):
                keys = os.read(self.descriptors[0], 4096)
        if not keys:
            self.descriptors = []
        return keys

    def close(self) -> None:
        if self._terminal is None:
            return
        if self._modes and is_in_foreground(self._terminal):
            with suppress(termios.error):
                termios.tcsetattr(self._terminal, termios.TCSANOW, self._modes)
        os.close(self._terminal)
