import re
from pathlib import Path

from buildmedic.tui.live.actions import ACTIONS, GROUPS, help_rows
from support.live import viewing_log

PAGE = Path(__file__).parents[2] / "docs/keys.md"


def test_the_manual_lists_exactly_the_keys():
    expected = [
        (" / ".join(" ".join(f"`{k}`" for k in one.shown_keys) for one in row), row[0].meaning)
        for group in GROUPS
        for row in help_rows(group)
    ]
    section = PAGE.read_text().split("\n## ")[1]
    assert re.findall(r"^\|[^|]*\| (`.*`) \| (.*) \|$", section, re.MULTILINE) == expected


def test_no_key_has_two_meanings_or_belongs_to_tmux_or_screen():
    keys = [key for action in ACTIONS for key in action.keys.split()]
    assert len(keys) == len(set(keys))
    assert not {"ctrl+a", "ctrl+b"} & set(keys)


async def test_the_help_fits_the_smallest_screen(tmp_path):
    async with viewing_log(tmp_path, b"nothing\n") as view:
        await view.press("?")
        await view.sees(*(action.meaning for action in ACTIONS))
