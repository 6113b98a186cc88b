"""Old code, and projects as they come, each taken to a working build by `repair`."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from buildmedic.core.remedies.fixes.autotools import setting_aside_generated
from buildmedic.core.runs.store import runs_in
from buildmedic.tui.following import open_run
from support.fixing import MAIN, Project, cmake_lists, conda_gcc
from support.tools import program

APP = "app: a.c\n\t$(CC) -o app a.c\n"
CONFIGURE = "#!/bin/sh\n[ $# = 0 ] || exit 1\ncp Makefile.in Makefile\n"
AUTOTOOLS = {
    "configure.ac": "AC_INIT([p],[1])\nAM_INIT_AUTOMAKE\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.am": "all-local: app\napp: a.c\n\tcc -o app a.c\n",
    "a.c": MAIN,
}


def repaired(project, *command):
    """The ids of the fixes that were kept."""
    answer = project.answer("repair", "--yes", "--json", *command)
    assert answer["status"] == "passed", (answer["repairs"], answer["first_error"])
    assert any(project.folder.rglob("app"))
    return [each["id"] for each in answer["repairs"] if each["outcome"] != "failed"]


@pytest.mark.parametrize(
    ("files", "fixes"),
    [
        ({"Makefile": "all:\n\t@echo make linux or sunos\nsunos:\n\tfalse\nlinux: app\n" + APP},
         ["platform-target"]),
        ({"Makefile": APP, "CMakeLists.txt": "message(FATAL_ERROR unfinished)"},
         ["other-build-system"]),
        ({"Makefile": "CC = gcc-2.95\n" + APP}, ["switch-compiler"]),
        ({"configure": CONFIGURE.replace("\n", "\r\n"), "Makefile.in": APP},
         ["make-executable", "unix-line-ends"]),
        ({"Makefile": "app: a.c b.c\n\tgcc -o app a.c b.c\n",
          "b.c": "inline int nought(void) { return 0; }\n",
          "a.c": "int nought(void);\nint main() { return nought(); }\n"}, ["gnu89-inline"]),
        ({"Makefile": "app: a.cc\n\t$(CXX) -o app a.cc\n",
          "a.cc": "#include <iostream>\nint main() { bool ok = std::cout; return !ok; }\n"},
         ["language-standard"]),
        ({"Makefile": "app: a.cc\n\t$(CXX) -o app a.cc\n", "a.cc": "char c[] = {200};\n" + MAIN},
         ["accept-old-code"]),
        ({"Makefile": "CXXFLAGS = -std=c++17\napp: a.cc\n\t$(CXX) $(CXXFLAGS) -o app a.cc\n",
          "a.cc": "float lerp(float a, float b, float t);\n#include <math.h>\n"
                  "consteval int f() { return 1; }\n" + MAIN}, ["language-standard", "port"]),
        ({"Makefile": APP,
          "a.c": "#include <stdio.h>\n#include <stdlib.h>\nextern char *malloc();\n"
          "int getline(s)\nchar *s;\n{ return 0; }\nint main() { return getline(malloc(1)); }\n"},
         ["clashing-declaration"]),
    ],
    ids=["platform", "system", "no-compiler", "windows", "inline", "c++98", "narrow", "lerp",
         "libc"],
)  # fmt: skip
def test_a_project_is_repaired_and_can_be_put_back(tmp_path, files, fixes):
    project = Project(tmp_path, {"a.c": MAIN, **files})
    if "configure" in files:
        (tmp_path / "configure").chmod(0o644)
    before = project.sources()
    assert repaired(project) == fixes
    assert project.buildmedic("undo", "--all", "--yes").returncode == 0
    assert before.items() <= project.sources().items()
    assert not os.access(tmp_path / "configure", os.X_OK)


def test_a_flag_reaches_a_makefile_that_a_script_wrote_by_hand(tmp_path):
    makefile = "app: a.o b.o\n\tgcc -o app a.o b.o\n.c.o:\n\tgcc -c $<\n"
    files = {"configure": CONFIGURE, "Makefile.in": makefile, "a.c": "int n;\n" + MAIN}
    project = Project(tmp_path, {**files, "b.c": "int n;\n"})
    (tmp_path / "configure").chmod(0o755)
    assert repaired(project) == ["fcommon"]


def test_a_shipped_configure_script_is_used_whatever_its_time(tmp_path):
    project = Project(tmp_path, AUTOTOOLS)
    project.shell(program("autoreconf"), "--install", AUTOMAKE="automake --foreign")
    script = tmp_path / "configure"
    script.write_text(script.read_text().replace("am__api_version='1.", "am__api_version='0."))
    os.utime(tmp_path / "aclocal.m4", (1, 1))
    assert repaired(project) == ["autotools-timestamps"]


def test_the_projects_own_script_runs_when_autoreconf_is_not_enough(tmp_path):
    program("autoreconf")
    script = "#!/bin/sh\necho > version.m4\ntouch NEWS README AUTHORS ChangeLog\nautoreconf -i\n"
    lists = "m4_include([version.m4])\n" + AUTOTOOLS["configure.ac"]
    project = Project(tmp_path, {**AUTOTOOLS, "configure.ac": lists, "autogen.sh": script})
    (tmp_path / "autogen.sh").chmod(0o755)
    (tmp_path / "install-sh").write_text("# patched by hand\n")
    os.utime(tmp_path / "install-sh", (1, 1))
    answer = project.answer("repair", "--yes", "--json")
    outcomes = [(each["id"], each["outcome"]) for each in answer["repairs"]]
    assert [each for each in outcomes if each[1] != "failed"] == [("other-build-system", "passed")]
    assert answer["status"] == "passed" and (tmp_path / "app").exists()
    _, replaced = answer["repair"]["receipt"]["cautions"]
    assert replaced.startswith("The build changed or deleted install-sh. ")
    assert Path(replaced.split()[-1], "install-sh.aside").read_text() == "# patched by hand\n"


@pytest.mark.parametrize(
    ("body", "fixes"),
    [
        ('return !(p = getenv("A"));', ["include-in-source"]),
        ("return getpid() < 0;", ["relax-warning"]),
    ],
    ids=["pointer", "int"],
)
def test_an_undeclared_function_passes_only_if_it_returns_no_pointer(tmp_path, body, fixes):
    source = f"int main(void) {{\n  {body}\n}}\n"
    project = Project(
        tmp_path, {"Makefile": APP, "a.c": "char *p;\n" + source}, CC=conda_gcc("gcc14")[0]
    )
    assert repaired(project) == fixes


def test_a_typo_is_not_answered_with_another_dialect(tmp_path):
    lists = cmake_lists("add_executable(app a.c)", "C")
    project = Project(tmp_path, {"CMakeLists.txt": lists, "a.c": "int main() { retrun 0; }\n"})
    answer = project.answer("repair", "--yes", "--json")
    assert (answer["status"], answer["repairs"]) == ("failed", [])


def test_libtools_macros_are_set_aside_with_its_script_and_the_projects_own_stay(tmp_path):
    Project(tmp_path, {**AUTOTOOLS, "ltmain.sh": "", "m4/ltversion.m4": "", "m4/own.m4": ""})
    (step,) = setting_aside_generated(str(tmp_path))
    assert {os.path.basename(path) for path in step.paths} == {"ltmain.sh", "ltversion.m4"}


def test_a_flag_for_make_is_shown_by_its_meaning_and_spelt_out_once(tmp_path):
    files = {"Makefile": "CFLAGS = -Wall -Werror\na.o: a.c\n", "a.c": "static int unused;\n"}
    done = Project(tmp_path, files).buildmedic("repair", "--yes", "make")
    shown = done.stdout + done.stderr
    assert "Set         CFLAGS += -Wno-error=unused-variable" in shown
    assert "Run         make '--eval=%: private override CFLAGS += -Wno-error=" in shown
    assert shown.count("--eval") == 1
    with closing(open_run(next(runs_in(str(tmp_path))))) as session:
        assert session.snapshot().title == "make"


@pytest.mark.parametrize("reason", ["another automake", "maintainer mode"])
def test_an_edit_of_makefile_am_is_taken_in(tmp_path, reason):
    mode = "AM_MAINTAINER_MODE\n" * (reason == "maintainer mode")
    script = AUTOTOOLS["configure.ac"].replace("AUTOMAKE\n", f"AUTOMAKE([foreign])\n{mode}")
    project = Project(tmp_path, AUTOTOOLS | {"configure.ac": script})
    project.shell(program("autoreconf"), "--install")
    if not mode:
        project.shell("sed", "-i", "s/am__api_version='1./am__api_version='0./", "configure")
    project.shell("sh", "-c", "rm -r autom4te.cache; touch -t 202001010000 *; sleep 0.02")
    rules = AUTOTOOLS["Makefile.am"].replace("app\n", "app\n\ttouch other\n", 1)
    (tmp_path / "Makefile.am").write_text(rules)
    assert repaired(project) == ["run-autoreconf"]
    assert (tmp_path / "other").exists()
