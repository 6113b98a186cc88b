"""What a diagnosis says. Scripts depend on the cause ids."""

from typing import Literal, get_args

import msgspec

CauseId = Literal[
    "source-error",
    "warning-as-error",
    "language-standard",
    "test-failed",
    "compiler-too-old",
    "compiler-too-new",
    "compiler-missing",
    "compiler-crash",
    "platform-unsupported",
    "cuda-host-compiler",
    "cuda-arch-unsupported",
    "cuda-toolkit-missing",
    "cuda-version-mismatch",
    "cub-conflict",
    "gpu-unavailable",
    "header-missing",
    "library-missing",
    "package-missing",
    "tool-missing",
    "python-module-missing",
    "input-missing",
    "submodule-missing",
    "download-failed",
    "link-dso-missing",
    "link-undefined-symbol",
    "link-duplicate-symbol",
    "link-needs-pic",
    "abi-mismatch",
    "cmake-too-old",
    "cmake-too-new",
    "stale-build-dir",
    "build-script-error",
    "parallel-race",
    "version-unknown",
    "out-of-memory",
    "disk-full",
    "permission-denied",
    "unknown",
]
CAUSE_IDS: tuple[CauseId, ...] = get_args(CauseId)


class Cause(msgspec.Struct, frozen=True):
    id: CauseId
    summary: str
    """One sentence: what went wrong."""
    advice: str = ""
    """A sentence or two: what to do."""
    evidence: tuple[str, ...] = ()
    details: dict[str, str] = {}
    """Names taken from the log. Each has the shape that `details.py` gives for its key."""
    fixes: tuple[str, ...] = ()
    """Names of fix builders, best first."""
    rule: str = ""
