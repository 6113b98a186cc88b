"""ninja, which names a failed job before it prints the job's output."""

from .format import Format, Role

FORMATS = (
    Format(Role.IDENTITY, "ninja", "ninja: Entering directory", r"ninja: Entering directory"),
    Format(Role.HARMLESS, "ninja", "interrupted by user", r"ninja: .{0,20}interrupted by user"),
    Format(Role.MILESTONE, "ninja", "no work to do", r"^ninja: no work to do"),
    Format(
        Role.RELAY,
        "ninja",
        "FAILED: ",
        r"(?:^|[]|>] )FAILED: (?!Build did NOT)(?:\[code=-?\d+\] )?(?P<job>\S+)",
        opens=True,
    ),
    Format(
        Role.RELAY,
        "ninja",
        "build stopped: |error: rebuilding",
        r"(?:ninja|samu): (?:build stopped: (?:subcommands? failed|cannot make progress)"
        r"|error: rebuilding .{1,300}: subcommand failed)",
        closes=True,
    ),
    Format(
        Role.FATAL,
        "ninja",
        "ninja: error|ninja: fatal|build stopped: ",
        r"\bninja(?:\.exe)?: (?:error|fatal|build stopped): "
        r"(?:(?P<file>\S{1,400}\.ninja):(?P<line>\d+): )?(?P<message>.*)",
    ),
)
