"""A fix is all or nothing, and undo never loses the user's work."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from buildmedic.core.app.running.recovery import recover
from buildmedic.core.base.errors import UserError
from buildmedic.core.changes import journal
from buildmedic.core.changes import space as aside
from buildmedic.core.changes.actions.configure import Configure
from buildmedic.core.changes.actions.create import CreateFile
from buildmedic.core.changes.actions.edit import EditFile
from buildmedic.core.changes.actions.move import MoveAside
from buildmedic.core.changes.actions.store import Store
from buildmedic.core.changes.entries import Fix
from buildmedic.core.project.overrides import Override, records_of, stored
from buildmedic.core.runs.request import Step
from support.fixing import Project, cmake_lists
from support.projects import BUILDMEDIC, eventually
from support.repositories import commit, git
from support.tools import program, toolchain


def apply(folder, *actions, say=print, **options):
    fix = Fix("test", "A test", actions, str(folder), str(folder), os.environ)
    return journal.apply(fix, say, **options)


def edit(path, after):
    return EditFile(str(path), "test", path.read_bytes(), after)


@pytest.fixture
def makefile(tmp_path):
    (tmp_path / "Makefile").write_text("old")
    return tmp_path / "Makefile"


def test_a_step_that_fails_takes_back_those_before_it(tmp_path, makefile):
    store = Store(str(tmp_path), (Override("variable", "CXX", "g++"),))
    with pytest.raises(UserError, match=r"taken back: .*Makefile has changed"):
        apply(tmp_path, store, edit(makefile, b"new"), edit(makefile, b"newer"))
    assert makefile.read_text() == "old"
    assert not stored(str(tmp_path)) and journal.last_fix(str(tmp_path)) is None


def test_fixes_are_undone_last_first_with_modes_and_links_intact(tmp_path, makefile):
    makefile.chmod(0o750)
    (tmp_path / "link").symlink_to(makefile)
    apply(tmp_path, edit(tmp_path / "link", b"one"))
    apply(tmp_path, edit(makefile, b"two"))
    for expected in ("one", "old"):
        journal.undo(str(tmp_path), print)
        assert makefile.read_text() == expected
    assert (tmp_path / "link").is_symlink() and makefile.stat().st_mode & 0o777 == 0o750
    with pytest.raises(UserError, match="no fix to undo"):
        journal.undo(str(tmp_path), print)


def test_an_edit_keeps_hard_links_and_later_work_on_other_lines(tmp_path, makefile):
    makefile.write_text("one\ntwo\n")
    os.link(makefile, tmp_path / "twin")
    apply(tmp_path, edit(makefile, b"one\n2\n"))
    makefile.write_text("zero\none\n2\nthree\n")
    journal.undo(str(tmp_path), print)
    assert makefile.samefile(tmp_path / "twin")
    assert makefile.read_text() == "zero\none\ntwo\nthree\n"


def test_undo_refuses_as_a_whole_after_the_user_edits_the_file(tmp_path, makefile):
    apply(tmp_path, edit(makefile, b"new"), Store(str(tmp_path), (Override("jobs", "", "2"),)))
    makefile.write_text("mine")
    with pytest.raises(UserError, match="Makefile has been changed since"):
        journal.undo(str(tmp_path), print)
    assert makefile.read_text() == "mine" and records_of(str(tmp_path))


def test_undo_does_not_replace_a_folder_that_the_user_has_put_there(tmp_path):
    (tmp_path / "cub").mkdir()
    apply(tmp_path, MoveAside(str(tmp_path), (str(tmp_path / "cub"),), "cub", products=False))
    assert aside.clean() == ()
    (tmp_path / "cub").mkdir()
    with pytest.raises(UserError, match=r"there is a new .*cub"):
        journal.undo(str(tmp_path), print)


def test_a_fix_under_way_is_neither_rolled_back_nor_joined_by_another(tmp_path, makefile):
    def meanwhile(_):
        assert recover() == []
        with pytest.raises(UserError, match="under way"):
            apply(tmp_path, edit(makefile, b"other"))

    apply(tmp_path, edit(makefile, b"new"), say=meanwhile)
    assert makefile.read_text() == "new"


@pytest.fixture
def too_old(tmp_path):
    """Its fix resets the build folder. Configuring waits while the file `hold` exists."""
    body = f"""
        option(WITH_GPU "" OFF)
        string(RANDOM now)
        set(BUILD_ID ${{now}} CACHE STRING "changes with every rebuild" FORCE)
        cmake_minimum_required(VERSION 3.28)
        while(EXISTS {tmp_path}/hold AND CMAKE_BINARY_DIR STREQUAL {tmp_path}/p/build)
          file(TOUCH {tmp_path}/waiting)
          execute_process(COMMAND sleep 0.05)
        endwhile()
    """
    project = Project(tmp_path / "p", {"CMakeLists.txt": cmake_lists(body, "NONE")})
    cmake = toolchain("cmake3") / "bin/cmake"
    project.fails(cmake, "-B", "build", "-DWITH_GPU=ON", cause="cmake-too-old")
    return project


def kill_while_configuring(tmp_path, project):
    (tmp_path / "hold").touch()
    command = [BUILDMEDIC, "fix", "--yes"]
    with subprocess.Popen(command, cwd=project.cwd, stdout=subprocess.DEVNULL) as fixing:
        eventually(lambda: (tmp_path / "waiting").exists() or fixing.poll() is not None)
        assert fixing.poll() is None
        left = psutil.Process(fixing.pid).children()
        fixing.send_signal(signal.SIGKILL)
    return left


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("option", ["WITH_GPU=OFF", "MINE=1"])
def test_a_rollback_spares_what_the_user_has_configured_since(tmp_path, too_old, option):
    lists = too_old.folder / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("${now}", too_old.cache()["BUILD_ID"]))
    left = kill_while_configuring(tmp_path, too_old)
    (tmp_path / "hold").unlink()
    eventually(lambda: not any(map(is_alive, left)))
    cmake = toolchain("cmake4") / "bin/cmake"
    too_old.shell(cmake, "-B", "build", "-DWITH_GPU=ON", f"-D{option}")
    name, value = option.split("=")
    assert f"cannot be rolled back: {name} has been set" in too_old.buildmedic("runs").stderr
    assert too_old.cache()[name] == value


def test_a_kill_in_the_middle_is_rolled_back_at_the_next_start(tmp_path, too_old):
    before = too_old.contents()
    kill_while_configuring(tmp_path, too_old)
    assert too_old.contents() != before
    assert "Rolled back" in too_old.buildmedic("runs").stderr
    assert too_old.contents() == before
    too_old.fails(cause="cmake-too-old")


def test_undo_refuses_while_an_option_differs_and_keeps_the_users_new_files(too_old):
    too_old.fix("switch-cmake")
    cmake = too_old.cache()["CMAKE_COMMAND"]
    too_old.shell(cmake, "build", "-DWITH_GPU=OFF")
    assert "WITH_GPU has been set to 'OFF' since" in too_old.buildmedic("undo", "--yes").stderr
    too_old.shell(cmake, "build", "-DWITH_GPU=ON")
    (too_old.folder / "build/results.csv").write_text("mine")
    too_old.undo()
    assert (too_old.folder / "build/results.csv").read_text() == "mine"


def test_set_aside_state_is_listed_and_undo_still_works_once_it_is_cleaned(too_old):
    size = sum(map(len, too_old.contents("build").values()))
    too_old.fix("switch-cmake")
    (listed,) = aside.held_aside(str(too_old.folder))
    assert listed.size == size
    assert aside.clean() == (listed,) and not os.path.exists(listed.path)
    too_old.undo()
    assert too_old.cache()["WITH_GPU"] == "ON" and "cmake3" in too_old.cache()["CMAKE_COMMAND"]


def test_a_failure_is_fixed_only_once(tmp_path):
    store, began = Store(str(tmp_path), (Override("jobs", "", "2"),)), time.time()
    apply(tmp_path, store, since=began)
    with pytest.raises(UserError, match="has been applied since"):
        apply(tmp_path, store, since=began)
    apply(tmp_path, store, since=time.time())


@pytest.mark.parametrize("reason", ["a link to", "on the branch", "few of its lines"])
def test_undo_leaves_the_same_line_in_a_file_that_has_been_replaced(tmp_path, reason):
    source, include, own = tmp_path / "a.cc", "#include <vector>\n", "int a;\nint b;\nint c;\n"
    source.write_text(own)
    git(tmp_path, "init", "-q")
    apply(tmp_path, edit(source, (include + own).encode()))
    theirs = include + ("int x;\n" if "lines" in reason else f"{own}int d;\n")
    if "link" in reason:
        source.unlink()
        source.symlink_to("other.cc")
    source.write_text(theirs)
    if "branch" in reason:
        git(tmp_path, "checkout", "-qb", "other")
        git(tmp_path, "add", "a.cc")
        git(tmp_path, "commit", "-qm", "Mine")
    with pytest.raises(UserError, match=reason):
        journal.undo(str(tmp_path), print)
    assert source.read_text() == theirs


@pytest.mark.parametrize(("old", "new"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_undo_follows_a_conversion_of_the_line_ends(tmp_path, makefile, old, new):
    makefile.write_bytes(old.join((b"one", b"two", b"")))
    added = CreateFile(str(tmp_path / "added"), "test", "a\n")
    apply(tmp_path, edit(makefile, old.join((b"zero", b"one", b"2", b""))), added)
    makefile.write_bytes(new.join((b"zero", b"one", b"2", b"mine", b"")))
    (tmp_path / "added").write_bytes(b"a" + new)
    journal.undo(str(tmp_path), print)
    assert makefile.read_bytes() == new.join((b"one", b"two", b"mine", b""))
    assert not (tmp_path / "added").exists()


@pytest.mark.parametrize("is_popped", [True, False])
def test_undo_works_after_git_stash(tmp_path, is_popped):
    commit(tmp_path, {"a.c": "int a;\n"})
    git(tmp_path, "config", "core.autocrlf", "true")
    apply(tmp_path, edit(tmp_path / "a.c", b"extern int a;\n"))
    git(tmp_path, "stash")
    if is_popped:
        git(tmp_path, "stash", "pop")
    said = []
    journal.undo(str(tmp_path), said.append, was_in_use=True)
    assert (tmp_path / "a.c").read_bytes() == b"int a;\r\n"
    assert any("a stash" in line for line in said) != is_popped


def test_a_fix_is_forgotten_only_if_it_cannot_be_undone(tmp_path, makefile):
    entry = apply(tmp_path, edit(makefile, b"new"))
    with pytest.raises(UserError, match="`undo` takes it back"):
        journal.drop(entry)
    makefile.write_text("mine")
    journal.drop(entry)
    assert makefile.read_text() == "mine" and journal.last_fix(str(tmp_path)) is None


@pytest.mark.parametrize("is_there", [True, False])
def test_undo_configures_with_a_tool_that_an_earlier_fix_installed(tmp_path, is_there):
    script = "AC_INIT([a],[1])\nown-tool || exit 1\nAC_OUTPUT\n"
    project = Project(tmp_path, {"configure.ac": script, "bin/own-tool": "#!/bin/sh\n"})
    (tool := tmp_path / "bin/own-tool").chmod(0o755)
    project.first_on_path(tool.parent)
    project.shell(program("autoconf"))
    project.shell("./configure")
    apply(tmp_path, Store(str(tmp_path), (Override("path", "PATH", str(tool.parent)),)))
    path = (("PATH", project.environment["PATH"]),)
    step = Step("configure", ("./configure", "LIBS=-lm"), str(tmp_path), path)
    apply(tmp_path, Configure(str(tmp_path), step, (("LIBS", "-lm"),)))
    if not is_there:
        tool.unlink()
    said = []
    journal.undo(str(tmp_path), said.append)
    assert ("LIBS=-lm" in (tmp_path / "config.status").read_text()) != is_there
    assert any("still has the fix's LIBS" in sentence for sentence in said) != is_there


def test_undo_refuses_to_reset_an_option_that_was_added_and_then_chosen(too_old):
    too_old.fix("switch-cmake")
    cmake = too_old.cache()["CMAKE_COMMAND"]
    with (too_old.folder / "CMakeLists.txt").open("a") as script:
        script.write('\noption(FAST "")\n')
    too_old.shell(cmake, "build", "-DFAST=ON")
    assert "FAST has been set to 'ON' since" in too_old.buildmedic("undo", "--yes").stderr
    too_old.shell(cmake, "build", "-DFAST=OFF")
    too_old.undo()
