"""How many targets a run rebuilt, and why."""

import subprocess

import pytest

from buildmedic.core.app.timings.rebuilt import Rebuilt, count_targets, rebuilt
from buildmedic.core.recorder.jobs.compiles import describe_change
from buildmedic.core.recorder.jobs.job_log import JobLog, Logged, Sampled
from support.projects import write_files
from support.rebuilding import FILES, built, configured
from support.tools import program


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_counts_and_changed_files(tmp_path, generator):
    project = configured(tmp_path, generator)
    assert rebuilt(built(project)) == Rebuilt(4)
    assert rebuilt(built(project)).describe() == "nothing to rebuild"
    (project / "shared.h").touch()
    after_header = built(project)
    assert rebuilt(after_header).describe() == "shared.h changed: 3 targets"
    (project / "two.c").touch()
    assert rebuilt(built(project)).describe() == "two.c changed: 2 targets"
    (project / "shared.h").touch()
    assert rebuilt(after_header).describe() == "shared.h changed: 3 targets"


def test_regenerating_the_manifest_is_no_target(tmp_path):
    project = configured(tmp_path, "Ninja")
    built(project)
    with (project / "CMakeLists.txt").open("a") as script:
        script.write("set_source_files_properties(two.c PROPERTIES COMPILE_OPTIONS -O1)\n")
    found = rebuilt(built(project))
    assert (found.targets, found.reason.split()[0]) == (2, "CMakeLists.txt")


def test_a_silent_makefile_is_counted_by_what_it_wrote(tmp_path):
    makefile = ".SILENT:\napp: main.o one.o two.o\n\tcc -o $@ $^\nmain.o one.o: shared.h\n"
    project = write_files(tmp_path, {**FILES, "Makefile": makefile})
    assert rebuilt(built(project, "make", "-j2")) == Rebuilt(4)
    (project / "shared.h").touch()
    assert rebuilt(built(project, "make", "-j2")) == Rebuilt(3, "shared.h changed")


def test_a_changed_flag_is_named(tmp_path):
    project = configured(tmp_path, "Ninja", "-DCMAKE_C_FLAGS=-O1")
    # Long enough to be sampled on any machine.
    (project / "two.c").write_text(
        "".join(f"int f{n}(int x) {{ return x / 7; }}\n" for n in range(900))
    )
    built(project)
    subprocess.run([program("cmake"), "-DCMAKE_C_FLAGS=-O2", "build"], cwd=project, check=True)
    assert rebuilt(built(project)).describe() == "flags changed from -O1 to -O2: 4 targets"


def test_ninja_tells_of_a_changed_command_however_short_the_job(tmp_path):
    for word in "one", "two":
        write_files(tmp_path, {"build.ninja": f"rule r\n  command = echo {word} >x\nbuild x: r\n"})
        run = built(tmp_path, program("ninja"))
    assert rebuilt(run).targets == 1
    assert "the command line changed" in rebuilt(run).reason


def test_a_job_that_outlived_the_look_at_its_ninja_counts_once(tmp_path):
    run = built(write_files(tmp_path, {"a.c": "", "a.o": ""}), "true")
    jobs = JobLog([Sampled("a.c", 0, 1, 1, "a.o", under_ninja=False)], [Logged(("a.o",), 0, 1)], [])
    assert count_targets(run, jobs) == (1, False)


def test_a_command_that_is_no_build_has_no_count(tmp_path):
    assert rebuilt(built(tmp_path, "echo", "hello")) is None


def test_a_compile_with_which_a_makefile_tries_something_is_no_target(tmp_path):
    trial = "echo '\\#include <map>' >t.cc; c++ -c t.cc -o t.o $(TRIED); rm t.cc t.o"
    makefile = f"TRIAL = {trial}\nHAVE := $(shell $(TRIAL))\none.o:\n"
    project = write_files(tmp_path, {**FILES, "Makefile": makefile})
    assert rebuilt(built(project, "make", "TRIED=-O1")) == Rebuilt(1)
    assert rebuilt(built(project, "make", "TRIED=-O2")) == Rebuilt(0)


def test_guessed_inputs_leave_out_other_build_folders_and_other_commands(tmp_path):
    project = write_files(tmp_path, {"a.cc": "#include <map>\n"})
    command = ("sh", "-c", "true; c++ -c a.cc")
    built(project, *command)
    write_files(project, {"other/CMakeCache.txt": "", "other/made.h": ""})
    write_files(project, {"new/v.h": "", "old/v.h": ""})
    assert rebuilt(built(project, *command)).reason == "new/v.h and old/v.h changed"
    (project / "new/v.h").touch()
    assert rebuilt(built(project, "sh", "-c", "c++ -c a.cc; true")).reason is None


@pytest.mark.parametrize(
    ("before", "now", "change"),
    [
        ("gcc", "/usr/bin/gcc", ""),
        ("cc", "/usr/bin/clang", "the compiler changed from cc to clang"),
        ("/opt/bin/gcc", "/bin/gcc", "the compiler changed from /opt/bin/gcc to /bin/gcc"),
    ],
)
def test_a_compiler_spelt_in_another_way_has_not_changed(before, now, change):
    assert describe_change((before, "-O2", "#0"), (now, "-O2", "#0")) == change
