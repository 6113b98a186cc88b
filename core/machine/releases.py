"""What toolkits and compilers can do, from bundled tables, for those that cannot be asked."""

import functools

from msgspec import Struct

from .. import tomlfile
from ..locations import BUNDLED
from .compatibility import numbers
from .facts import Toolkit


class _Release(Struct, forbid_unknown_fields=True):
    gcc: int
    clang: int
    standard: int


class _Lifetime(Struct, forbid_unknown_fields=True):
    since: str
    dropped: str | None = None

    def covers(self, version: str) -> bool:
        gone = self.dropped is not None and numbers(version) >= numbers(self.dropped)
        return numbers(version) >= numbers(self.since) and not gone


class _CudaTable(Struct, forbid_unknown_fields=True):
    releases: dict[str, _Release]
    architectures: dict[str, _Lifetime]


@functools.cache
def cuda_releases() -> tuple[Toolkit, ...]:
    """Oldest first, without paths."""
    table = tomlfile.load(BUNDLED / "toolchains/cuda.toml", _CudaTable)
    return tuple(
        Toolkit(
            version,
            nvcc="",
            root="",
            architectures=tuple(
                n for n, life in table.architectures.items() if life.covers(version)
            ),
            newest_gcc=release.gcc,
            newest_clang=release.clang,
            standards=tuple(f"c++{n:02}" for n in (3, *range(11, release.standard + 1, 3))),
        )
        for version, release in table.releases.items()
    )


def cuda_release(version: str) -> Toolkit | None:
    """`version` may be as long as 12.2.140."""
    wanted = ".".join(version.split(".")[:2])
    return next((each for each in cuda_releases() if each.version == wanted), None)


def releases_knowing(architecture: str) -> tuple[str, ...]:
    """The CUDA versions that compile `100` or `90a`, oldest first."""
    return tuple(each.version for each in cuda_releases() if architecture in each.architectures)


def oldest_compiler(family: str, standard: int) -> str | None:
    """The oldest gcc or clang that takes -std=c++`standard`."""
    table = tomlfile.load(BUNDLED / "toolchains/standards.toml", dict[str, dict[str, str]])
    return table.get(family, {}).get(str(standard))
