"""What is offered can help, and what can help is offered."""

from types import SimpleNamespace

import pytest

from buildmedic.core.project.overrides import Override
from buildmedic.core.remedies.last_resorts import last_resorts
from buildmedic.core.remedies.propose import propose
from support.fixing import MAIN, Project, cmake_lists
from support.tools import toolchain


def titles(answer, id):
    return [fix["title"] for fix in answer["fixes"] if fix["id"].startswith(id)]


def test_a_toolkit_is_where_nvcc_says_and_not_where_its_wrapper_lies(tmp_path):
    root = toolchain("cuda122")
    makefile = (
        "CUDA_HOME = /absent\nall:\n\t$(CUDA_HOME)/bin/nvcc --version\n\t@echo $(CUDA_HOME)\n"
    )
    script = f'#!/bin/sh\nexec {root}/bin/nvcc "$@"\n'
    project = Project(tmp_path, {"Makefile": makefile, "local/bin/nvcc": script})
    (tmp_path / "local/bin/nvcc").chmod(0o755)
    project.first_on_path(tmp_path / "local/bin")
    plans = propose(project.failure("make"))
    (plan,) = (each for each in plans if each.title == "Build with CUDA 12.2")
    assert plan.steps[0].recipe.toolkit.root == str(root)


def test_the_compiler_that_failed_is_not_offered_though_the_job_is_unknown(tmp_path):
    makefile = "all:\n\t@$(shell echo cc) -march=nonesuch9 -c a.c\n"
    project = Project(tmp_path, {"Makefile": makefile, "a.c": MAIN})
    version = project.shell("cc", "-dumpfullversion").stdout.strip()
    offered = titles(project.fails("make", cause="compiler-too-old", tried=True), "switch-compiler")
    assert f"Build with g++ {version}" not in offered


def test_a_fix_that_uncovers_a_second_fault_has_not_failed(tmp_path):
    files = {"a.c": "double cos(double); int n; int main() { return cos(n); }", "b.c": "int n;"}
    project = Project(tmp_path, {"Makefile": "a: a.o b.o\n", **files})
    project.fails("make", cause="link-duplicate-symbol")
    assert project.answer("fix", "--yes", "--json")["applied"]["id"] == "fcommon"
    project.fix("link-library")


def test_the_next_standard_is_offered_too(tmp_path):
    source = "#include <optional>\n#include <span>\nstd::optional<int> o;\nstd::span<int> s;\n"
    project = Project(tmp_path, {"Makefile": "CXXFLAGS = -std=c++14\na.o:\n", "a.cc": source})
    project.fails("make", cause="language-standard")
    project.fix("language-standard-2")


def test_a_library_for_a_cmake_target_of_one_letter(tmp_path):
    source = "double cos(double); int main(int n, char **v) { return cos(n); }"
    lists = cmake_lists("add_executable(a a.c)", "C")
    project = Project(tmp_path, {"CMakeLists.txt": lists, "a.c": source})
    project.configure()
    answer = project.fails("make", "-C", "build", cause="link-undefined-symbol", tried=True)
    assert titles(answer, "link-library") == ["Link with libm.so.6"]


def test_objects_from_a_temporary_folder_are_not_taken_for_ready_made(tmp_path):
    script = (
        "cc $CPPFLAGS -c l.c && ar rc libl.a l.o\n"
        "link='cc -shared -o l.so -u f libl.a'; echo $link; $link\n"
        "code=$?; rm l.o libl.a; exit $code\n"
    )
    setup = f"import os, sys\nsys.exit(bool(os.system({script!r})))\n"
    project = Project(tmp_path, {"setup.py": setup, "l.c": "int g; int f() { return g; }"})
    project.fails("python3", "setup.py", "build", cause="link-needs-pic")
    project.fix("position-independent-code", trial="untried")


def test_an_option_is_shown_as_its_tool_takes_it():
    assert Override("entry", "CFLAGS", "-g -O2").describe() == "CFLAGS='-g -O2'"
    assert Override("entry", "CMAKE_C_FLAGS", "-g").describe() == "-DCMAKE_C_FLAGS=-g"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("struct A {}\nint x;\n", "\nstruct A {}\nint x;\n"),
        ("uint8_t x;\n", "#include <stdint.h>\nuint8_t x;\n"),
    ],
    ids=["moved", "mended"],
)
def test_a_file_that_was_edited_after_the_build_is_not_edited_again(
    tmp_path, monkeypatch, before, after
):
    context = Project(tmp_path, {"Makefile": "a.o: a.cc\n", "a.cc": before}).failure("make")
    request = SimpleNamespace(project_root=context.project_root)
    earlier = SimpleNamespace(request=request, started=0, duration=lambda: 1)
    monkeypatch.setattr("buildmedic.core.remedies.outdated.all_runs", lambda: [earlier])
    assert propose(context)[0].edits_sources  # a new time alone changes nothing
    (tmp_path / "a.cc").write_text(after)
    context.replays.clear()
    plans = propose(context)
    assert plans[-1].title == "a.cc has changed since this build"
    assert all(plan.is_guess and not plan.edits_sources for plan in plans[:-1])


def test_a_clash_is_mended_in_the_failed_file_and_not_in_one_whose_name_ends_alike(tmp_path):
    files = {
        "Makefile": "util.o: util.c\n",
        "util.c": "#include <stdio.h>\nchar *getline();\n",
        "netutil.c": "static int getline(int a) { return a; }\n",
    }
    plans = propose(Project(tmp_path, files).failure("make"))
    (edit,) = next(plan for plan in plans if plan.id == "clashing-declaration").steps
    assert edit.path == str(tmp_path / "util.c")


def test_a_last_resort_gets_the_cautions_of_any_edit(tmp_path):
    project = Project(tmp_path, {"Makefile": "a.o: a.cc\n", "a.cc": "size_t n;\n"})
    (tmp_path / "copy.cc").hardlink_to(tmp_path / "a.cc")
    plan = next(each for each in last_resorts(project.failure("make"), ()) if each.edits_sources)
    assert "every hard link to a.cc" in plan.caution


def test_fix_says_that_the_failing_file_has_changed(tmp_path):
    project = Project(tmp_path, {"Makefile": "a.o: a.cc\n", "a.cc": "uint8_t x;\n"})
    project.buildmedic("--json", "make")
    (tmp_path / "a.cc").write_text("int x;\n")
    assert "a.cc has changed since this build; build again" in project.buildmedic("fix").stderr
