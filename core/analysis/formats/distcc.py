"""distcc, which compiles locally after a host has failed, unless it is told not to."""

from .format import Format, Role

_DISTCC = r"distccd?\[\d+\] (?:\(\w+\) )?"

FORMATS = (
    Format(
        Role.REMARK,
        "distcc",
        "nonblocking connect|ERROR: failed to connect|failed to look up host"
        "|got a different result",
        rf"{_DISTCC}(?:ERROR|Warning): (?P<message>.*)",
    ),
    Format(
        Role.RELAY,
        "distcc",
        "on localhost failed|fallbacks are disabled",
        rf"{_DISTCC}ERROR: ",
        local=True,
    ),
    Format(Role.ERROR, "distcc", "ERROR: failed to exec", rf"{_DISTCC}ERROR: (?P<message>.*)"),
    Format(Role.HINT, "distcc", "distcc[", rf"{_DISTCC}ERROR: (?P<message>.*)"),
)
