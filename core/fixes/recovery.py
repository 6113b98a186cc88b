"""Finds fixes that were cut off. It runs at every start, so it imports little until then."""

import os
from pathlib import Path

from ..locations import state_folder


def unfinished_folder() -> Path:
    """Holds an empty file, named after its journal entry, for each fix or undo under way."""
    return state_folder() / "fixes-unfinished"


def recover() -> list[str]:
    """Rolls back what a killed process left half done, and returns what to tell the user."""
    try:
        names = sorted(os.listdir(unfinished_folder()), reverse=True)
    except OSError:
        return []
    if not names:
        return []
    from .journal import roll_back

    return [message for name in names if (message := roll_back(name))]
