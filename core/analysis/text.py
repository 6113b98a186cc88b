"""Turns a raw line of a log into the text that a terminal would have left on the screen."""

from .lazy import lazy

_ESCAPE = lazy(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]?"  # colours and cursor movement
    r"|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?"  # titles and hyperlinks
    r"|[ -/]*[0-~]?)"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]"
)


def plain_text(raw: bytes) -> str:
    """One line without escape sequences, control characters or overwritten progress."""
    text = raw.decode(errors="replace")
    if text.isprintable():
        return text.rstrip()
    for drawn in reversed(_ESCAPE.sub("", text).split("\r")):
        if drawn := drawn.rstrip():
            return drawn
    return ""
