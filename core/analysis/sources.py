"""Which source files a diagnostic concerns, and so which of several jobs printed it."""

from .diagnostic import frames_of, lead_in
from .lazy import lazy
from .lines import Mark
from .transcript import Transcript

_OBJECT = lazy(r"(.+?)(\.(?:c|cc|cpp|cxx|cu|[fF]\d*|[sS]))?\.(?:o|lo|obj)")


def sources_of(error: Mark, transcript: Transcript) -> list[str]:
    frames = frames_of([*lead_in(error, transcript), error.line])
    return [frame.file for frame in frames] + ([error.file] if error.file else [])


def made_by(job: str, sources: list[str]) -> int:
    """How many trailing parts of its path the job's object shares with one of the sources."""
    *folders, name = _parts(job)
    if not (built := _OBJECT.fullmatch(name)):
        return 0
    best = 0
    for source in sources:
        *source_folders, source_name = _parts(source)
        stem, _, suffix = source_name.rpartition(".")
        # automake and FindCUDA put the target's name before the source's.
        named = built[1] == stem or built[1].endswith((f"-{stem}", f"_generated_{stem}"))
        if named and built[2] in (None, f".{suffix}") and not suffix.startswith(("h", "cuh")):
            shared = 1
            for ours, theirs in zip(reversed(folders), reversed(source_folders), strict=False):
                if ours != theirs:
                    break
                shared += 1
            best = max(best, shared)
    return best


def _parts(path: str) -> list[str]:
    return path.replace("\\", "/").split("/")
