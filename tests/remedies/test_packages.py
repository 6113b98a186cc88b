"""What is said and tried about packages that no message names, or that no source has."""

import pytest

from buildmedic.core.packages.debian import index
from buildmedic.core.packages.need import Need
from buildmedic.core.project.dependencies.includes import conditions_around
from buildmedic.core.project.dependencies.needs import missed_packages, unfound_for_symbol
from buildmedic.core.remedies.fixes import packages
from buildmedic.core.remedies.propose import propose
from support.fixing import Project, cmake_lists
from support.tools import program

CHECKS = """include(CheckIncludeFile)
find_package(PkgConfig)
pkg_check_modules(QUINCE quince-2)
pkg_check_modules(SLOE sloe)
find_package(Medlar CONFIG QUIET)
find_path(PLUM_INCLUDE_DIR plum.h)
check_include_file(fruit/pear_api.h HAVE_PEAR_API_H)
check_include_file(fruit/fig.h HAVE_FIG_H)
add_library(a a.c)"""
GUARDED = "#if defined(HAVE_QUINCE_LIB)\nint ripe;\n#endif\nint f(void) { return ripe; }\n"


def test_what_cmake_went_on_without_is_named_and_matched_to_an_undeclared_name(tmp_path):
    program("pkg-config")
    project = Project(tmp_path, {"CMakeLists.txt": cmake_lists(CHECKS, "C"), "a.c": GUARDED})
    project.configure()
    context = project.failure("cmake", "--build", "build")
    build, failure = context.build, context.failure
    assert unfound_for_symbol(build, failure, "ripe") == [Need("pkg-config", "quince-2")]
    assert unfound_for_symbol(build, failure, "pear_t") == [Need("header", "fruit/pear_api.h")]
    assert unfound_for_symbol(build, failure, "typo") == []
    output = "-- Could NOT find Lime (missing: A)\n-- Could NOT find Doxygen (missing: B)\n"
    assert sorted(missed_packages(build, output)) == ["Lime", "Medlar", "quince-2", "sloe"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#if A\n#ifdef B\n#endif\n# if C\nint x;\n", ["A", "C"]),
        ("#if A\n#else\nint x;\n", []),
        ("#if A\n#elif B\nint x;\n", ["B"]),
        ("#ifndef A\nint x;\n", []),
        ("#endif\n#if A\nint xy;\n", []),
    ],
)
def test_the_conditions_under_which_a_name_is_declared(text, words):
    assert conditions_around(text, "x").split() == words


def test_no_search_by_hand_is_advised_after_the_index_has_been_searched(tmp_path, monkeypatch):
    context = Project(tmp_path, {"a.c": "#include <quince/peel.h>\n"}).failure("cc", "-c", "a.c")
    monkeypatch.setattr("buildmedic.core.packages.debian.apt.has_apt", lambda: True)
    monkeypatch.setattr(index, "has_index", lambda: True)
    monkeypatch.setattr(index, "_file", lambda: tmp_path / "files.sqlite")
    index._write([])
    (plan,) = packages.install_package(context)
    assert plan.title == "Get quince/peel.h from elsewhere"
    assert "apt sources has quince/peel.h" in plan.descriptions()[0]


def test_tests_that_lack_their_framework_are_turned_off_only_as_a_guess(tmp_path):
    body = """option(BUILD_TESTING "" ON)
option(P_SKIP_TESTS "" OFF)
option(P_SLOW_TESTS "" OFF)
option(USE_LATEST "" ON)
add_custom_target(t SOURCES gtest/src/gtest-all.cc)"""
    project = Project(tmp_path, {"CMakeLists.txt": cmake_lists(body, "NONE")})
    (plan,) = (x for x in propose(project.failure("cmake", "-B", "build")) if x.id == "skip-tests")
    assert plan.is_guess
    assert plan.title.endswith("with -DBUILD_TESTING=OFF -DP_SKIP_TESTS=ON")


@pytest.mark.parametrize(
    ("header", "named"), [("zstd.h", "libzstd-dev"), ("quince/peel.h", "what has quince/peel.h")]
)
def test_the_first_download_is_named_for_its_packages(tmp_path, monkeypatch, header, named):
    files = {"Makefile": "a.o: a.c\nCFLAGS = -nostdinc\n", "a.c": f"#include <{header}>\n"}
    context = Project(tmp_path, files).failure("make")
    monkeypatch.setattr("buildmedic.core.packages.debian.apt.has_apt", lambda: True)
    monkeypatch.setattr(index, "has_index", lambda: False)
    monkeypatch.setattr(packages, "installed", lambda environment: {})
    (plan,) = (each for each in packages.install_package(context) if each.downloads)
    assert plan.title.startswith(f"Install {named} without root (about 60 MB")
