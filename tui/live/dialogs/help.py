"""All the keys, in as many columns as fit."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from ..actions import GROUPS, help_rows
from ..typeset import side_by_side
from .dialog import Dialog

_COLUMN = 35


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("?", "close")]

    def __init__(self) -> None:
        super().__init__("Keys")

    def body(self, width: int) -> Iterator[Text]:
        names = list(GROUPS)
        half = len(names) // 2
        columns = [names[:half], names[half:]] if width >= 2 * _COLUMN else [names]
        return side_by_side((list(_column(part))[1:] for part in columns), width // len(columns))

    def keys(self) -> list[tuple[str, str]]:
        return [("Esc", "close"), ("Shift-drag", "select text with the mouse")]


def _column(groups: list[str]) -> Iterator[Text]:
    rows = {
        name: [(" ".join(a.shown_keys[0] for a in row), row[0].meaning) for row in help_rows(name)]
        for name in groups
    }
    width = max(len(keys) for group in rows.values() for keys, _ in group) + 2
    for name, group in rows.items():
        yield from (Text(), Text(name, "bold"))
        yield from (Text.assemble((keys.ljust(width), "bold cyan"), text) for keys, text in group)
