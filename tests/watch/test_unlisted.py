"""An edited header or flag takes effect even if the build would not notice it."""

import os
import sys
import time
from functools import partial

import pytest

from buildmedic.core.app.watch.new_flags import Recipes
from buildmedic.core.changes.includers import Includers
from buildmedic.core.changes.remaking import have_remade
from buildmedic.core.project.systems.locate import locate
from buildmedic.core.runs.request import Step
from support.fixing import Project, cmake_lists
from support.projects import eventually, write_files
from support.watching import watching

FILES = {
    "Makefile": "m: m.o other.o\n\t$(CC) -o m m.o other.o\n",
    "m.c": '#include "inc/all.h"\nint main(void) { return V; }\n',
    "other.c": "int other;\n",
    "inc/all.h": '#include "v.h"\n',
    "inc/v.h": "#define V 1\n",
}


def outdate_includers(edits, build, root):
    return have_remade(Includers(build, root).of(edits), build, root)


def test_only_what_includes_the_header_is_compiled_again(tmp_path):
    project = Project(tmp_path, FILES)
    with watching(tmp_path, "make") as watch:
        other = (tmp_path / "other.o").stat().st_mtime_ns
        (tmp_path / "inc/v.h").write_text("#define V 2\n")
        watch.settles_at(2)
    assert project.shell("./m", check=False).returncode == 2
    assert (tmp_path / "other.o").stat().st_mtime_ns == other


@pytest.mark.parametrize("command", [("make",), ("sh", "go.sh")])
def test_only_what_an_edit_of_the_makefile_affects_is_compiled_again(tmp_path, command):
    makefile = FILES["Makefile"] + "m.o: CFLAGS = -DV={}\n"
    files = {"Makefile": makefile.format(1), "inc/v.h": "", "go.sh": "make\n"}
    project = Project(tmp_path, FILES | files)
    with watching(tmp_path, *command) as watch:
        watch.settles_at(1)
        other = (tmp_path / "other.o").stat().st_mtime_ns
        (tmp_path / "Makefile").write_text(makefile.format(2))
        watch.settles_at(2)
    assert project.shell("./m", check=False).returncode == 2
    assert (tmp_path / "other.o").stat().st_mtime_ns == other


def test_an_edit_of_setup_py_has_its_extensions_compiled_again(tmp_path):
    write_files(tmp_path, {"setup.py": "", "build/lib.any/m.so": ""})
    build = locate(Step("build", (sys.executable, "setup.py", "build"), str(tmp_path)), os.environ)
    affected = Recipes().affected_by([f"{tmp_path}/setup.py"], build)
    assert affected == [f"{tmp_path}/build/lib.any/m.so"]


def test_setuptools_is_shown_an_extension_that_is_older_than_its_source(tmp_path):
    project = Project(tmp_path, FILES | {"setup.py": "", "build/lib.any/keep": ""})
    project.shell("cc", "-shared", "m.c", "-o", module := tmp_path / "build/lib.any/m.so")
    build = locate(Step("build", (sys.executable, "setup.py", "build"), str(tmp_path)), os.environ)
    outdate_includers([f"{tmp_path}/inc/v.h"], build, str(tmp_path))
    assert module.stat().st_mtime < (tmp_path / "m.c").stat().st_mtime


def test_a_header_that_is_listed_for_one_object_still_reaches_the_others(tmp_path):
    makefile = FILES["Makefile"] + "other.o: inc/v.h\n"
    project = Project(tmp_path, FILES | {"Makefile": makefile, "other.c": '#include "inc/v.h"\n'})
    project.shell("make")
    build = locate(Step("build", ("make",), str(tmp_path)), os.environ)
    assert outdate_includers([f"{tmp_path}/inc/v.h"], build, str(tmp_path)) == [f"{tmp_path}/m.o"]


@pytest.mark.parametrize(("line", "stale"), [("", ["m.o"]), ("-include m.d\n", [])])
def test_a_dependency_file_counts_only_if_the_makefile_includes_it(tmp_path, line, stale):
    makefile = FILES["Makefile"] + f"CFLAGS = -MMD\n{line}"
    Project(tmp_path, FILES | {"Makefile": makefile}).shell("make", "m.o")
    build = locate(Step("build", ("make",), str(tmp_path)), os.environ)
    outdated = outdate_includers([f"{tmp_path}/inc/v.h"], build, str(tmp_path))
    assert list(map(os.path.basename, outdated)) == stale


@pytest.mark.parametrize(
    ("name", "text"),
    [("inc/v.h", "#define V 2\n"), ("Makefile", FILES["Makefile"] + "CFLAGS = -DV=2\n")],
)
def test_an_edit_from_before_watching_is_taken_in(tmp_path, name, text):
    project = Project(tmp_path, FILES | {"inc/v.h": "#ifndef V\n#define V 1\n#endif\n"})
    project.buildmedic("make")
    (tmp_path / name).write_text(text)
    with watching(tmp_path, "make") as watch:
        assert watch.settles_at(1).status == "passed"
    assert project.shell("./m", check=False).returncode == 2


def test_a_single_build_says_what_it_has_passed_over_and_offers_to_build_it(tmp_path):
    project = Project(tmp_path, FILES)
    assert project.answer("--json", "make")["remark"] is None
    (tmp_path / "inc/v.h").write_text("#define V 2\n")
    remark = project.answer("--json", "make")["remark"]
    assert "m.o was not built again after the edit of v.h" in remark["summary"]
    assert project.answer("fix", "--yes", "--json")["remark"] is None
    assert project.shell("./m", check=False).returncode == 2


def test_a_glob_takes_in_a_source_that_comes_or_goes(tmp_path):
    lists = cmake_lists("file(GLOB all *.c)\nadd_library(l ${all})", "C")
    Project(tmp_path, {"CMakeLists.txt": lists, "a.c": ""}).shell("cmake", "-B", "build")
    with watching(tmp_path, "make", "-C", "build") as watch:
        watch.settles_at(1)
        (tmp_path / "new.c").write_text("broken\n")
        assert watch.settles_at(2).status == "failed"
        (tmp_path / "new.c").unlink()
        assert watch.settles_at(3).status == "passed"


@pytest.mark.parametrize("name", ["inc/v.h", "other.c"])
def test_a_file_that_was_just_removed_is_not_looked_for_elsewhere(tmp_path, name):
    write_files(tmp_path, FILES)
    with watching(tmp_path, "make") as watch:
        watch.settles_at(1)
        (tmp_path / "other.o").unlink()
        (tmp_path / name).unlink()
        shown = watch.settles_at(2)
    assert shown.diagnosis.cause.summary.startswith(f"{name} has just been deleted")
    assert not shown.plans


def build_again(project, how, edit, command=("make",)):
    if how == "repair":
        edit()
        project.answer("repair", "--yes", "--json", *command)
        return
    with watching(project.folder, *command) as watch:
        watch.settles_at(1)
        edit()
        watch.settles_at(2)


@pytest.mark.parametrize("how", ["repair", "watch"])
@pytest.mark.parametrize(
    ("edited", "included", "makefile"),
    [
        ("v.def", '#include "v.def"', ""),
        ("v.c", '#include "v.c"', ""),
        ("v.h", "", "CFLAGS = -include v.h\n"),
        ("v.h", "#include MINE", 'CFLAGS = -DMINE=\\"v.h\\"\n'),
        ("v.h", '#define MINE "v.h"\n#include MINE', ""),
        ("v.h", '#include "v.h"', ".INTERMEDIATE: m.o\n"),
        ("v.h.in", '#include "v.h"', "all: v.h m\nv.h: v.h.in\n\tcp $< $@\n"),
    ],
)
def test_any_file_may_be_included(tmp_path, how, edited, included, makefile):
    files = {"Makefile": f"{makefile}m: m.o\n", "m.c": f"{included}\nint main() {{ return V; }}\n"}
    project = Project(tmp_path, files | {edited: "#define V 1\n"})
    project.shell("make")
    build_again(project, how, lambda: (tmp_path / edited).write_text("#define V 2\n"))
    assert project.shell("./m", check=False).returncode == 2


def test_a_repair_takes_in_a_header_beside_the_project(tmp_path):
    header = write_files(tmp_path, {"common/v.h": "#define V 1\n"}) / "common/v.h"
    files = {"Makefile": "CFLAGS = -I../common\nm: m.o\n", "m.c": FILES["m.c"]}
    project = Project(tmp_path / "p", files | {"inc/all.h": "#include <v.h>\n"})
    project.shell("make")
    build_again(project, "repair", lambda: header.write_text("#define V 2\n"))
    assert project.shell("./m", check=False).returncode == 2


@pytest.mark.parametrize("how", ["repair", "watch"])
def test_a_hand_edit_is_kept_if_our_rebuild_writes_over_it(tmp_path, how):
    project = Project(tmp_path, FILES | {"Makefile": "table: m\n\techo 1 > $@\nm: m.o\n"})
    project.shell("make")
    (tmp_path / "table").write_text("mine\n")
    os.utime(tmp_path / "table", (time.time() - 0.2,) * 2)
    os.utime(tmp_path / "m", (time.time() - 0.3,) * 2)
    os.utime(tmp_path / "m.o", (time.time() - 0.4,) * 2)
    for source in "m.c", "inc/v.h", "inc/all.h":
        os.utime(tmp_path / source, (time.time() - 9,) * 2)
    build_again(project, how, lambda: (tmp_path / "inc/v.h").write_text("#define V 2\n"))
    assert (tmp_path / "table").read_text() == "1\n"
    assert [path.read_text() for path in tmp_path.rglob("table.aside")] == ["mine\n"]


ARCHIVED = {
    "Makefile": "m: m.o libv.a\nlibv.a: old.o\n\t$(AR) rs $@ $^\n",
    "m.c": "int v(void);\nint main(void) { return v(); }\n",
    "old.c": "int v(void) { return 1; }\n",
    "new.c": "int v(void) { return 2; }\n",
}


@pytest.mark.parametrize("how", ["option", "watch"])
def test_dated_members_of_a_library_take_in_new_flags(tmp_path, how):
    makefile = "V = 1\nCFLAGS = -DV=$(V)\nARFLAGS = rU\nm: m.o l.a\nl.a: l.a(odd.o) l.a(old.o)\n"
    sources = {"old.c": "int v(void) { return V; }\n", "odd.c": "char odd;\n"}
    project = Project(tmp_path, ARCHIVED | sources | {"Makefile": makefile})
    for name in sources:
        os.utime(tmp_path / name, (1e9, 1e9))  # an archive's dates are in whole seconds
    if how == "option":
        project.answer("--json")
        project.answer("--json", "-DV=2")
    else:
        with watching(tmp_path, "make") as watch:
            watch.settles_at(1)
            (tmp_path / "Makefile").write_text(makefile.replace("V = 1", "V = 2"))
            watch.settles_at(2)
    assert project.shell("./m", check=False).returncode == 2


def test_an_object_that_is_no_longer_listed_leaves_its_library(tmp_path):
    project = Project(tmp_path, ARCHIVED)
    project.shell("make")
    (tmp_path / "Makefile").write_text(ARCHIVED["Makefile"].replace("old", "new"))
    assert "libv.a still holds old.o" in project.answer("--json", "make")["remark"]["summary"]
    assert (
        "buildmedic: not built (although it exited with 0)" in project.buildmedic("explain").stdout
    )
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


@pytest.mark.parametrize(
    "more",
    [
        "more: new.o\n\t$(AR) rs $(LIB) new.o\n",
        "\t$(AR) rs $@ *.o\nmore: new.o\n",
        "\tar rs $@ `echo new.o`\nmore: new.o\n",
    ],
)
def test_a_library_may_be_filled_with_more_than_its_prerequisites(tmp_path, more):
    project = Project(
        tmp_path, ARCHIVED | {"Makefile": f"LIB = libv.a\n{ARCHIVED['Makefile']}{more}"}
    )
    project.shell("make", "more")
    assert project.answer("--json", "make")["remark"] is None
    assert "new.o" in project.shell("ar", "t", "libv.a").stdout


def test_an_included_makefile_is_watched_though_git_ignores_it(tmp_path):
    files = {"Makefile": "include own.mk\nm: m.o\n", "m.c": "int main() { return V; }\n"}
    project = Project(tmp_path, files | {".gitignore": "own.mk\n", "own.mk": "CFLAGS = -DV=1\n"})
    project.shell("git", "init", "-q")
    build_again(project, "watch", lambda: (tmp_path / "own.mk").write_text("CFLAGS = -DV=2\n"))
    assert project.shell("./m", check=False).returncode == 2


VALUE = '#include "v.h"\nint v(void) { return V; }\n'
MAIN = "int v(void);\nint main(void) { return v(); }\n"
LAYOUTS = {
    "assembly": {
        "Makefile": "m: m.o v.o\n",
        "m.c": "extern char v;\nint main(void) { return v; }\n",
        "v.S": '#include "v.h"\n.data\n.globl v\nv: .byte V\n',
    },
    "precompiled": {
        "Makefile": "m: m.o\nm.o: all.h.gch\nall.h.gch: all.h\n\t$(CC) -o $@ $<\n",
        "m.c": '#include "all.h"\nint main(void) { return V; }\n',
        "all.h": '#include "v.h"\n',
    },
    "sub-make": {
        "Makefile": "m: m.o lib/libv.a\nlib/libv.a:\n\t$(MAKE) -C lib\n",
        "lib/Makefile": "CFLAGS = -I..\nlibv.a: v.o\n\tar rcs $@ $^\n",
        "m.c": MAIN,
        "lib/v.c": VALUE,
    },
    "shell": {
        "Makefile": "m: $(patsubst %.c,%.o,$(shell ls *.c | sort))\n",
        "m.c": MAIN,
        "v.c": VALUE,
    },
    "undated": {"Makefile": "m: m.o v.o\n", "m.c": MAIN, "v.c": VALUE},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_repair_takes_in_a_header_wherever_it_is_used(tmp_path, layout):
    project = Project(tmp_path, LAYOUTS[layout] | {"v.h": "#define V 1\n"})
    for name in LAYOUTS[layout] if layout == "undated" else ():
        os.utime(tmp_path / name, (0, 0))
    project.shell("make")
    build_again(project, "repair", lambda: (tmp_path / "v.h").write_text("#define V 2\n"))
    assert project.shell("./m", check=False).returncode == 2


def test_a_file_that_vanishes_during_a_build_has_nothing_dated_back(tmp_path, monkeypatch):
    makefile = "made:\n\ttouch $@\n\twhile [ -e .git/hold ]; do sleep 0.02; done\n"
    write_files(tmp_path, {"Makefile": makefile, "notes": "", ".git/hold": ""})
    # As if the file had gone between the kernel's notice and the look at its time.
    monkeypatch.setattr("buildmedic.core.app.watch.watcher.modified", lambda *_: 0)
    with watching(tmp_path, "make", settled=False) as watch:
        eventually((tmp_path / "made").exists)
        (tmp_path / "notes").write_text("mine")
        eventually(lambda: "notes" in watch.snapshot().watch.queued)
        (tmp_path / ".git/hold").unlink()
        watch.settles_at(2)
    assert (tmp_path / "made").stat().st_mtime > 0


@pytest.mark.parametrize("how", ["repair", "watch"])
def test_an_edit_in_an_external_project_of_our_own_is_built(tmp_path, how):
    outer = "include(ExternalProject)\n"
    outer += (
        'ExternalProject_Add(s SOURCE_DIR ${CMAKE_SOURCE_DIR}/s BINARY_DIR s INSTALL_COMMAND "")'
    )
    files = {
        "CMakeLists.txt": cmake_lists(outer, "NONE"),
        "s/CMakeLists.txt": cmake_lists("add_executable(m m.c)", "C"),
        "s/m.c": "int main() { return 1; }\n",
    }
    project, command = Project(tmp_path, files), ("cmake", "--build", "build")
    project.configure()
    project.shell(*command)
    edit = partial((tmp_path / "s/m.c").write_text, "int main() { return 2; }\n")
    build_again(project, how, edit, command)
    assert project.shell("build/s/m", check=False).returncode == 2


def test_a_library_that_came_with_members_may_be_added_to(tmp_path):
    project = Project(tmp_path, ARCHIVED | {"old.c": "int shipped;\n"})
    project.shell("sh", "-c", "make libv.a && rm old.* && sed -i s/old/new/ Makefile")
    assert project.answer("--json", "make")["remark"] is None


def test_an_empty_library_is_no_product(tmp_path):
    project = Project(tmp_path, {"Makefile": "libv.a:\n\tar rcs $@\n", "src/v.c": "int v;\n"})
    assert project.answer("--json")["remark"]["summary"].startswith("Nothing was compiled:")


def test_a_source_that_was_away_for_a_build_comes_back_with_a_new_time(tmp_path):
    project = Project(tmp_path / "p", FILES)
    (older := tmp_path / "m.c").write_text("int main(void) { return 2; }\n")
    os.utime(older, (1e9, 1e9))
    with watching(project.folder, "make") as watch:
        watch.settles_at(1)
        (project.folder / "m.c").unlink()
        watch.settles_at(2)
        older.rename(project.folder / "m.c")
        watch.settles_at(3)
    assert project.shell("./m", check=False).returncode == 2
