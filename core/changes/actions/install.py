"""Actions that install packages without root: for one build, or a toolchain for all."""

import os
from pathlib import Path

from ...base.locations import data_folder
from ...base.units import first_few
from ...command.shell_line import pasteable
from ...packages import conda, private, python
from ...packages.cuda import folder as cuda
from ...packages.cuda.libraries import libraries
from ...packages.selection import PackageRequest, Selection, select
from ...packages.store import Downloads
from ...project.systems.answers import Pairs
from ..action import Action, ActionContext, FixError
from ..backup import back_up, backup_of, set_aside
from ..products import files_under


def _downloads(context: ActionContext) -> Downloads:
    return Downloads(context.download_limit, context.progress)


class InstallPackages(Action, frozen=True):
    """Adds to a build's private prefix. Packages are chosen anew when it is applied, because the
    index that names them may have to be fetched first."""

    root: str
    request: PackageRequest
    build_folder: str
    source: Pairs = ()
    """The variable that chooses where packages come from, if it is set."""

    def describe(self) -> str:
        selection = self._selection()
        unknown = (f"what has {need}" for need in selection.undecided if need in self.request.needs)
        return f"Unpack {', '.join((*selection.names, *unknown))} into {self.root}"

    def debian_names(self) -> tuple[str, ...]:
        selection = self._selection()
        return *selection.debian, *selection.unmovable

    def _selection(self) -> Selection:
        return select(self.request, dict(self.source), private.contents_of(self.root).debian)

    def apply(self, context: ActionContext) -> None:
        context.note("installation", installation := os.urandom(4).hex())
        environment, downloads = {**context.environment, **dict(self.source)}, _downloads(context)
        selection = private.install(
            self.root, self.request, environment, downloads, installation, self.build_folder
        )
        _note_newest(self.root, context)
        if selection.unavailable:
            context.say(f"no package has {', '.join(map(str, selection.unavailable))}")

    def later_need(self, context: ActionContext) -> str | None:
        return _built_upon(self.root, context)

    def undo(self, context: ActionContext) -> None:
        _take_back(self.root, context)


class AssembleCuda(Action, frozen=True):
    """Makes a build's CUDA folder anew, after any download that it needs."""

    root: str
    recipe: cuda.Recipe
    build_folder: str

    def describe(self) -> str:
        recipe = self.recipe
        names = [f"CUDA {recipe.cuda}'s {'nvcc' if recipe.has_nvcc else 'runtime'}"]
        names += (libraries()[part.library].title for part in recipe.parts)
        absent = [source.specs[0] for source in recipe.sources if not source.is_present]
        first = f"Download {', '.join(absent)} from conda-forge; link" if absent else "Link"
        return f"{first} {', '.join(names)} into {self.root}"

    def apply(self, context: ActionContext) -> None:
        context.note("installation", installation := os.urandom(4).hex())
        contents = private.Contents(self.build_folder, installation)
        cuda.assemble(self.root, self.recipe, contents, _downloads(context))
        _note_newest(self.root, context)

    def verify(self, context: ActionContext) -> None:
        if self.recipe.has_nvcc:
            context.require((f"{self.root}/bin/nvcc", "--version"), self.root)

    def later_need(self, context: ActionContext) -> str | None:
        return _built_upon(self.root, context)

    def undo(self, context: ActionContext) -> None:
        _take_back(self.root, context)


def _built_upon(root: str, context: ActionContext) -> str | None:
    """A later installation has added to the same folder, and shares this one's search paths."""
    own, latest = context.recall("installation", str), private.contents_of(root).installation
    if context.has_later_fixes and own and latest not in ("", own):
        return f"a later fix has added to {root} and needs it; undo that fix first"
    return None


def _note_newest(root: str, context: ActionContext) -> None:
    times = (os.lstat(path).st_mtime_ns for path in files_under(root))
    context.note("newest", max(times, default=0))


def _take_back(root: str, context: ActionContext) -> None:
    if installation := context.recall("installation", str):
        newest = context.recall("newest", int)
        if newest and private.contents_of(root).installation == installation:
            files = (path for path in files_under(root) if not path.endswith(".pyc"))
            since = (path for path in files if os.lstat(path).st_mtime_ns > newest)
            if context.was_in_use:
                since = (path for path in since if not private.is_kept(path, root, installation))
            set_aside(os.path.dirname(root), since, context)
        if kept := private.uninstall(root, installation, keeps_libraries=context.was_in_use):
            names = first_few(sorted({name.partition(".so")[0] for name in kept}), 3)
            context.say(f"Kept {names} in {root}, for programs that you have installed or copied")


class Install(Action, frozen=True):
    """Makes a conda-forge environment that projects share."""

    what: str
    prefix: str
    specs: tuple[str, ...] = ()
    program: str = ""
    """Must run afterwards."""

    def describe(self) -> str:
        return f"Download {self.what} from conda-forge into {self.prefix}; undo leaves it there"

    def apply(self, context: ActionContext) -> None:
        conda.install(self.prefix, self.specs, _downloads(context))
        if self.program and not context.run((self.program, "--version"), self.prefix).passed:
            raise FixError(f"{self.program} does not run on this machine")

    def undo(self, context: ActionContext) -> None:
        """The environment stays: other projects may have been given it since."""


def toolchain_prefix(name: str) -> str:
    return str(data_folder() / "toolchains" / name)


class InstallModules(Action, frozen=True):
    python: str
    requirements: tuple[str, ...]
    folder: str = ""
    """A private folder that projects share. Without one, they go into the virtual environment."""
    replaced: tuple[str, ...] = ()
    """The folders of a build that pip could not fetch again. They are set aside until undo."""

    def describe(self) -> str:
        place = self.folder or python.own_environment(self.python)
        aside = ", and set the present one aside" if self.replaced else ""
        return f"Install {', '.join(self.requirements)} with pip into {place}{aside}"

    def commands(self) -> tuple[str, ...]:
        target = ("--target", self.folder) if self.folder else ()
        return (
            pasteable(
                (self.python, "-m", "pip", *python.install_arguments(self.requirements), *target)
            ),
        )

    def apply(self, context: ActionContext) -> None:
        environment, downloads = context.environment, _downloads(context)
        if self.folder:
            folder = Path(self.folder)
            python.install_privately(self.python, self.requirements, folder, environment, downloads)
            return
        if self.replaced:
            back_up(str(Path(self.python).parent.parent), self.replaced, context)
        before = self._installed()
        context.note("before", before)
        try:
            arguments = python.install_arguments(self.requirements)
            python.pip(self.python, arguments, environment, downloads)
        finally:
            context.note("changed", sorted(dict(self._installed().items() - before.items())))

    def undo(self, context: ActionContext) -> None:
        before = context.recall("before", dict[str, str]) or {}
        changed = context.recall("changed", list[str]) or []
        if added := [name for name in changed if name not in before and name in self._installed()]:
            python.pip(self.python, ("uninstall", "--yes", *added), context.environment)
        if replaced := [f"{name}=={before[name]}" for name in changed if name in before]:
            python.pip(self.python, ("install", "--no-deps", *replaced), context.environment)
        if backup := backup_of(context):
            backup.restore(context)

    def _installed(self) -> dict[str, str]:
        return python.distributions(Path(self.python).parent.parent)
