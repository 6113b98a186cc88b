"""What our Textual apps have in common: their look, and their care for the terminal."""

import asyncio
import os
import signal
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from textual.app import App
from textual.filter import LineFilter

from .driver import MeteredDriver, on_hang_up, take_keyboard
from .printable import Printable
from .themes import set_theme

Result = TypeVar("Result")


class TerminalApp(App[Result], inherit_bindings=False):
    CSS_PATH = "live.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, theme: str | None) -> None:
        if "STY" in os.environ:
            # GNU screen hands on the outer terminal's claim to true colour, but cannot show it.
            os.environ.pop("COLORTERM", None)
        # Textual decides here how to drop colours: unless they are the terminal's, it greys them.
        super().__init__(driver_class=MeteredDriver, ansi_color="NO_COLOR" in os.environ or None)
        self.animation_level = "none"
        self._printable = Printable()
        self._has_drawn = False
        set_theme(self, theme)
        self.stylesheet.set_variables(self.get_css_variables())

    def run_in_terminal(self, before_hang_up: Callable[[], None] = lambda: None) -> Result | None:
        take_keyboard()
        with on_hang_up(before_hang_up):
            result = self.run()
        if self._exception:
            raise self._exception
        return result

    def _print_error_renderables(self) -> None:
        """Textual's report of a crash lists local variables, the environment's secrets included."""

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda app: app.screen.refresh(layout=True))
        if not self.is_headless:
            # Left to its default, the signal would leave the terminal in raw mode.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)

    def on_ready(self) -> None:
        self._has_drawn = True

    def refresh_css(self, animate: bool = True) -> None:
        """Choosing the first theme would have every style parsed twice before the first frame."""
        if self._has_drawn:
            super().refresh_css(animate)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._printable]

    def clear_notifications(self) -> None:
        super().clear_notifications()
        # Textual removes the toasts but keeps what held them, for good.
        self.screen.query("ToastHolder").remove()

    def notify(self, message: str, **options: Any) -> None:
        """Messages quote logs and paths, so none is markup."""
        options["markup"] = False
        super().notify(f" {message} ", **options)
