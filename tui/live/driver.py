"""Textual's terminal driver, made fit for a slow link and for one that drops."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from textual.app import App
from textual.drivers.linux_driver import LinuxDriver


class MeteredDriver(LinuxDriver):
    """Counts what it sends, so that drawing can be paced."""

    bytes_sent = 0
    _is_started = False

    def start_application_mode(self) -> None:
        # Textual starts again on every SIGCONT. After a SIGSTOP it has not stopped, and would
        # read keys in two threads and take raw mode for the state to restore.
        if self._is_started:
            self.stop_application_mode()
            self.close()
        # An editor may have left the terminal non-blocking, which kills the writing thread.
        os.set_blocking(1, True)
        # Textual draws on standard error, which the user may have sent elsewhere.
        self._file = sys.__stdout__
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._is_started = True

    def stop_application_mode(self) -> None:
        self._is_started = False
        super().stop_application_mode()

    def run_input_thread(self) -> None:
        # A key from a terminal that does not speak UTF-8 would end the app.
        while not self.exit_event.is_set():
            with suppress(UnicodeDecodeError):
                super().run_input_thread()

    def write(self, data: str) -> None:
        self.bytes_sent += len(data.encode(errors="replace"))
        super().write(data)


def take_keyboard() -> None:
    """Reads keys from the terminal even if a log came in on standard input."""
    if not os.isatty(0):
        terminal = os.open(os.ttyname(1), os.O_RDWR | os.O_NOCTTY)
        os.dup2(terminal, 0)
        os.close(terminal)


def send(app: App[Any], sequence: str) -> None:
    """Writes an escape sequence between two frames. Textual has no public way."""
    if app._driver:
        app._driver.write(sequence)


def bytes_sent(app: App[Any]) -> int:
    return app._driver.bytes_sent if isinstance(app._driver, MeteredDriver) else 0


@contextmanager
def on_hang_up(tidy: Callable[[], None]) -> Iterator[None]:
    """Tidies up and ends the process when the terminal goes, whether or not SIGHUP arrives.

    It cannot be left to the app, which would spin on its input and block for ever on its output.
    """
    alarm, trigger = os.pipe()

    def wait() -> None:
        watched = select.poll()
        watched.register(1, select.POLLHUP)
        watched.register(alarm, select.POLLIN)
        if watched.poll() != [(alarm, select.POLLHUP)]:
            try:
                tidy()
            finally:
                os._exit(128 + signal.SIGHUP)

    watcher = threading.Thread(target=wait, name="hang-up", daemon=True)
    watcher.start()
    before = signal.signal(signal.SIGHUP, lambda *_: os.write(trigger, b"!"))
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)
        os.close(trigger)
        watcher.join()
        os.close(alarm)
