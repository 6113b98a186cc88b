"""The programs that stand before a compiler on its command line."""

LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
