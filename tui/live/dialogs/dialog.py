"""The frame that every dialog has: a title, a body that scrolls, and a row of keys."""

import gc
from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from rich.text import Text
from textual._styles_cache import StylesCache
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen

from ..canvas import Canvas
from ..typeset import hint, listed, wrapped

Answer = TypeVar("Answer")


class Drawing(Canvas):
    def __init__(self, rows: Callable[[int], Iterable[Text]], id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw = rows

    def draw(self, width: int) -> Iterable[Text]:
        return self._draw(width)


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,ctrl+c", "close", priority=True),
        Binding("pagedown,space", "page(1)"),
        Binding("pageup,b", "page(-1)"),
        Binding("j,down", "step(1)"),
        Binding("k,up", "step(-1)"),
    ]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading
        self._body = VerticalScroll(Drawing(self.body), can_focus=False)

    def top(self, width: int) -> Iterable[Text]:
        """What stays in place above the body."""
        return ()

    def body(self, width: int) -> Iterable[Text]:
        raise NotImplementedError

    def keys(self) -> Iterable[tuple[str, str]]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = Content(self._heading)
            yield Drawing(self.top, id="top")
            yield self._body
            yield Drawing(self._key_rows, id="keys")

    def on_mount(self) -> None:
        self.watch(self._body, "show_vertical_scrollbar", self.redraw, init=False)

    def on_unmount(self) -> None:
        # Textual keys this cache by widget, so it would keep every closed dialog's screenful.
        StylesCache.get_inner_outer.cache_clear()
        # Widgets are cycles, and full collections come too rarely to keep memory down.
        gc.collect()

    def redraw(self) -> None:
        for drawing in self.query(Drawing):
            drawing.redraw()

    def action_close(self) -> None:
        self.dismiss(None)

    def action_step(self, rows: int) -> None:
        self._body.scroll_relative(y=rows, animate=False)

    def action_page(self, pages: int) -> None:
        self._body.scroll_relative(y=pages * max(self._body.size.height - 1, 1), animate=False)

    def _key_rows(self, width: int) -> list[Text]:
        keys = [*self.keys(), *[("Space", "more")] * (self._body.show_vertical_scrollbar)]
        return [Text(), *wrapped(listed((hint(*key) for key in keys), "   "), width)]
