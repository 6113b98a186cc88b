"""Which part of a list is on screen, when an item may take several rows and nobody counts them."""

from collections.abc import Callable, Iterator

Place = tuple[int, int]  # an item, and a row within it


class Viewport:
    """Follows the end of the list until it is scrolled away from there."""

    def __init__(self, count: Callable[[], int], rows_of: Callable[[int], int]) -> None:
        self.height = 1
        self._count = count
        self._rows_of = rows_of
        self._held_at: Place | None = None
        self._lead = 0.0  # the share of the height that lies above that place

    @property
    def following(self) -> bool:
        return self._held_at is None

    def follow(self) -> None:
        self._held_at = None

    def scroll(self, rows: int) -> None:
        place = self._moved(self._top(), rows)
        self._held_at, self._lead = None if place >= self._last_top() else place, 0

    def hold(self, item: int) -> None:
        """Keeps an item at the top, even if more are added after it."""
        self._held_at, self._lead = (max(item, 0), 0), 0

    def bring(self, item: int, row: int = 0) -> None:
        """Keeps an item a third of the way down, even if the height changes."""
        self._held_at, self._lead = (item, row), 1 / 3

    def visible(self) -> Iterator[Place]:
        item, row = self._top()
        for _ in range(self.height):
            if item >= self._count():
                return
            yield item, row
            item, row = (item, row + 1) if row + 1 < self._rows_of(item) else (item + 1, 0)

    def _top(self) -> Place:
        last = self._last_top()
        if self._held_at is None or self._held_at[0] >= self._count():
            return last
        item, row = self._held_at
        place = item, min(row, self._rows_of(item) - 1)
        return min(self._moved(place, -int(self._lead * self.height)), last)

    def _last_top(self) -> Place:
        return self._moved((self._count(), 0), -self.height)

    def _moved(self, place: Place, rows: int) -> Place:
        item, row = place[0], place[1] + rows
        while row < 0 and item > 0:
            item -= 1
            row += self._rows_of(item)
        while item < self._count() and row >= (height := self._rows_of(item)):
            item, row = item + 1, row - height
        return item, max(row, 0)
