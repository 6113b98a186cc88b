"""Searches the log, and jumps from match to match."""

from rich.text import Text

from ....core.logs.search import Search
from ..prompt import Prompt
from ..screen import in_thread
from ..typeset import badge, hint, listed
from .view import LogView


class Finder:
    def __init__(self, view: LogView, prompt: Prompt) -> None:
        self._view, self._prompt = view, prompt
        self._search: Search | None = None
        self._turn = 0  # a search gives up when a later one starts
        self._is_searching = False

    def status(self) -> Text | None:
        if not self._search:
            return None
        return Text("searching…" if self._is_searching else f"/{self._search.text[:20]}", "yellow")

    def ask(self) -> None:
        keys = listed([hint("Enter", "find"), hint("Esc", "cancel")], "  ")
        self._prompt.ask(badge("Search", "cyan"), keys, self._begin)

    def match(self, direction: int) -> None:
        view = self._view
        if not self._search:
            self.ask()
            return
        shown = view.on_screen() or [1]
        start = shown[0 if direction > 0 else -1]
        if view.current in shown:
            start = view.current + direction
        self._turn += 1
        view.run_worker(self._find(self._search, start, direction < 0, self._turn))

    def forget(self) -> None:
        self._turn += 1
        self._search = self._view.row_maker.highlight = None
        self._is_searching = False

    def _begin(self, text: str) -> None:
        if text:
            self._search = Search(text)
            self._view.row_maker.highlight, self._view.current = self._search.pattern, None
        if self._search:
            self.match(1)

    async def _find(self, search: Search, start: int, backwards: bool, turn: int) -> None:
        view, log = self._view, self._view.index
        if log is None:
            return
        self._is_searching = True
        view.moved()
        found = await in_thread(
            lambda: search.find(log, start, backwards, lambda: turn != self._turn)
        )
        if turn != self._turn:
            return
        self._is_searching = False
        if found is None:
            view.notify(f"Not in the log: {search.text}", severity="warning")
        elif log is view.index:
            view.line_count = max(view.line_count, found)
            view.go_to(found)
        view.moved()
