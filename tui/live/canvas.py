"""A widget made of rows of text, which sends the terminal only the rows that have changed."""

from collections.abc import Iterable

from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from .typeset import to_strip


class Canvas(Widget):
    """Subclasses give `draw`, and call `redraw` when its result may differ."""

    DEFAULT_CSS = "Canvas { height: auto; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._rows: list[Strip] = []
        self._drawn_width = 0

    def draw(self, width: int) -> Iterable[Text | Strip]:
        raise NotImplementedError

    def redraw(self) -> None:
        before, width = self._rows, self._drawn_width
        if not width:
            self.refresh(layout=True)
            return
        self._draw_at(width)
        if len(before) != len(self._rows):
            self.refresh(layout=True)
        elif changed := [y for y, row in enumerate(self._rows) if row != before[y]]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows_at(width))

    def render_line(self, y: int) -> Strip:
        rows = self._rows_at(self.size.width)
        return (rows[y] if y < len(rows) else Strip([])).apply_style(self.rich_style)

    def _rows_at(self, width: int) -> list[Strip]:
        if width != self._drawn_width:
            self._draw_at(width)
        return self._rows

    def _draw_at(self, width: int) -> None:
        self._drawn_width = width
        rows = self.draw(max(width, 1))
        self._rows = [to_strip(row, width) if isinstance(row, Text) else row for row in rows]
