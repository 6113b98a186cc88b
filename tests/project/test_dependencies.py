"""What build files require, and what real tools were looking for when they failed."""

import random
import subprocess
import sys

import pytest

from buildmedic.core.packages.conda import listed_specs
from buildmedic.core.project.dependencies import autoconf, make, meson
from buildmedic.core.project.dependencies.cmake import CMakeProject
from buildmedic.core.project.dependencies.messages import named_in, words_in
from buildmedic.core.project.dependencies.needs import sought
from support.fixing import Project, cmake_lists
from support.projects import write_files
from support.tools import program

FILES = {
    "CMakeLists.txt": """option(GUI "" OFF)
find_package(Quince 2.1 REQUIRED)
find_package(Optional)
find_package(Qt5 REQUIRED COMPONENTS Widgets)
pkg_check_modules(A REQUIRED IMPORTED_TARGET medlar>=1.2)
if(GUI OR WIN32)
  find_package(Other REQUIRED)
endif()
""",
    "meson.build": """least = '>= 2.1'
dependency('quince',  # not 'this'
  version: least)
dependency('threads')
dependency('optional', required: false)
if get_option('gui')
  dependency('other')
endif
subdir('src')
""",
    "src/meson.build": "cc.find_library('medlar')\n",
    "configure.ac": """LEAST=2.1
PKG_CHECK_MODULES([A], [quince >= $LEAST])
PKG_CHECK_MODULES([B], [optional], [b=yes], [b=no])
AC_CHECK_LIB(medlar, ripen, , AC_MSG_ERROR([no (good), medlar]))
if test "$gui" = yes; then
  PKG_CHECK_MODULES([C], [other])
fi
""",
    "Makefile": """PKGS = quince
LIBS = `pkg-config --libs $(PKGS)` -lmedlar -lown
ifdef GUI
LIBS += -lother
endif
libown.a: own.o
""",
}
READERS = {
    "CMakeLists.txt": lambda folder: CMakeProject(folder, {}).required(),
    "meson.build": meson.required,
    "configure.ac": autoconf.required,
    "Makefile": make.required,
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("CMakeLists.txt", ["Quince >= 2.1", "Qt5Widgets", "medlar >= 1.2"]),
        ("meson.build", ["quince >= 2.1", "libmedlar"]),
        ("configure.ac", ["quince >= 2.1", "libmedlar"]),
        ("Makefile", ["quince", "libmedlar"]),
    ],
)
def test_only_what_is_plainly_required(tmp_path, file, expected, ending):
    write_files(tmp_path, {name: text.replace("\n", ending) for name, text in FILES.items()})
    assert list(map(str, READERS[file](str(tmp_path)))) == expected


def test_a_meson_project_requires_the_compilers_of_its_other_languages(tmp_path):
    (tmp_path / "meson.build").write_text("project(\n'nasm', ['c', 'vala'],\nlicense: 'nasm')\n")
    assert list(map(str, meson.required(str(tmp_path)))) == ["valac"]


@pytest.mark.parametrize("file", READERS)
def test_damaged_build_files_are_read_without_an_error(tmp_path, file):
    generator, text = random.Random(file), FILES[file]
    for _ in range(60):
        start, end = sorted(generator.sample(range(len(text)), 2))
        (tmp_path / file).write_text(text[:start] + generator.choice("()[]'\"$,\n") + text[end:])
        assert all(need.name for need in READERS[file](str(tmp_path)))


@pytest.mark.parametrize(
    "body",
    [
        "find_package(Fruit REQUIRED)",
        "find_package(Fruit)\nif(NOT FRUIT_FOUND)\nmessage(FATAL_ERROR no)\nendif()",
        "find_path(P quince/core.h)\nif(NOT P)\nmessage(FATAL_ERROR no)\nendif()",
        *(
            f"set(ALL quince/core.h quince.h)\nforeach(one {items})\nfind_path(P NAMES ${{one}})\n"
            "endforeach()\nif(NOT P)\nmessage(FATAL_ERROR no)\nendif()"
            for items in ("${ALL}", "IN LISTS ALL", "IN ITEMS quince/core.h quince.h")
        ),
    ],
)
def test_cmake_is_followed_to_the_file_that_it_sought(tmp_path, body):
    start = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\n"
    start += "set(CMAKE_MODULE_PATH ${a_SOURCE_DIR})"
    module = """set(NAME quince/core.h)
find_path(Fruit_INCLUDE_DIR NAMES ${NAME} PATHS /nowhere)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Fruit DEFAULT_MSG Fruit_INCLUDE_DIR)
"""
    write_files(tmp_path, {"CMakeLists.txt": f"{start}\n{body}\n", "FindFruit.cmake": module})
    said = subprocess.run([program("cmake"), "."], cwd=tmp_path, capture_output=True, text=True)
    first = next(CMakeProject(str(tmp_path), {}).sought(said.stderr))
    assert (first.kind, first.name) == ("header", "quince/core.h")


def test_config_log_names_what_a_vague_error_does_not(tmp_path):
    checks = "AC_CHECK_HEADER([optional.h])\nAC_CHECK_LIB(quince, ripen, , AC_MSG_ERROR(no fruit))"
    (tmp_path / "configure.ac").write_text(f"AC_INIT(a, 1)\nAC_PROG_CC\n{checks}\n")
    subprocess.run([program("autoconf")], cwd=tmp_path, check=True)
    subprocess.run(["./configure"], cwd=tmp_path, capture_output=True)
    assert list(map(str, autoconf.sought(str(tmp_path)))) == ["libquince"]


@pytest.mark.parametrize(
    ("line", "kind", "name"),
    [
        ("./configure: line 9: `AX_PTHREAD(a, b)'", "m4", "AX_PTHREAD"),
        ("configure.ac:3: error: possibly undefined macro: LT_INIT", "m4", "LT_INIT"),
        ("Package 'zlib', required by 'libpng', not found", "pkg-config", "zlib"),
        ("Cannot find required tool 'ripen-1.0'.", "program", "ripen-1.0"),
        ("/bin/sh: 1: ragel: not found", "program", "ragel"),
        ("meson.build:1:0: ERROR: Could not execute Vala compiler: valac", "program", "valac"),
        ("meson.build:1:0: ERROR: Unknown compiler(s): [['nasm'], ['yasm']]", "program", "nasm"),
    ],
)
def test_messages(line, kind, name):
    assert [(need.kind, need.name) for need in named_in(line)] == [(kind, name)]


def test_cmake_tells_what_it_went_on_without(tmp_path):
    write_files(tmp_path, {"CMakeLists.txt": "find_program(PEELER quince-peel)"})
    cache = {"PEELER": "PEELER-NOTFOUND", "Medlar_DIR": "Medlar_DIR-NOTFOUND", "Pear_DIR": "/usr"}
    assert list(map(str, CMakeProject(str(tmp_path), cache).unfound(""))) == [
        "quince-peel",
        "Medlar",
    ]


def test_a_generator_that_was_written_for_python_2_needs_that(tmp_path):
    files = {"Makefile": f"a.h:\n\t{sys.executable} make.py\n", "make.py": "print 'int a;'\n"}
    context = Project(tmp_path, files).failure("make")
    (need,) = sought(context.build, context.failure)
    assert listed_specs(need) == ("python=2.7",)


def test_a_macro_that_autoconf_left_unexpanded_is_the_missing_one(tmp_path):
    (tmp_path / "configure.ac").write_text("AC_INIT(a, 1)\nAX_PATH_QUINCE(1, , AC_MSG_ERROR(no))\n")
    subprocess.run([program("autoconf")], cwd=tmp_path, capture_output=True)
    assert list(map(str, autoconf.unexpanded_macros(str(tmp_path)))) == ["AX_PATH_QUINCE"]


def test_a_build_whose_configure_skips_a_macro_says_so(tmp_path):
    script = "AC_INIT(a, 1)\nAX_PTHREAD\nAC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n"
    project = Project(tmp_path, {"configure.ac": script, "Makefile.in": "a:\n\ttouch a\n"})
    project.shell(program("autoconf"))
    project.shell("./configure")
    assert "skips the check AX_PTHREAD" in project.answer("--json", "make")["remark"]["summary"]


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ('QUINCE is set to NOTFOUND, but is linked by target "app"', []),
        ("CMake Error at a.cmake:17 (message): no package 'Quince'", ["Quince"]),
        ("configure: error: peel not found. Use --with-peel", ["peel"]),
        ("configure: error: you lack libquince-dev", ["libquince"]),
        ("configure: error: required headers not found", []),
        ("config.status: error: cannot find input file: testcases", []),
    ],
)
def test_a_scripts_own_words(message, names):
    assert [need.name for need in words_in(message)] == names


@pytest.mark.parametrize(
    ("search", "variable"),
    [
        ("find_program(TOOL xsltproc)", "TOOL"),
        ("find_package(LibXslt)", "LIBXSLT_XSLTPROC_EXECUTABLE"),
    ],
)
def test_a_program_that_cmake_missed_is_named_when_the_build_runs_it(tmp_path, search, variable):
    body = f"{search}\nadd_custom_target(a ALL {variable}-NOTFOUND)"
    project = Project(tmp_path, {"CMakeLists.txt": cmake_lists(body, "NONE")})
    project.configure()
    context = project.failure("cmake", "--build", "build")
    assert [(x.kind, x.name) for x in sought(context.build, context.failure)] == [
        ("program", "xsltproc")
    ]


@pytest.mark.parametrize(
    ("names", "is_needed"), [(["a.l"], True), (["a.ll", "a.c"], True), (["a.lpp", "a.cpp"], False)]
)
def test_flex_is_needed_for_a_scanner_that_does_not_come_ready_made(tmp_path, names, is_needed):
    write_files(tmp_path, {"configure.ac": "AC_PROG_LEX\n", **dict.fromkeys(names, "")})
    assert [need.name for need in autoconf.required(str(tmp_path))] == ["flex"] * is_needed
