"""The user's own files survive every kind of action, its undo, and `fixes --clean`."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from buildmedic.core.base.locations import data_folder
from buildmedic.core.base.paths import ASIDE
from buildmedic.core.changes import journal, space
from buildmedic.core.changes.actions.attributes import MakeExecutable, Touch
from buildmedic.core.changes.actions.autoreconf import Autoreconf
from buildmedic.core.changes.actions.configure import Configure, PendingOptions
from buildmedic.core.changes.actions.create import CreateFile
from buildmedic.core.changes.actions.edit import EditFile
from buildmedic.core.changes.actions.hold import HoldInCheckout
from buildmedic.core.changes.actions.install import (
    AssembleCuda,
    Install,
    InstallModules,
    InstallPackages,
)
from buildmedic.core.changes.actions.kinds import ACTIONS, tag_of
from buildmedic.core.changes.actions.move import MoveAside
from buildmedic.core.changes.actions.preserve import Preserve
from buildmedic.core.changes.actions.provide import provide
from buildmedic.core.changes.actions.rebuild import Recompile, Redo, Regenerate
from buildmedic.core.changes.actions.reset import ResetBuildFolder
from buildmedic.core.changes.actions.store import Store
from buildmedic.core.changes.actions.submodule import RepairSubmodule
from buildmedic.core.changes.actions.tags import FetchTags
from buildmedic.core.changes.entries import Fix
from buildmedic.core.changes.git import patient_probes
from buildmedic.core.changes.products import is_binary, walk_without_aside
from buildmedic.core.machine.submodules import read_submodules
from buildmedic.core.packages import private
from buildmedic.core.packages.cuda import folder as cuda
from buildmedic.core.packages.selection import PackageRequest, Selection
from buildmedic.core.packages.store import environment_for
from buildmedic.core.project.overrides import Override
from buildmedic.core.runs.request import Step
from support.fixing import MAIN, Project, cmake_lists, external
from support.projects import write_files
from support.repositories import clone, commit, git, make_origin
from support.tools import program

OBJECT = b"\x7fELF\2\1\1\0\0\0\0\0\0\0\0\0\1\0"
NAMES = (
    *("my notes.txt", "two\nlines", os.fsdecode(b"caf\xe9"), "-rf", ".hidden", "results/run 1.csv"),
    *("main.o", "main.c.o", "main.before.o", "main.run7.obj", "main.o.d", "main.o.aside", "lib.a"),
    *("main.c.buildmedic-draft", "app.old", "CMakeCache.txt.mine", "build.log", "x-build"),
)


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


def scatter(top, generator):
    """Puts files of unique content into every folder, and returns them by path."""
    written = {}
    # CMake itself empties pkgRedirects whenever it configures.
    for folder in [
        folder for folder, _, _ in walk_without_aside(top) if "pkgRedirects" not in folder.parts
    ]:
        for path in (folder / name for name in generator.sample(NAMES, 6)):
            if not os.path.lexists(path):
                path.parent.mkdir(exist_ok=True)
                written[path] = generator.choice((OBJECT, b"")) + generator.randbytes(16)
                path.write_bytes(written[path])
    return written


def with_make(root):
    makefile = "app: main.o\n\t$(CC) -o app main.o\nmain.o: main.c\n\t$(CC) -c main.c\n"
    write_files(root, {"Makefile": makefile, "main.c": MAIN, "vendor/cub/cub.cuh": "// bundled\n"})
    return lambda: run("make", cwd=root)


def with_cmake(root, generator="Ninja"):
    """It has a sub-build that installs a file into the build folder."""
    install = "add_custom_target(data ALL ${CMAKE_COMMAND} -P cmake_install.cmake)"
    into = "CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${CMAKE_BINARY_DIR}/installed"
    files = {
        "CMakeLists.txt": cmake_lists(external("sub", into), "NONE"),
        "sub/CMakeLists.txt": cmake_lists(f"install(FILES a.ini DESTINATION .)\n{install}", "NONE"),
        "sub/a.ini": "theirs\n",
    }
    write_files(root, files)
    run(*configuring(root, generator).command, cwd=root)
    return lambda: run("cmake", "--build", "build", cwd=root)


def configuring(root, generator="Ninja", *more):
    return Step("configure", ("cmake", "-G", generator, "-B", "build", *more), str(root))


def recompiling(root):
    targets = (str(root / "main.o"), str(root / "app"))
    return with_make(root), lambda: [Recompile(str(root), str(root), True, targets)]


def recompiling_unknown_targets(root):
    return with_make(root), lambda: [Recompile(str(root), str(root), True)]


def resetting(root, generator="Ninja"):
    step, folder = configuring(root, generator), str(root / "build")
    reset = ResetBuildFolder(folder, str(root), former=step)
    return with_cmake(root, generator), lambda: [reset, Configure(folder, step, fresh=True)]


def resetting_makefiles(root):
    return resetting(root, "Unix Makefiles")


def reconfiguring(root):
    folder, entries = str(root / "build"), (("CHOSEN", "1"),)
    return with_cmake(root), lambda: [
        PendingOptions(folder, entries),
        Configure(folder, configuring(root, "Ninja", "-DCHOSEN=1"), entries),
        Redo("sub", f"{folder}/sub-prefix/src/sub-stamp/sub-build"),
        Regenerate(f"{folder}/CMakeCache.txt"),
    ]


def editing(root):
    return with_make(root), lambda: [
        EditFile(str(root / "main.c"), "test", MAIN.encode(), f"int x;\n{MAIN}".encode()),
        MoveAside(str(root), (str(root / "vendor/cub"),), "cub", products=False),
        MoveAside(str(root), (str(root / "app"),), "app", products=True),
        CreateFile(str(root / "requirements/base.txt"), "test", "six\n"),
        Redo("main.o", str(root / "main.o")),
        MakeExecutable((str(root / "Makefile"),)),
        Touch((str(root / "Makefile"),), "the makefile"),
    ]


def providing(root):
    """The toolchain and the modules are there from another project, so nothing is downloaded."""
    shared = Path(environment_for(("tool",)))
    write_files(shared, {"bin/tool": ""})
    return with_make(root), lambda: [
        Install("a tool", str(shared), ("tool",), "true"),
        InstallModules(sys.executable, ("tool",), str(shared)),
        InstallPackages(private.root_for(str(root), str(root)), PackageRequest(), str(root)),
        AssembleCuda(cuda.root_for(str(root), str(root)), cuda.Recipe("12.2", None), str(root)),
        provide(str(root), "a wrapper", {"cc": "#!/bin/sh\n"}),
        Store(str(root), (Override("variable", "CC", "gcc"),)),
    ]


@pytest.fixture(autouse=True)
def one_tool_is_selected(monkeypatch):
    """The real choice needs the distribution's package index."""
    monkeypatch.setattr(private, "select", lambda *_: Selection(conda_tools=[("tool",)]))


def regenerating_configure(root):
    program("autoreconf")
    write_files(root, {"configure.ac": "AC_INIT([p], [1])\n", "configure": "# patched by hand\n"})
    os.utime(root / "configure", (0, 0))
    return lambda: None, lambda: [Preserve(str(root)), Autoreconf(str(root))]


def repairing(root):
    origin = make_origin(root.with_name("origin"))
    git(origin.project, "tag", "v1")
    clone(origin.project, root, "--no-tags")

    def actions():
        (submodule,) = read_submodules(str(root), patient_probes(os.environ))
        return [
            RepairSubmodule(str(root), submodule, True),
            FetchTags(str(root), "origin", False),
            HoldInCheckout(str(root), removed=(".gitmodules",)),
        ]

    return lambda: None, actions


# Each gives the project's build and its actions, whose kinds are listed beside it.
CASES = {
    recompiling: {"recompile"},
    recompiling_unknown_targets: {"recompile"},
    resetting: {"reset-build-folder", "configure"},
    resetting_makefiles: {"reset-build-folder", "configure"},
    reconfiguring: {"pending-options", "configure", "redo", "regenerate"},
    editing: {"create-file", "edit-file", "make-executable", "move-aside", "redo", "touch"},
    providing: {
        "assemble-cuda",
        "install",
        "install-modules",
        "install-packages",
        "provide",
        "store",
    },
    regenerating_configure: {"autoreconf", "preserve"},
    repairing: {"repair-submodule", "fetch-tags", "hold-in-checkout"},
}


def apply(root, actions):
    journal.apply(Fix("test", "A test", tuple(actions), str(root), str(root), os.environ), print)


def test_every_kind_of_action_has_a_case():
    assert set().union(*CASES.values()) == set(ACTIONS)


@pytest.mark.parametrize("is_cleaned", [False, True], ids=["kept", "cleaned"])
@pytest.mark.parametrize("case", CASES)
def test_scattered_files_survive(tmp_path, case, is_cleaned):
    root, generator = tmp_path / "p", random.Random(f"{case.__name__} {is_cleaned}")
    build, planned = case(root)
    build()
    earlier = scatter(root, generator)
    if (patched := root / "configure").exists():
        earlier[patched] = patched.read_bytes()
    actions = planned()
    assert set(map(tag_of, actions)) == CASES[case]
    apply(root, actions)
    build()
    later = scatter(root, generator)
    if data_folder().exists():
        time.sleep(0.02)  # a file's time moves in ticks
        later |= scatter(data_folder(), generator)
    if (installed := root / "build/installed/a.ini").exists():
        later[installed] = b"edited after installing"
        installed.write_bytes(later[installed])
    if is_cleaned:
        space.clean()
    said = []
    journal.undo(str(root), said.append)
    space.clean()

    files = [path for top in (root, data_folder()) for path in top.rglob("*") if path.is_file()]
    places = {path.read_bytes(): path for path in files}
    for path, content in (*earlier.items(), *later.items()):
        assert content in places, path
        if places[content] != path:
            told = str(next(p for p in places[content].parents if p.parent.name == ASIDE))
            assert any(told in line for line in said), path
    if not is_cleaned:
        assert {path: path.read_bytes() for path in earlier} == earlier
    build()


@pytest.mark.parametrize("case", [recompiling, resetting, resetting_makefiles])
def test_what_the_build_made_is_deleted(tmp_path, case):
    build, planned = case(tmp_path)
    build()
    apply(tmp_path, planned())
    build()
    assert space.clean()[0].size
    journal.undo(str(tmp_path), print)
    left = (path.name for path in tmp_path.rglob(f"{ASIDE}/*/**/*") if path.is_file())
    assert set(left) <= {"a.ini.aside"}


def test_objects_of_unknown_origin_stay_and_are_compiled_again_if_make_can(tmp_path):
    build, planned = recompiling_unknown_targets(tmp_path)
    build()
    commit(tmp_path, {"vendor/codec.c": ""})
    prebuilt, compiled = tmp_path / "vendor/codec.o", tmp_path / "main.o"
    prebuilt.write_bytes(OBJECT)
    time = prebuilt.stat().st_mtime_ns
    apply(tmp_path, planned())
    for _ in ("under the fix", "after undo"):
        assert compiled.stat().st_mtime < Path(tmp_path, "main.c").stat().st_mtime
        assert prebuilt.read_bytes() == OBJECT
        build()
        if journal.last_fix(str(tmp_path)):
            journal.undo(str(tmp_path), print)
    assert prebuilt.stat().st_mtime_ns == time


def test_a_target_that_make_did_not_make_again_is_not_cleaned(tmp_path):
    """Its recipe may only say where to get it."""
    (library := tmp_path / "vendor.a").write_bytes(b"!<arch>\n")
    apply(tmp_path, [Recompile(str(tmp_path), str(tmp_path), True, (str(library),))])
    assert space.clean()[0].unproven == 1
    journal.undo(str(tmp_path), print)
    assert library.exists()


def test_undo_leaves_a_binary_that_the_user_has_put_in_a_targets_place(tmp_path):
    files = {"Makefile": "a: a.o b.o\nb.o: b.c\n", "a.c": f"int n;\n{MAIN}", "b.c": "int n;\n"}
    project = Project(tmp_path, files)
    project.answer("repair", "--yes", "--json", "make")
    project.shell("sh", "-c", "echo 'int vendors;' | cc -xc -c - -o b.o")
    project.undo()
    assert b"vendors" in (tmp_path / "b.o").read_bytes()


def test_the_thin_archives_of_meson_are_products_too(tmp_path):
    Project(tmp_path, {"a.c": MAIN}).shell("sh", "-c", "cc -c a.c && ar csrT liba.a a.o")
    assert is_binary(tmp_path / "liba.a")
