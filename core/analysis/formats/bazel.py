"""Bazel, which names a failed action before it prints the action's output."""

from .format import Format, Role

FORMATS = (
    Format(
        Role.SUCCESS,
        "bazel",
        "Build completed successfully",
        r"^INFO: Build completed successfully",
    ),
    Format(
        Role.SECOND_HAND,
        "bazel",
        "failed: (|failed (Exit|error executing|: Traceback (",
        r"^ERROR: (?P<file>\S{1,600}):(?P<line>\d+):(?P<column>\d+): "
        r"(?P<message>(?:Traceback |.{1,600}? failed(?::? \([A-Z]|: error executing)).*)",
        opens=True,
    ),
    Format(
        Role.RELAY,
        "bazel",
        "Build did NOT complete|failed to build|Analysis of target|error occurred during the fetch",
        r"Build did NOT complete successfully|^Target \S+ failed to build"
        r"|^ERROR: Analysis of target .{1,300} failed; build aborted$",
    ),
    Format(
        Role.SECOND_HAND,
        "bazel",
        "error occurred during the fetch",
        r"An error occurred during the fetch of repository",
        opens=True,
    ),
    Format(Role.ERROR, "bazel", "Error in ", r"^Error in [a-z_]+: (?P<message>.*)", opens=True),
    Format(
        Role.ERROR,
        "bazel",
        "ERROR: ",
        r"^ERROR: (?P<file>\S{0,600}(?:BUILD|WORKSPACE|\.bazel|\.bzl))"
        r":(?P<line>\d+):(?P<column>\d+): (?!fetching )(?P<message>.*)",
    ),
    Format(Role.SUSPECT, "bazel", "Action failed to execute", r"^Action failed to execute: "),
)
