"""How many of a run's compiles came from a compiler cache."""

from contextlib import suppress

import msgspec
from msgspec import Struct

from ..runs.folder import Run
from ..units import counted
from .sccache import COUNTS
from .variables import STATS_LOG


class CacheUse(Struct, frozen=True):
    launcher: str
    hits: int
    misses: int

    def describe(self) -> str:
        compiles = self.hits + self.misses
        share = self.hits * 100 // compiles
        return f"{self.launcher}: {counted(self.hits, 'hit')} of {compiles:,} ({share}%)"


def cache_use(run: Run) -> CacheUse | None:
    use = _ccache(run) or _sccache(run)
    return use if use and use.hits + use.misses else None


def _ccache(run: Run) -> CacheUse | None:
    """Each compile adds `# SOURCE`, and then a line for each counter that it raised."""
    with suppress(OSError):
        lines = (run.folder / STATS_LOG).read_bytes().splitlines()
        hits = lines.count(b"direct_cache_hit") + lines.count(b"preprocessed_cache_hit")
        return CacheUse("ccache", hits, lines.count(b"cache_miss"))
    return None


def _sccache(run: Run) -> CacheUse | None:
    with suppress(OSError, ValueError):
        counts = msgspec.json.decode((run.folder / COUNTS).read_bytes(), type=tuple[int, int])
        return CacheUse("sccache", *counts)
    return None
