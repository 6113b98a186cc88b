"""The line that takes the footer's place while text is typed."""

import asyncio
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Static


class Field(Input):
    async def on_key(self, event: events.Key) -> None:
        """Edits in turn. Left to the app, a Backspace would be overtaken by the keys after it."""
        active = self.screen.active_bindings.get(event.key)
        if active and active.node is self:
            event.stop()
            await self.run_action(active.binding.action)


class Prompt(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._label, self._keys = Static(), Static()
        self.field = Field(compact=True, select_on_focus=False)
        self.field.cursor_blink = False
        self._accept: Callable[[str], None] = lambda text: None

    def compose(self) -> ComposeResult:
        yield from (self._label, self.field, self._keys)

    def ask(
        self, label: Text, keys: Text, accept: Callable[[str], None], secret: bool = False
    ) -> None:
        self._label.update(label)
        self._keys.update(keys)
        self._accept = accept
        self.field.value, self.field.password = "", secret
        self.display = True
        self.screen.add_class("-typing")
        self.screen.set_focus(self.field)

    def is_asking_for(self, accept: Callable[[str], None]) -> bool:
        return self.display and accept == self._accept

    def close(self) -> None:
        self.field.value = ""
        self.display = False
        self.screen.remove_class("-typing")
        self.screen.set_focus(None)

    async def submit(self) -> None:
        # Letters typed just before Enter may still be on their way to the field.
        arrived = asyncio.Event()
        if self.field.call_later(arrived.set):
            await arrived.wait()
        text = self.field.value
        self.close()
        self._accept(text)
