"""Stored settings beat the choice that failed, and yield to a new one."""

import pytest

from buildmedic.core.base.locations import prefixes_folder
from buildmedic.core.project.overlay import laid_over
from buildmedic.core.project.overrides import Override, scope_of, short_summary, summary
from buildmedic.core.runs.request import Step

COMPILER = Override("entry", "CMAKE_CXX_COMPILER", "g++-12", was="g++-7")
FLAGS = Override("entry", "CMAKE_CXX_FLAGS", "-O1 -fPIC", was="-O1")
MAKE = Override("argument", "make", "CXX=g++-12", was="g++-7")
JOBS = Override("jobs", "", "4")


@pytest.mark.parametrize(
    ("override", "typed", "last_word"),
    [
        (COMPILER, "cmake ..", "-DCMAKE_CXX_COMPILER=g++-12"),
        (COMPILER, "cmake .. -D CMAKE_CXX_COMPILER:FILEPATH=g++-7", "-DCMAKE_CXX_COMPILER=g++-12"),
        (COMPILER, "cmake .. -DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_CXX_COMPILER=clang++"),
        (COMPILER, "cmake --build .", "."),
        (FLAGS, "cmake .. -DCMAKE_CXX_FLAGS=-O3", "-DCMAKE_CXX_FLAGS=-O3 -fPIC"),
        (MAKE, "nice make CXX=g++-7", "CXX=g++-12"),
        (MAKE, "make CXX=clang++", "CXX=clang++"),
        (MAKE, "ninja", "ninja"),
        (JOBS, "make -j", "-j4"),
        (JOBS, "make -j2", "-j2"),
    ],
)
def test_commands(tmp_path, override, typed, last_word):
    step = Step("build", tuple(typed.split()), str(tmp_path))
    assert laid_over(step, (override,), {}).command[-1] == last_word


@pytest.mark.parametrize(("exported", "used"), [("", "new"), ("old", "new"), ("other", "other")])
def test_variables(tmp_path, exported, used):
    override = Override("variable", "CXX", "new", was="old")
    step = laid_over(Step("build", ("make",), str(tmp_path)), (override,), {"CXX": exported})
    assert dict(step.variables) == {"CXX": used}


def test_a_folder_that_the_user_gave_another_compiler_is_not_wiped(tmp_path):
    (tmp_path / "CMakeCache.txt").write_text("CMAKE_CXX_COMPILER:FILEPATH=/usr/bin/clang++\n")
    step = laid_over(Step("build", ("cmake", "."), str(tmp_path)), (COMPILER,), {})
    assert step.command[-1] == "-DCMAKE_CXX_COMPILER=/usr/bin/clang++"


def test_a_compiler_exported_since_is_not_beaten_by_the_stored_option(tmp_path):
    stored = (Override("variable", "CXX", "g++-12", was="g++-7"), COMPILER)
    step = laid_over(Step("build", ("cmake", ".."), str(tmp_path)), stored, {"CXX": "clang++"})
    assert step.command == ("cmake", "..")


@pytest.mark.parametrize(("source", "last_word"), [("a.c", "-lm"), ("b.c", "b.c")])
def test_a_compilers_argument_is_for_the_same_source_only(tmp_path, source, last_word):
    step = Step("build", ("gcc", source), str(tmp_path))
    stored = (Override("argument", "compiler", "-lm", scope="a.c"),)
    assert laid_over(step, stored, {}).command[-1] == last_word


@pytest.mark.parametrize(
    ("typed", "applies"),
    [("pip install -v old==1", True), ("pip install other", False), ("make", False)],
)
def test_a_fix_for_a_package_from_an_index_reaches_nothing_else(tmp_path, typed, applies):
    def step(command):
        return Step("build", tuple(command.split()), str(tmp_path))

    stored = (Override("variable", "CC", "gcc-9", scope=scope_of(step("pip install old"))),)
    assert bool(laid_over(step(typed), stored, {}).variables) == applies


@pytest.mark.parametrize(("exported", "used"), [("", "-fPIC"), ("-O0", "-O0 -fPIC")])
def test_flags_are_added_to_those_of_the_day(tmp_path, exported, used):
    stored = (Override("flags", "CFLAGS", "-fPIC"),)
    step = laid_over(Step("build", ("make",), str(tmp_path)), stored, {"CFLAGS": exported})
    assert dict(step.variables) == {"CFLAGS": used}


def test_the_summary_says_each_thing_once():
    stored = [
        Override(kind, name, path)
        for path in ("/bin/g++-11", "/bin/g++-12")
        for kind, name in (("variable", "CXX"), ("entry", "CMAKE_CXX_COMPILER"))
    ]
    assert summary([*stored, JOBS]) == ("CXX=/bin/g++-12", "at most -j4")


def test_a_prefix_is_summed_up_in_one_phrase():
    root = prefixes_folder() / "app-0a1b2c3d"
    stored = [
        Override("path", "PKG_CONFIG_PATH", f"{root}/usr/lib/pkgconfig"),
        Override("flags", "LDFLAGS", f"-L{root}/usr/lib"),
        Override("flags", "CFLAGS", "-fcommon"),
    ]
    assert short_summary(stored) == (f"the packages in {root}", "CFLAGS+=-fcommon")


@pytest.mark.parametrize(
    ("name", "typed"),
    [("CMAKE_C_FLAGS", "cmake .."), ("c_args", "meson setup b"), ("CFLAGS", "./configure")],
)
def test_a_first_configure_step_keeps_the_flags_of_the_environment(tmp_path, name, typed):
    step = Step("configure", tuple(typed.split()), str(tmp_path))
    step = laid_over(step, (Override("entry", name, "-fcommon"),), {"CFLAGS": "-DV"})
    assert step.command[-1].endswith(f"{name}=-DV -fcommon")
