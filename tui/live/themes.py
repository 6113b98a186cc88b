"""The dark, light and 16-colour looks.

Widgets name only the terminal's basic colours ("red", "cyan"). A theme says what those are, so
the log's own colours and ours always agree, and a terminal with 16 colours simply uses its own.
"""

import os
from dataclasses import replace
from typing import Any

from rich.color import parse_rgb_hex
from rich.terminal_theme import TerminalTheme
from textual.app import App
from textual.theme import BUILTIN_THEMES, Theme

DARK, LIGHT, BASIC = "buildmedic-dark", "buildmedic-light", "buildmedic-basic"

# black, red, green, yellow, blue, magenta, cyan, white
_DARK_COLOURS = "6e7681 ff6e6e 7ecf8b e3b341 79b0ff d2a8ff 62cfdc d5d9e0"
_LIGHT_COLOURS = "24292f c8202c 17772f 8f5d00 0a5fd0 8043d4 0b7285 57606a"
_VARIABLES = ("muted", "rule", "error-tint", "chosen", "backdrop")


def set_theme(app: App[Any], preferred: str | None = None) -> None:
    """Gives an app the best theme that its terminal can show."""
    if app.no_color or app.console.color_system not in ("256", "truecolor"):
        app.register_theme(_basic())
        app.theme = BASIC
        return
    dark = _theme(DARK, _DARK_COLOURS, "d5d9e0 8b919c 16181d 23262c 454a54 33191d 2b2f37")
    light = _theme(LIGHT, _LIGHT_COLOURS, "24292f 6a727c fbfbfb ebeced c2c6cc ffe3e0 dfe1e4")
    app.ansi_theme_dark = _palette(dark, _DARK_COLOURS)
    app.ansi_theme_light = _palette(light, _LIGHT_COLOURS)
    app.register_theme(dark)
    app.register_theme(light)
    # Terminals that set COLORFGBG end it with the number of their background colour.
    on_white = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    app.theme = LIGHT if preferred == "light" or (on_white and not preferred) else DARK


def switch_theme(app: App[Any]) -> None:
    if app.theme == BASIC:
        app.notify("This terminal's own colours are in use.")
    else:
        app.theme = LIGHT if app.theme == DARK else DARK


def _theme(name: str, colours: str, shades: str) -> Theme:
    _, red, green, yellow, blue, _, cyan, _ = (f"#{colour}" for colour in colours.split())
    text, muted, background, bar, rule, tint, chosen = (f"#{shade}" for shade in shades.split())
    return Theme(
        name,
        dark=name == DARK,
        primary=cyan,
        secondary=blue,
        error=red,
        warning=yellow,
        success=green,
        foreground=text,
        background=background,
        surface=background,
        panel=bar,
        variables=dict(
            zip(_VARIABLES, (muted, rule, tint, chosen, f"{background} 60%"), strict=True)
        ),
    )


def _palette(theme: Theme, colours: str) -> TerminalTheme:
    background, text = (parse_rgb_hex(str(c)[1:]) for c in (theme.background, theme.foreground))
    return TerminalTheme(background, text, [parse_rgb_hex(colour) for colour in colours.split()])


def _basic() -> Theme:
    stock = BUILTIN_THEMES["ansi-dark"]
    ours = dict.fromkeys(_VARIABLES, "ansi_default") | {"backdrop": "transparent"}
    return replace(stock, name=BASIC, primary="ansi_cyan", variables=stock.variables | ours)
