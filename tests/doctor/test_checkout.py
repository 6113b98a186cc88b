import shutil
import subprocess

import pytest

from support.checkups import alarms, verdicts
from support.projects import eventually, write_files
from support.repositories import MAKEFILE, clone, commit, git, interrupted_clone, make_origin

FAIL, WARN = [("fail", "submodule-missing")], [("warn", "submodule-missing")]
HEAD = "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n"
ADD = "add_subdirectory(deps/lib)"
UPDATE = "execute_process(COMMAND ${GIT_EXECUTABLE} submodule update --init)"


@pytest.fixture
def origin(tmp_path):
    return make_origin(tmp_path)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (ADD, FAIL),
        ("set(deps ${PROJECT_SOURCE_DIR}/deps)\ninclude_directories(${deps}/lib/include)", FAIL),
        (f'option(TESTS "" ON)\nif(TESTS)\n{ADD}\nendif()', FAIL),
        (f'option(TESTS "" OFF)\nif(TESTS)\n{ADD}\nendif()', []),
        (f"find_package(Lib)\nif(NOT Lib_FOUND)\n{ADD}\nendif()", WARN),
        (f"if(EXISTS ${{CMAKE_SOURCE_DIR}}/deps/lib/lib.h)\n{ADD}\nendif()", []),
        (f"{UPDATE}\n{ADD}", []),
        (f'message(STATUS "Run git submodule update")\n{ADD}', FAIL),
        (f"# {ADD}", []),
    ],
)
def test_a_submodule_that_was_never_fetched_matters_if_the_build_needs_it(
    origin, tmp_path, body, expected
):
    project = write_files(clone(origin.project, tmp_path / "work"), {"CMakeLists.txt": HEAD + body})
    assert verdicts(project) == expected


def test_a_submodule_that_only_a_source_names(origin, tmp_path):
    files = {"CMakeLists.txt": HEAD, "main.c": "#include <lib/lib.h>\n"}
    assert verdicts(write_files(clone(origin.project, tmp_path / "work"), files)) == WARN


def test_an_emptied_submodule_is_found_even_if_the_build_updates_submodules(origin, tmp_path):
    project = interrupted_clone(origin.project, tmp_path / "work")
    assert git(project, "submodule", "status")[0] not in "-+"
    assert verdicts(write_files(project, {"CMakeLists.txt": f"{HEAD}{UPDATE}\n{ADD}"})) == FAIL


def test_submodules_that_git_is_fetching_now_raise_no_alarm(origin, tmp_path):
    project, marker = clone(origin.project, tmp_path / "work"), tmp_path / "waiting"
    git(project, "config", "submodule.deps/lib.update", f"!touch {marker}; read line <&3; :")
    command = ["sh", "-c", "git submodule update --init 3<&0"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE):
        eventually(marker.exists)
        assert verdicts(project, ["make"]) == []
    assert verdicts(project, ["make"]) == FAIL


def test_sources_in_a_subfolder_of_the_checkout(origin, tmp_path):
    commit(origin.project, {"cmake/CMakeLists.txt": f"{HEAD}add_subdirectory(../deps/lib lib)"})
    assert verdicts(clone(origin.project, tmp_path / "work") / "cmake") == FAIL


def test_a_wrong_commit_fails_but_the_users_own_work_only_warns(origin):
    library = origin.project / "deps/lib"
    write_files(library, {"lib.h": "/* edited */"})
    assert verdicts(origin.project, ["make"]) == []
    commit(library, {})
    assert verdicts(origin.project, ["make"]) == WARN
    git(library, "checkout", "-q", origin.old_commit)
    assert verdicts(origin.project, ["make"]) == FAIL


def test_an_empty_subproject_of_an_archive_without_gitmodules(tmp_path):
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n{}add_subdirectory(core)\n"
    (write_files(tmp_path, {"CMakeLists.txt": lists.format("")}) / "core").mkdir()
    assert verdicts(tmp_path) == [("fail", "submodule-missing")]
    unpacking = "execute_process(COMMAND tar xf core.tar)\n"
    assert verdicts(write_files(tmp_path, {"CMakeLists.txt": lists.format(unpacking)})) == []


def test_an_empty_vendored_folder_of_headers(tmp_path):
    lists = "project(p NONE)\ninclude_directories(include external_libs/fmt/include)\n"
    (write_files(tmp_path, {"CMakeLists.txt": lists}) / "include").mkdir()
    assert verdicts(tmp_path) == []
    (tmp_path / "external_libs/fmt").mkdir(parents=True)
    assert verdicts(tmp_path) == [("fail", "submodule-missing")]


def test_an_archive_is_sound_only_if_it_has_the_submodules_files(origin):
    shutil.rmtree(origin.project / ".git")
    assert verdicts(origin.project, ["make"]) == []
    shutil.rmtree(origin.project / "deps/lib")
    (origin.project / "deps/lib").mkdir()
    (alarm,) = alarms(origin.project, ["make"])
    assert "git clone --recursive" in alarm.detail


@pytest.mark.parametrize(
    ("command", "option", "warns"),
    [
        ("describe --tags", "--depth=1", True),
        ("describe --tags", "--no-tags", True),
        ("describe --tags", "--single-branch", False),
        ("describe --always --abbrev=8", "--depth=1", False),
        ("rev-parse HEAD", "--depth=1", False),
    ],
)
def test_tags_matter_only_to_a_project_that_asks_for_them(tmp_path, command, option, warns):
    origin = tmp_path / "origin"
    commit(origin, {"CMakeLists.txt": f"{HEAD}execute_process(COMMAND git {command})"})
    git(origin, "tag", "v1")
    commit(origin, {})
    project = clone(origin, tmp_path / "work", option)
    assert verdicts(project) == [("warn", "version-unknown")] * warns


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("all:\n\tgit submodule update --init\n", []),
        ("all:\n\t@echo run git submodule update --init\n", FAIL),
        ("FLAGS = git" + " -a" * 300 + "\n", FAIL),
    ],
    ids=["runs it", "only mentions it", "many options"],
)
def test_a_makefile_that_updates_submodules_itself(origin, tmp_path, line, expected):
    project = clone(origin.project, tmp_path / "work")
    assert verdicts(write_files(project, {"Makefile": MAKEFILE + line}), ["make"]) == expected
