"""Installs from conda-forge through py-rattler, so that no conda is needed.

rattler is imported late: it takes a third of a second to load.
"""

import os
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..base.locations import cache_folder
from ..base.settings import load_settings
from ..runs.secrets import without_credentials
from .need import Need
from .store import Downloads, PackageError, draft_of, locked, packages_folder
from .table import provider

if TYPE_CHECKING:
    from rattler import Client, RepoDataRecord

T = TypeVar("T")
USUAL_SIZE = 20 << 20
# rattler unpacks each download as it arrives, and zstd may keep 128 MB of a large one in memory.
_DOWNLOADS_AT_ONCE, _LARGE = 4, 10 << 20
MIRROR_VARIABLE = "BUILDMEDIC_CONDA_FORGE_MIRROR"


def downloads_folder() -> Path:
    return packages_folder() / "conda"


def listed_specs(need: Need) -> tuple[str, ...]:
    """The specs that our table has for the need. A name taken from a log could be anyone's package.
    The version limits go to the first name."""
    known = provider(need)
    first, *others = (known.conda.split() if known else []) or [""]
    limits = _limits(need) if known and known.same_versions and "=" not in first else ""
    return (first + limits, *others) if first else ()


def _limits(need: Need) -> str:
    limits = need.minimum and f">={need.minimum}", need.below and f"<{need.below}"
    return ",".join(filter(None, limits))


def download_size(specs: Sequence[str]) -> int | None:
    """The bytes left to download, or None until the channel's index has been fetched. This uses no
    network."""
    if not (cache_folder() / "conda").exists():
        return None
    try:
        return sum(each.size or 0 for each in _not_stored(_run(_solve(specs, offline=True))))
    except PackageError:
        return None


def install(root: str, specs: Sequence[str], downloads: Downloads | None = None) -> None:
    """Makes an environment that projects share, such as a compiler's, unless it is there."""
    with locked(packages_folder()):
        make_environment(Path(root), specs, downloads or Downloads())


def make_environment(root: Path, specs: Sequence[str], downloads: Downloads) -> None:
    """Makes the environment unless it is there. Hold the store's lock."""
    if not root.is_dir():
        with draft_of(root) as draft:
            fill(draft, root, specs, downloads)
            draft.rename(root)


def fill(draft: Path, root: Path, specs: Sequence[str], downloads: Downloads) -> None:
    """Brings `draft`, which will be renamed to `root`, to these specs. Hold the store's lock."""
    _link(_run(_solve(specs)), draft, root, downloads)


def _link(records: "list[RepoDataRecord]", draft: Path, root: Path, downloads: Downloads) -> None:
    import rattler
    from rattler.install import InstallerReporter

    sizes = [each.size or 0 for each in _not_stored(records)]
    downloads.expect(sum(sizes))
    received: dict[int, int] = {}

    class Reporter(InstallerReporter):
        def on_download_start(self, cache_entry: int) -> int:
            received[index := len(received)] = 0
            return index

        def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
            received[download_idx] = progress

    config = rattler.Config()
    config.set("concurrency.downloads", str(_downloads_at_once(sizes)))
    linking = rattler.install(
        records,
        draft,
        cache_dir=downloads_folder(),
        execute_link_scripts=False,
        client=_client(),
        reporter=Reporter(),  # type: ignore[abstract, unused-ignore]
        alternative_target_prefix=root,
        config=config,
    )
    _run(linking, lambda: downloads.report(sum(list(received.values()))))
    downloads.done += sum(sizes)
    downloads.report()


def _downloads_at_once(sizes: Sequence[int]) -> int:
    return 1 if sum(size > _LARGE for size in sizes) > 1 else _DOWNLOADS_AT_ONCE


def _not_stored(records: "list[RepoDataRecord]") -> "list[RepoDataRecord]":
    def stem(record: "RepoDataRecord") -> str:
        return f"{record.name.normalized}-{record.version}-{record.build}"

    return [each for each in records if not (downloads_folder() / stem(each)).is_dir()]


def _client() -> "Client":
    from rattler import Client
    from rattler.networking import RetryMiddleware

    return Client([RetryMiddleware(2)])


def _channel() -> list[str]:
    return [
        os.environ.get(MIRROR_VARIABLE)
        or load_settings().packages.conda_forge_mirror
        or "conda-forge"
    ]


def _gateway(offline: bool = False) -> Any:
    from rattler import Gateway, SourceConfig

    config = SourceConfig(cache_action="force-cache-only" if offline else "cache-or-fetch")
    return Gateway(cache_folder() / "conda", config, client=_client())


async def _solve(specs: Sequence[str], offline: bool = False) -> "list[RepoDataRecord]":
    from rattler import VirtualPackage, solve

    machine = VirtualPackage.detect()
    return await solve(_channel(), specs, _gateway(offline), virtual_packages=machine)


def _run(work: Coroutine[Any, Any, T], tick: Callable[[], None] = lambda: None) -> T:
    import asyncio  # slow, and explaining a log loads this module

    async def watched() -> T:
        task = asyncio.ensure_future(work)
        while not (await asyncio.wait([task], timeout=0.2))[0]:
            tick()
        try:
            return task.result()
        except Exception as error:  # rattler's errors have no common base
            # The first cause names the address, and the last says what went wrong.
            causes = " ".join(str(error).split()).split(" Caused by: ")
            said = without_credentials(": ".join(dict.fromkeys((*causes[:2], causes[-1]))))
            raise PackageError(f"cannot install from conda-forge: {said[:400]}") from None

    return asyncio.run(watched())
