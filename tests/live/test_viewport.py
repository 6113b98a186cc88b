import random

from buildmedic.tui.live.log.viewport import Viewport


def test_scrolling_agrees_with_a_plain_list_of_rows():
    rng = random.Random(3)
    heights = [rng.choice((1, 1, 2, 15)) for _ in range(40)]
    rows = [(item, row) for item, height in enumerate(heights) for row in range(height)]
    viewport = Viewport(heights.__len__, heights.__getitem__)
    viewport.height = 10
    top = last = len(rows) - 10
    for _ in range(500):
        step = rng.randint(-25, 25)
        viewport.scroll(step)
        top = min(max(top + step, 0), last)
        assert list(viewport.visible()) == rows[top : top + 10]
        assert viewport.following == (top == last)


def test_it_follows_new_items_only_from_the_end():
    items = [1] * 20
    viewport = Viewport(items.__len__, items.__getitem__)
    items += [1] * 5
    assert list(viewport.visible()) == [(24, 0)]
    viewport.scroll(-1)
    items += [1] * 5
    assert list(viewport.visible()) == [(23, 0)]
