"""A fix lasts even where the build sets the value again, and is not offered twice."""

import pytest

from buildmedic.core.remedies.planning.scripts import with_option
from support.fixing import MAIN, Project, cmake_lists, external
from support.tools import program

NEEDS_17 = "#include <optional>\nstd::optional<int> o;\n" + MAIN
APP = {"CMakeLists.txt": cmake_lists("add_executable(app a.cc)"), "a.cc": NEEDS_17}


@pytest.mark.parametrize("folder", ["build", "out"])
def test_a_script_that_spells_out_the_option(tmp_path, folder):
    script = f"cmake -B {folder} -DCMAKE_CXX_STANDARD=14 && cmake --build {folder}\n"
    project = Project(tmp_path, APP | {"build.sh": script})
    project.fails("sh", "build.sh", cause="language-standard")
    project.fix("language-standard")
    project.undo()
    assert (tmp_path / "build.sh").read_text() == script


def test_an_external_project_with_flags_of_its_own(tmp_path):
    outer = external("inner", "CMAKE_ARGS -DCMAKE_CXX_FLAGS=-std=c++14")
    files = {f"inner/{name}": text for name, text in APP.items()}
    project = Project(tmp_path, files | {"CMakeLists.txt": cmake_lists(outer, "NONE")})
    project.configure()
    project.fails("make", "-C", "build", cause="language-standard")
    project.fix("language-standard")
    assert "-std=c++17" in (tmp_path / "CMakeLists.txt").read_text()
    project.undo()


def test_undo_takes_only_its_own_flag_out_of_a_list_that_was_chosen_since(tmp_path):
    files = {"a.c": "int n;\nint main(void) { return n; }\n", "b.c": "int n;\n"}
    script = cmake_lists("add_executable(app a.c b.c)", "C")
    project = Project(tmp_path, files | {"CMakeLists.txt": script})
    project.answer("repair", "--yes", "--json")
    assert project.answer("--json", "-DCMAKE_C_FLAGS=-O1")["status"] == "passed"
    assert project.cache()["CMAKE_C_FLAGS"] == "-O1 -fcommon"
    assert project.buildmedic("undo", "--all", "--yes").returncode == 0
    assert project.cache()["CMAKE_C_FLAGS"] == "-O1"


def test_a_fix_that_the_script_overrules_becomes_advice_and_can_be_undone(tmp_path):
    script = "n=14; cmake -B build -DCMAKE_CXX_STANDARD=$n && cmake --build build\n"
    project = Project(tmp_path, APP | {"build.sh": script})
    project.fails("sh", "build.sh", cause="language-standard")
    after = project.answer("fix", "language-standard", "--yes", "--json")
    again = [fix["automatic"] for fix in after["fixes"] if fix["id"] == "language-standard"]
    assert (after["status"], again) == ("failed", [False])
    project.undo()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cmake -DX=-O2 ..", 'cmake "-DX=-O2 -fPIC" ..'),
        ('cmake -DX:STRING="-O2"', 'cmake -DX:STRING="-O2 -fPIC"'),
        ("run(['cmake', '-DX=-O2'])", "run(['cmake', '-DX=-O2 -fPIC'])"),
        ('A="-DY=1 -DX=-O2 -DZ=1" -DX=-O22 # -DX=-O2', None),
    ],
)
def test_the_option_keeps_its_quoting(script, expected):
    assert with_option(script, "X", "-O2", "-O2 -fPIC") == (expected or script)


def test_a_library_reaches_no_compile(tmp_path):
    program("clang")
    makefile = "CC = clang\nCFLAGS = -Werror\napp: a.o\n\t$(CC) -o $@ $^\n"
    source = "#include <math.h>\nint main(int n, char **v) { return cos(n); }\n"
    project = Project(tmp_path, {"Makefile": makefile, "a.c": source})
    project.fails("make", cause="link-undefined-symbol")
    project.fix("link-library")
    project.passes("make", "-B")
