"""A build's private prefix: where it is, how packages are added to it, and how that is undone.

Each installation makes the whole prefix anew beside the old one, out of hard links, and then
renames it into place. The old one is kept for undo.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, json

from ..base import jsonfile
from ..base.files import file_stamp, link_or_copy, read_start
from ..base.locations import folder_key, prefixes_folder
from ..base.walk import listing, walk
from . import conda
from .debian import index
from .debian.fetch import fetch
from .debian.relocate import lay_out, perl_folders
from .files import MULTIARCH, locate
from .need import Need, pkg_config_needs
from .prefix import Prefix
from .selection import PackageRequest, Selection, select, uses_debian
from .store import (
    Downloads,
    PackageError,
    add_link,
    draft_of,
    environment_for,
    link_tree,
    locked,
    packages_folder,
)
from .table import Provider, provider, providers

_CONTENTS = "contents.json"
# From a conda environment these would hide the machine's own from the build.
_HIDDEN_PROGRAMS = re.compile(r"(python|pip|perl|pydoc|idle|2to3)[\d.]*(-config)?")


class Contents(Struct):
    build_folder: str = ""
    installation: str = ""
    """Names the installation that made this state of the prefix."""
    debian: list[str] = []
    stored: list[str] = []
    """The keys of the Debian packages, with their dependencies."""
    exposed: list[tuple[str, str, str]] = []
    conda_libraries: list[str] = []
    conda_tools: list[tuple[str, ...]] = []


def root_for(project_root: str, build_folder: str) -> str:
    name = re.sub(r"[^\w.-]", "_", os.path.basename(project_root), flags=re.ASCII)[:24]
    return str(prefixes_folder() / f"{name.lstrip('.')}-{folder_key(build_folder)}")


def contents_of(root: str | Path) -> Contents:
    return jsonfile.load(Path(root, _CONTENTS), Contents) or Contents()


def usr_like_folders(root: str) -> list[str]:
    """The folders in it that are laid out as /usr is."""
    return [root, f"{root}/conda", f"{root}/usr"]


def layout(root: str, debian: bool, conda_libraries: bool) -> Prefix:
    tops = [f"{root}/conda"] * conda_libraries + [f"{root}/usr"] * debian

    def under(*folders: str) -> tuple[str, ...]:
        paths = (f"{top}/{folder}" for top in tops for folder in folders)
        return tuple(
            path for path in paths if not path.startswith(f"{root}/conda") or MULTIARCH not in path
        )

    catalogs = f"{Path(root, 'catalog.xml').as_uri()} file:///etc/xml/catalog"
    return Prefix(
        root,
        include=under("include", f"include/{MULTIARCH}"),
        library=under(f"lib/{MULTIARCH}", "lib"),
        program=(f"{root}/bin", *[f"{root}/usr/bin"] * debian),
        pkg_config=under(f"lib/{MULTIARCH}/pkgconfig", "lib/pkgconfig", "share/pkgconfig"),
        cmake=tuple(tops),
        aclocal=(f"{root}/share/aclocal", *under("share/aclocal")),
        data=under("share"),
        perl=perl_folders(Path(root)) if debian else (),
        variables=(("XML_CATALOG_FILES", catalogs),) * debian,
    )


def install(
    root: str,
    request: PackageRequest,
    environment: Mapping[str, str],
    downloads: Downloads,
    installation: str,
    build_folder: str = "",
) -> Selection:
    """Adds what the request needs. On any failure, the prefix stays as it was."""
    check_path(root)
    debian = uses_debian(environment)
    selection = select(request, environment, contents_of(root).debian)
    if debian and (selection.debian or selection.undecided):
        index.make_index(environment, downloads)
        selection = select(request, environment, contents_of(root).debian)
    with locked(packages_folder()):
        _recover(Path(root))
        if not selection.names:
            lacking = ", ".join(map(str, selection.unavailable or request.likely))
            raise PackageError(f"no package has {lacking}")
        old = contents_of(root)
        new = Contents(
            build_folder,
            installation,
            list(dict.fromkeys(old.debian + selection.debian)),
            old.stored,
            old.exposed + selection.exposed,
            list(dict.fromkeys(old.conda_libraries + selection.conda_libraries)),
            list(dict.fromkeys(selection.conda_tools + old.conda_tools)),
        )
        if selection.debian:
            # Only the newest version of a package stays.
            keys = *old.stored, *fetch(selection.debian, environment, downloads)
            new.stored = list({key.partition("_")[0]: key for key in keys}.values())
        with remade(Path(root), new) as draft:
            _fill(draft, Path(root), new, request, environment, downloads)
    return selection


def check_path(root: str) -> None:
    if re.search(r"[\s:,;'\"$]", root):
        raise PackageError(
            f"builds cannot use a path like {root}; set XDG_DATA_HOME to a plainer one"
        )


@contextmanager
def remade(root: Path, contents: Contents) -> Iterator[Path]:
    """An empty folder that takes the prefix's place once it is filled. Hold the store's lock."""
    _recover(root)
    with draft_of(root) as draft:
        yield draft
        if not (root / _CONTENTS).exists():  # it holds only the libraries that an undo has kept
            _link_libraries(root, draft)
        (draft / _CONTENTS).write_bytes(json.encode(contents))
        if root.exists():
            root.rename(_before(root, contents.installation))
        draft.rename(root)


def uninstall(root: str, installation: str, keeps_libraries: bool = False) -> list[str]:
    """Puts back the prefix as it was before that installation. The store keeps the downloads.
    Returns the names of the shared libraries that stay for the programs that load them."""
    kept = []
    with locked(packages_folder()):
        before = _before(Path(root), installation)
        if contents_of(root).installation == installation:
            kept = _link_libraries(Path(root), before) if keeps_libraries else []
            with draft_of(Path(root)) as discarded:
                os.rename(root, discarded)
        if before.exists() and not os.path.exists(root):
            before.rename(root)
    return kept


def is_kept(path: str, root: str, installation: str) -> bool:
    """Whether it is one of the libraries that `uninstall` can keep in their place."""
    earlier = _before(Path(root), installation) / os.path.relpath(path, root)
    return _is_loaded(Path(path)) and not os.path.lexists(earlier)


def _link_libraries(source: Path, target: Path) -> list[str]:
    """Gives `target` those that it lacks, without the links by which a linker finds them."""
    added = []
    for folder, folders, files in walk(source, skipped=()):
        into = target / os.path.relpath(folder, source)
        names = [name for name in (*files, *folders) if _is_loaded(Path(folder, name))]
        for name in (name for name in names if not os.path.lexists(into / name)):
            if into.resolve().is_relative_to(target.resolve()):
                into.mkdir(parents=True, exist_ok=True)
                link_or_copy(Path(folder, name), into / name)
                added += [name] * (".so" in name)
    return added


def _is_loaded(path: Path) -> bool:
    if path.is_dir():
        return path.is_symlink() and path.name in ("lib", "lib64")
    found = re.fullmatch(r"lib.*\.so((?:\.\w+)*)", path.name)
    return bool(found and (found[1] or not path.is_symlink()))


def _before(root: Path, installation: str) -> Path:
    return root.with_name(f".{root.name}.before-{installation}")


def _recover(root: Path) -> None:
    """A kill between the two renames leaves the prefix under its name for undo."""
    kept = list(root.parent.glob(f".{root.name}.before-*"))
    if kept and not root.exists():
        max(kept, key=lambda folder: file_stamp(f"{folder}/{_CONTENTS}")[2:]).rename(root)


def _fill(
    draft: Path,
    root: Path,
    new: Contents,
    request: PackageRequest,
    environment: Mapping[str, str],
    downloads: Downloads,
) -> None:
    lay_out(new.stored, draft, root)
    known = {name for _, name, _ in new.exposed}
    for need in request.needs:
        if need.kind == "header" and known.isdisjoint(each.name for each in need.choices):
            new.exposed += _in_a_subfolder(need, draft, environment)
        new.exposed += (x for x in _kept_apart(need, draft, environment) if x not in new.exposed)
    for kind, name, path in new.exposed:
        _expose(draft, kind, name, path)
    for specs in new.conda_tools:
        shared = Path(environment_for(specs))
        conda.make_environment(shared, specs, downloads)
        for file in _own_files(shared, specs):
            if re.match(r"(bin|share/aclocal)/[^/]+$", file):
                add_link(draft / file, shared / file, draft)
    if new.conda_libraries:
        if contents_of(root).conda_libraries:
            link_tree(root / "conda", draft / "conda")
        _fill_conda(draft, root, new, environment, downloads)
    prefix = layout(str(draft), uses_debian(environment), bool(new.conda_libraries))
    for folder in (*prefix.include, *prefix.library, *prefix.program, *prefix.aclocal):
        os.makedirs(folder, exist_ok=True)
    _link_aliases(prefix, draft, environment)


def _link_aliases(prefix: Prefix, draft: Path, environment: Mapping[str, str]) -> None:
    """Such as lex for flex. One that the machine or a package has is not hidden."""
    old = f"{prefixes_folder()}/"  # an earlier state of this prefix may be on PATH
    machine = [x for x in os.get_exec_path(environment) if not x.startswith(old)]
    path = os.pathsep.join((*prefix.program, *machine))
    for alias, name in (pair for known in providers() for pair in known.aliases.items()):
        for folder in prefix.program:
            if os.path.lexists(f"{folder}/{name}") and not shutil.which(alias, path=path):
                add_link(Path(folder, alias), name, draft)


def _fill_conda(
    draft: Path, root: Path, new: Contents, environment: Mapping[str, str], downloads: Downloads
) -> None:
    """conda's packages leave out what only their pkg-config files require, so that is added."""
    top, known = draft / "conda", None
    while known != new.conda_libraries:
        known = new.conda_libraries
        conda.fill(top, root / "conda", known, downloads)
        required = _required_modules(top, known)
        lacking = (need for need in required if not locate(need, environment, [str(top)]))
        more = (spec for need in lacking for spec in conda.listed_specs(Need(need.kind, need.name)))
        new.conda_libraries = list(dict.fromkeys((*known, *more)))
    for file in _own_files(top, new.conda_libraries):
        name = file.removeprefix("bin/")
        is_new = not shutil.which(name, path=environment.get("PATH")) or name.endswith("config")
        if "/" not in name and name != file and is_new and not _HIDDEN_PROGRAMS.fullmatch(name):
            add_link(draft / file, f"../conda/{file}", draft)


def _required_modules(top: Path, specs: Sequence[str]) -> list[Need]:
    names = [Path(file).stem for file in _own_files(top, specs) if file.endswith(".pc")]
    for name in names:
        texts = (read_start(f"{top}/{each}/pkgconfig/{name}.pc") for each in ("lib", "share"))
        for listed in re.findall(r"(?m)^Requires(?:\.private)?:(.*)", "\n".join(texts)):
            names += [need.name for need in pkg_config_needs(listed) if need.name not in names]
    return [Need("pkg-config", name) for name in names]


class _CondaRecord(Struct):
    name: str
    files: list[str] = []


def _own_files(top: Path, specs: Sequence[str]) -> Iterator[str]:
    """The files of these packages and of their parts, such as gettext-tools of gettext."""
    names = tuple(re.split(r"[^\w.+-]", spec)[0] for spec in specs)
    for file in sorted(top.glob("conda-meta/*.json")):
        if file.name.startswith(names) and (record := jsonfile.load(file, _CondaRecord)):
            yield from record.files


def _in_a_subfolder(
    need: Need, draft: Path, environment: Mapping[str, str]
) -> list[tuple[str, str, str]]:
    """A header that came with a package of the table's, or with one that this depends on, in a
    folder of its own. A script that lists that folder under /usr would not find it here."""
    if locate(need, environment, [f"{draft}/usr"]):
        return []
    found = {path.resolve(): path for path in draft.glob(f"usr/include/*/{need.name}")}
    paths = [os.path.relpath(path, draft / "usr") for path in found.values()]
    return [("header", need.name, paths[0])] if len(paths) == 1 else []


def _kept_apart(
    need: Need, draft: Path, environment: Mapping[str, str]
) -> list[tuple[str, str, str]]:
    """A library and its header that Debian keeps in a flavour's folder, such as hdf5/serial."""
    known = provider(need) or Provider()
    library, header = (
        names.partition(" ")[0].strip("*") for names in (known.library, known.header)
    )
    if not (library and header) or locate(Need("library", library), environment, [f"{draft}/usr"]):
        return []
    top, found = draft / "usr", []
    for kind, name, pattern in (
        ("library", library, f"lib/{MULTIARCH}/*/*/lib{library}.so"),
        ("header", header, f"include/*/*/{header}"),
    ):
        paths = [os.path.relpath(path, top) for path in top.glob(pattern)]
        found += [(kind, name, paths[0])] if len(paths) == 1 else []
    return found if len(found) == 2 else []


def _expose(draft: Path, kind: str, name: str, path: str) -> None:
    """Links a file from a package's own folder, and its neighbours, to where a build looks."""
    searched = {
        "header": "include",
        "library": f"lib/{MULTIARCH}",
        "pkg-config": "lib/pkgconfig",
        "program": "bin",
    }
    if kind not in searched:
        return
    folder = str(Path("usr", path).parents[name.count("/")])
    is_here = (draft / "usr" / path).exists()
    into = draft / "usr" / searched[kind]
    for entry in [name] if kind == "program" else listing(f"{draft if is_here else ''}/{folder}"):
        # One of the same name as the machine's, such as time.h, would hide it.
        if not any(
            os.path.exists(f"/usr/{each}/{entry}")
            for each in (searched[kind], f"include/{MULTIARCH}")
        ):
            near = os.path.relpath(draft / folder / entry, into)
            add_link(into / entry, near if is_here else f"/{folder}/{entry}", draft)
