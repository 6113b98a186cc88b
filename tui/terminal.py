"""Escape sequences for the user's own terminal, which may lie beyond tmux or screen."""

import os


def passed_through(sequence: str) -> str:
    """A sequence wrapped so that tmux or screen hands it on to the outer terminal."""
    if "TMUX" in os.environ and "STY" in os.environ:
        return sequence  # which is the inner one cannot be told, and the wrong wrapper shows
    if "TMUX" in os.environ:
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return f"\x1bP{sequence}\x1b\\" if "STY" in os.environ else sequence


def announce_end(command: str, outcome: str) -> str:
    """What to write when a build ends: a title, a desktop notification and the bell."""
    text = "".join(filter(str.isprintable, f"{outcome}: {command}"))[:100]
    term = os.environ.get("TERM", "")
    if term in ("", "dumb", "linux"):
        return "\a"
    # A terminal that knows two of these would notify twice, so only one is sent.
    if term == "xterm-kitty" or "KITTY_WINDOW_ID" in os.environ:
        notification = f"\x1b]99;;buildmedic {text}\a"
    elif term.startswith(("foot", "rxvt")):
        notification = f"\x1b]777;notify;buildmedic;{text}\a"
    else:
        notification = f"\x1b]9;buildmedic {text}\a"
    return f"\x1b]2;{text}\a{passed_through(notification)}\a"
