"""Tells the user's edits of configure.ac or a Makefile.am from times that are merely out of order.

Archives and checkouts often have the latter, but all their files arrive at about one time.
"""

from collections.abc import Iterator

from ..base.files import file_stamp
from ..base.walk import QUICK_ENTRIES, walk_project

_MADE_FROM = {
    "configure.ac": "configure",
    "configure.in": "configure",
    "Makefile.am": "Makefile.in",
}
_ARRIVAL = 30 * 10**9  # in nanoseconds: how long a checkout may take


def edited_inputs(source: str) -> Iterator[tuple[str, str]]:
    """Each such file that was written after the project arrived, with the file made from it."""
    usual = 0
    for folder, _, names in walk_project(source, QUICK_ENTRIES):
        inputs = [name for name in names if _MADE_FROM.get(name) in names]
        if not inputs and folder != source:
            continue
        stamps = {name: stamp for name in names if (stamp := file_stamp(f"{folder}/{name}"))}
        times = sorted(stamp[2] for stamp in stamps.values()) or [0]
        # At the top, a build may have made most files, and an odd one may have any date.
        usual = usual or times[len(times) // 4]
        arrived = min((stamp[3] for stamp in stamps.values()), default=0)
        for name in filter(stamps.__contains__, inputs):
            _, _, written, changed = stamps[name]
            if max(usual + _ARRIVAL, times[0] + _ARRIVAL, arrived) < written <= changed:
                yield f"{folder}/{name}", f"{folder}/{_MADE_FROM[name]}"
