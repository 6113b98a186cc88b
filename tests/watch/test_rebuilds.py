"""Which changes set a real build off, and how often."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from threading import Event

import pytest

from buildmedic.core.app.running.starting import BuildOptions, command_request
from buildmedic.core.app.sessions import watch_loop
from buildmedic.core.app.sessions.watch_loop import new_watcher
from buildmedic.core.app.watch.authorship import Authorship
from buildmedic.core.app.watch.ignoring import IgnoreRules
from buildmedic.core.app.watch.tree import FileChange
from buildmedic.core.app.watch.watcher import Inputs
from buildmedic.core.base.settings import Watch
from buildmedic.core.project.systems.locate import locate
from buildmedic.core.runs.folder import Run
from buildmedic.core.runs.request import Step
from buildmedic.core.runs.store import runs_in
from support.projects import eventually, write_files
from support.running import AT_GATE, detached, ended, printed
from support.watching import CMAKE_PROJECT, MAKE_PROJECT, watching

SLOW = "cat a.txt; while [ -e hold ]; do sleep 0.02; done"


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def save_in_place(path, text):
    path.write_text(text)


def save_by_rename(path, text):
    draft = path.with_name("sedA1b2C3")
    draft.write_text(text)
    draft.replace(path)


def save_like_vim(path, text):
    path.with_name("4913").touch()
    path.with_name("4913").unlink()
    backup = path.rename(f"{path}~")
    path.write_text(text)
    backup.unlink()


@pytest.mark.parametrize("poll", [False, True])
def test_each_kind_of_save_gives_one_rebuild(tmp_path, poll):
    with watching(write_files(tmp_path, MAKE_PROJECT), "make", poll=poll) as watch:
        for number, save in enumerate((save_in_place, save_by_rename, save_like_vim) * 2, 2):
            save(tmp_path / "a.c", f"int main(void) {{ return {number}; }}\n")
            assert watch.settles_at(number).triggers == ("a.c",)
            assert subprocess.run(tmp_path / "app").returncode == number
        assert any("polling" in notice for notice in watch.notices) == poll


def test_a_draft_that_lingers_sets_nothing_off(tmp_path):
    with watching(write_files(tmp_path, MAKE_PROJECT), "make", poll=True) as watch:
        (tmp_path / "sedA1b2C3").write_text("int main(void) { return 1; }\n")
        watch.settles_at(1)
        (tmp_path / "sedA1b2C3").replace(tmp_path / "a.c")
        assert watch.settles_at(2).triggers == ("a.c",)


def test_a_checkout_gives_one_rebuild(tmp_path):
    write_files(tmp_path, {**MAKE_PROJECT, ".gitignore": "app\n"})
    git(tmp_path, "init")
    for branch in "one", "two":
        git(tmp_path, "checkout", "-b", branch)
        write_files(tmp_path, {f"{branch}/{n % 20}/{n}.h": branch for n in range(600)})
        git(tmp_path, "add", ".")
        git(tmp_path, "commit", "-m", branch)
    with watching(tmp_path, "make") as watch:
        for count, branch in enumerate(("one", "two"), 2):
            git(tmp_path, "checkout", branch)
            watch.settles_at(count)
        (tmp_path / "two/7/7.h").write_text("edited")
        assert watch.settles_at(4).triggers == ("two/7/7.h",)


def test_what_git_ignores_and_mere_chmod_set_nothing_off(tmp_path):
    write_files(tmp_path, {**MAKE_PROJECT, ".gitignore": "out/\n*.dat\n", "out/x.h": ""})
    git(tmp_path, "init")
    with watching(tmp_path, "make") as watch:
        write_files(tmp_path, {"out/x.h": "1", "out/new/y.h": "", "new.dat": "", ".a.c.swp": ""})
        (tmp_path / "a.c").chmod(0o600)
        git(tmp_path, "add", "a.c")
        watch.settles_at(1)


@pytest.mark.parametrize(
    "recipe", ["date +%N > version.h", "cp a.c copy.dat; date +%N | dd of=stamp status=none"]
)
def test_files_generated_in_the_source_tree_cause_no_rebuild(tmp_path, recipe):
    makefile = f"all:\n\t{recipe}\n\tcc -c a.c; cc a.o -o app\n"
    with watching(write_files(tmp_path, {**MAKE_PROJECT, "Makefile": makefile}), "make") as watch:
        watch.settles_at(1)
        (tmp_path / "a.c").touch()
        watch.settles_at(2)


@pytest.mark.parametrize("stamp", ["date +%N", "(sleep 0.2; date +%N)"], ids=["quick", "slow"])
def test_a_generated_file_that_nothing_gives_away_ends_its_loop(tmp_path, stamp):
    write_files(tmp_path, {"version.h": "", "a.c": ""})
    with watching(tmp_path, "sh", "-c", f"{stamp} | dd of=version.h", settled=False) as watch:
        watch.settles_at(3)
        (tmp_path / "a.c").write_text("x")
        watch.settles_at(4)
        assert any("version.h changes in every build" in notice for notice in watch.notices)


def test_edits_during_builds_are_never_missed_and_queue_one_rebuild(tmp_path):
    write_files(
        tmp_path, {"a.txt": "first", "b.txt": "", "buildmedic.toml": "watch.ignore = ['hold']"}
    )
    (tmp_path / "hold").touch()
    with watching(tmp_path, "sh", "-c", SLOW, settled=False) as watch:
        printed(watch.session.run, "first")
        for name, text in ("a.txt", "second"), ("b.txt", "x"), ("a.txt", "third"):
            (tmp_path / name).write_text(text)
            eventually(lambda name=name: name in watch.snapshot().watch.queued)
        (tmp_path / "hold").unlink()
        assert watch.settles_at(2).triggers == ("a.txt", "b.txt")
        assert watch.session.run.log_path.read_text() == "third"


def test_an_edit_restarts_the_build_if_the_user_prefers(tmp_path):
    write_files(tmp_path, {"a.txt": "0", "hold": "", "buildmedic.toml": "watch.ignore = ['hold']"})
    with watching(tmp_path, "sh", "-c", SLOW, settled=False, restarts=True) as watch:
        for text in "abcde":
            (tmp_path / "a.txt").write_text(text)
            eventually(lambda text=text: watch.session.run.log_path.read_text() == text)
        (tmp_path / "hold").unlink()
        history = eventually(
            lambda: (now := watch.snapshot()).status == "passed" and now.watch.history
        )
        assert {row.status for row in history[:-1]} == {"stopped"}


def test_pausing_holds_edits_back(tmp_path):
    with watching(write_files(tmp_path, MAKE_PROJECT), "make") as watch:
        watch.session.builds.toggle_watching()
        (tmp_path / "a.c").touch()
        eventually(lambda: watch.snapshot().watch.queued)
        assert watch.settles_at(1).watch.paused
        watch.session.builds.toggle_watching()
        watch.settles_at(2)


def test_an_edit_that_another_rebuild_has_taken_in_is_not_built_again(tmp_path, monkeypatch):
    # The whole rebuild falls within one wait of the watcher, which no product cuts short.
    monkeypatch.setattr(watch_loop, "_IDLE_SECONDS", 1.0)
    files = MAKE_PROJECT | {"Makefile": "../a.o: a.c\n\tcc -c a.c -o $@\n"}
    with watching(write_files(tmp_path / "x", files), "make") as watch:
        watch.session.builds.toggle_watching()
        (tmp_path / "x/a.c").touch()
        assert watch.settles_at(1).watch.queued
        watch.session.builds.rebuild()
        watch.session.builds.toggle_watching()
        eventually(lambda: not watch.snapshot().watch.queued)
        assert not watch.settles_at(2).triggers


def test_new_folders_and_odd_names_are_watched(tmp_path):
    names = [
        "new/deep/a b [x] $(y).h",
        "новый/é.h",
        os.fsdecode(b"\xff.h"),
        os.fsdecode(b"\xfe/a.h"),
    ]
    with watching(write_files(tmp_path, MAKE_PROJECT), "make") as watch:
        for count, (name, text) in enumerate(
            ((n, t) for n in names for t in ("made", "edited")), 2
        ):
            write_files(tmp_path, {name: text})
            assert watch.settles_at(count).triggers == (name,)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_only_real_inputs_count_where_the_build_names_them(tmp_path, generator):
    project = write_files(tmp_path / "app", CMAKE_PROJECT)
    outside = write_files(tmp_path, {"outside/far.h": ""}) / "outside/far.h"
    subprocess.run(["cmake", "-B", "build", "-G", generator], cwd=project, check=True)
    with watching(project, "cmake", "--build", "build") as watch:
        watch.settles_at(1)
        assert not watch.watched_inodes() & {
            path.stat().st_ino for path in project.glob("build/**")
        }
        (project / "notes.md").write_text("no input")
        watch.settles_at(1)
        for count, (path, targets) in enumerate(((project / "b.c", 2), (outside, 3)), 2):
            path.write_text(path.read_text() + "\n")
            assert watch.settles_at(count).watch.history[-1].targets == targets


def test_after_a_failure_an_input_beyond_the_tree_is_watched_too(tmp_path):
    files = {"app/Makefile": "a.o: a.c ../far.h\n", "app/a.c": '#include "../far.h"\n'}
    write_files(tmp_path, {**files, "far.h": "int a = one;\n"})
    with watching(tmp_path / "app", "make") as watch:
        eventually(lambda: tmp_path.stat().st_ino in watch.watched_inodes())
        (tmp_path / "far.h").write_text("int a;\n")
        assert watch.settles_at(2).status == "passed"


def test_errors_are_marked_new_still_there_and_fixed(tmp_path):
    files = {"Makefile": "all: a.o b.o\n", "a.c": "int a = one;\n", "b.c": "int b;\n"}

    def marks(snapshot):
        listed = {one.file: "new" if one.is_new else "still there" for one in snapshot.problems}
        return listed | {one.file: "fixed" for one in snapshot.fixed}

    with watching(write_files(tmp_path, files), "make", "-k") as watch:
        (tmp_path / "b.c").write_text("int b = two;\n")
        assert marks(watch.settles_at(2)) == {"a.c": "still there", "b.c": "new"}
        (tmp_path / "a.c").write_text("int a;\n")
        assert marks(watch.settles_at(3)) == {"a.c": "fixed", "b.c": "still there"}


def test_past_the_watch_limit_it_polls_and_says_so(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("OS file watch limit reached")

    # The limit is shared by all of the user's processes, so a test must not really exhaust it.
    monkeypatch.setattr("buildmedic.core.app.watch.notifier.RustNotify", refuse)
    with watching(write_files(tmp_path, MAKE_PROJECT), "make") as watch:
        (tmp_path / "a.c").touch()
        assert "watch limit" in watch.settles_at(2).watch.polling


def test_on_nfs_it_polls_and_says_so(tmp_path, monkeypatch):
    mount = type("Mount", (), {"mountpoint": str(tmp_path), "fstype": "nfs4"})
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [mount])
    with watching(write_files(tmp_path, MAKE_PROJECT), "make") as watch:
        (tmp_path / "a.c").touch()
        assert "nfs4" in watch.settles_at(2).watch.polling


def test_an_edit_that_a_slow_job_overtakes_is_still_built(tmp_path):
    recipe = (
        "read=$$(cat a.txt); echo read; while [ -e ../hold ]; do sleep 0.02; done; echo $$read >$@"
    )
    project = write_files(
        tmp_path / "app", {"Makefile": f"out: a.txt\n\t@{recipe}\n", "a.txt": "old"}
    )
    (tmp_path / "hold").touch()
    with watching(project, "make", settled=False) as watch:
        printed(watch.session.run, "read")
        (project / "a.txt").write_text("new")
        saved = (project / "a.txt").stat().st_mtime_ns
        eventually(lambda: watch.snapshot().watch.queued)
        (tmp_path / "hold").unlink()
        watch.settles_at(2)
    assert (project / "out").read_text() == "new\n"
    assert (project / "a.txt").stat().st_mtime_ns == saved


def triggers_of_an_edit_in_mid_build(project, *command):
    """Edits config.h while the makefile waits for ../hold to go."""
    (hold := project.parent / "hold").touch()
    with watching(project, *(command or ["make"]), settled=False) as watch:
        printed(watch.session.run, "read")
        (project / "config.h").write_text("// mine")
        hold.unlink()
        return watch.settles_at(2).triggers


def test_an_edit_during_a_build_counts_even_if_the_file_has_a_rule(tmp_path):
    makefile = (
        "all: a.o\n\t@echo read; while [ -e ../hold ]; do sleep 0.02; done\n"
        "a.o: config.h\nconfig.h:\n\ttouch $@\n"
    )
    project = write_files(tmp_path / "app", {"Makefile": makefile, "a.c": "", "config.h": ""})
    assert triggers_of_an_edit_in_mid_build(project) == ("config.h",)


READ_AND_WAIT = "cp config.h ../read; echo read; while [ -e ../hold ]; do sleep 0.02; done"


@pytest.mark.parametrize("command", [("make",), ("sh", "go.sh")])
def test_an_edit_counts_if_the_build_had_no_cause_to_write_the_file(tmp_path, command):
    makefile = f"a.o: config.h\n\t@{READ_AND_WAIT}; touch $@\nconfig.h:\n\ttouch $@\n"
    script = f"[ -e config.h ] || echo > config.h\n{READ_AND_WAIT}\n"
    files = {"go.sh": script} if command[1:] else {"Makefile": makefile}
    project = write_files(tmp_path / "app", files | {"config.h": ""})
    assert triggers_of_an_edit_in_mid_build(project, *command) == ("config.h",)
    assert (tmp_path / "read").read_text() == "// mine"


def test_a_source_that_its_rule_makes_again_causes_no_rebuild(tmp_path):
    write_files(tmp_path, {"Makefile": "v.h: v.in\n\tcp v.in $@\n", "v.in": "one"})
    with watching(tmp_path, "make") as watch:
        (tmp_path / "v.in").write_text("two")
        assert watch.settles_at(2).triggers == ("v.in",)


def test_a_step_after_the_build_may_read_any_file_but_a_document(tmp_path):
    write_files(tmp_path, {"resources/a.xml": "", "README.md": ""})
    request = BuildOptions(str(tmp_path), ("true",), then=("true",)).request(os.environ)
    with closing(new_watcher(request, os.environ, Watch())) as watcher:
        watcher.take_inputs(Inputs(frozenset(), is_complete=True), None, lambda *_: False)
        changes = (
            FileChange(f"{tmp_path}/{x}", 1, False) for x in ("resources/a.xml", "README.md")
        )
        assert list(map(watcher._matters, changes)) == [True, False]


def test_a_builds_output_is_no_edit_though_the_build_ends_as_it_is_noticed(tmp_path, monkeypatch):
    project = write_files(tmp_path / "app", {"a.txt": ""})
    script = f"echo made > out; echo written; cd ..; {AT_GATE}"
    request = command_request(("sh", "-c", script), str(project))
    with closing(new_watcher(request, os.environ, Watch())) as watcher:
        watcher.build_begins()
        printed(run := detached(script, project), "written")

        def ends_just_afterwards():
            (tmp_path / "gate").touch()
            ended(Run(run.folder))

        monkeypatch.setattr(run, "ending", ends_just_afterwards)
        eventually(
            lambda: watcher.listen(0.05, lambda: run, Event()) or (tmp_path / "gate").exists()
        )
        assert not watcher.edits


def test_under_make_a_header_that_git_ignores_or_a_linked_folder_holds_is_watched(tmp_path):
    files = {"Makefile": "CFLAGS = -MMD\nall: a.o\n-include a.d\n", ".gitignore": "local.h\n*.d\n"}
    files |= {"a.c": '#include "local.h"\n#include "lib/far.h"\n', "local.h": ""}
    project = write_files(tmp_path / "app", files)
    (project / "lib").symlink_to(write_files(tmp_path / "far", {"far.h": ""}))
    git(project, "init")
    with watching(project, "make") as watch:
        watch.settles_at(1)
        for count, name in enumerate(("local.h", "lib/far.h"), 2):
            (project / name).write_text("// edited")
            assert watch.settles_at(count).rebuilt.targets == 1


def test_an_edit_behind_a_link_is_seen(tmp_path):
    project = write_files(tmp_path / "app", MAKE_PROJECT)
    (project / "z.h").symlink_to(write_files(tmp_path, {"far/y.h": ""}) / "far/y.h")
    with watching(project, "make") as watch:
        (project / "z.h").write_text("edited")
        assert watch.settles_at(2).triggers == ("z.h",)


def test_a_project_that_is_deleted_and_made_again_is_still_watched(tmp_path):
    project = write_files(tmp_path / "app", MAKE_PROJECT)
    with watching(project, "make") as watch:
        shutil.rmtree(project)
        eventually(lambda: watch.snapshot() and watch.notices)
        write_files(tmp_path / "new", MAKE_PROJECT).rename(project)
        watch.settles_at(2)
        (project / "a.c").touch()
        watch.settles_at(3)


def test_setuptools_own_copies_cause_no_rebuild(tmp_path):
    setup = "import setuptools\nsetuptools.setup(name='a', packages=['a'])\n"
    write_files(tmp_path, {"setup.py": setup, "a/__init__.py": ""})
    with watching(tmp_path, sys.executable, "setup.py", "build") as watch:
        assert watch.settles_at(1).status == "passed"


def test_inputs_read_from_a_vanishing_build_folder_hide_no_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "buildmedic.core.app.watch.watcher.Watcher.inputs_of",
        lambda *_: Inputs(frozenset(), is_complete=True),
    )
    write_files(tmp_path, {"CMakeLists.txt": "project(app NONE)", "a.c": ""})
    subprocess.run(["cmake", "-B", "build", "-G", "Unix Makefiles"], cwd=tmp_path, check=True)
    with watching(tmp_path, "make", "-C", "build") as watch:
        watch.settles_at(1)
        shutil.rmtree(tmp_path / "build")
        (tmp_path / "a.c").write_text("edited")
        assert watch.settles_at(2).triggers == ("a.c",)


def test_an_edit_is_not_taken_for_an_output_of_the_same_name(tmp_path):
    write_files(tmp_path, {"Makefile": "all:\n\tdate > config.h\n", "src/config.h": "mine"})
    authorship = Authorship(command_request(["make"], str(tmp_path)))
    authorship.build_begins()
    changes = (
        FileChange(str(tmp_path / name), time.time(), False)
        for name in ("config.h", "src/config.h")
    )
    assert [authorship.is_users(change, during_build=True) for change in changes] == [False, True]


def test_what_a_fix_sets_aside_is_not_watched(tmp_path):
    build = locate(Step("build", ("make",), str(tmp_path)), os.environ)
    assert IgnoreRules(str(tmp_path), build).covers(f"{tmp_path}/src/.buildmedic-aside")


def test_an_edit_during_a_build_that_fails_counts_even_if_the_file_has_a_rule(tmp_path):
    makefile = (
        "all: config.h\n\t@echo read; while [ -e ../hold ]; do sleep 0.02; done; false\n"
        "config.h:\n\ttouch $@\n"
    )
    project = write_files(tmp_path / "app", {"Makefile": makefile, "config.h": ""})
    assert triggers_of_an_edit_in_mid_build(project) == ("config.h",)


def test_a_link_that_is_pointed_elsewhere_is_followed_there(tmp_path):
    project = write_files(tmp_path / "app", {"Makefile": "out: v.h\n\tcp v.h out\n"})
    os.utime(write_files(tmp_path, {"a/v.h": "1", "b/v.h": "2"}) / "b/v.h", (1e9, 1e9))
    (project / "v.h").symlink_to("../a/v.h")
    (tmp_path / "link").symlink_to("../b/v.h")
    with watching(project, "make") as watch:
        (tmp_path / "link").rename(project / "v.h")
        eventually(lambda: (project / "out").read_text() == "2")
        watch.settles_at(2)
        (tmp_path / "b/v.h").write_text("3")
        eventually(lambda: (project / "out").read_text() == "3")


def test_a_file_that_is_put_back_with_its_old_time_is_built(tmp_path):
    project = write_files(tmp_path / "app", {"Makefile": "out: v.h\n\tcp v.h out\n", "v.h": "2"})
    os.utime(write_files(tmp_path, {"old.h": "1"}) / "old.h", (1e9, 1e9))
    with watching(project, "make") as watch:
        (tmp_path / "old.h").rename(project / "v.h")
        watch.settles_at(2)
        assert (project / "out").read_text() == "1"


def test_so_is_a_folder_that_takes_the_place_of_another_at_once(tmp_path):
    files = {"Makefile": "out: src/v.h\n\tcp src/v.h out\n", "src/v.h": "2", "old/v.h": "1"}
    write_files(tmp_path, files)
    time.sleep(1.1)  # moving a folder leaves both times of its files as they are
    with watching(tmp_path, "make") as watch:
        (tmp_path / "src").rename(tmp_path / "bad")
        (tmp_path / "old").rename(tmp_path / "src")
        eventually(lambda: watch.snapshot() and (tmp_path / "out").read_text() == "1")


def test_an_edit_during_a_script_counts_if_its_last_build_left_the_file_alone(tmp_path):
    script = (
        "[ -e config.h ] || echo > config.h; date +%N > stamp.h; cat config.h > ../out\n"
        "echo read; while [ -e ../hold ]; do sleep 0.02; done\n"
    )
    files = {"go.sh": script, "config.h": "", "stamp.h": "", "a.c": ""}
    project = write_files(tmp_path / "app", files)
    with watching(project, "sh", "go.sh") as watch:
        first = watch.settles_at(1) and watch.session.run
        (tmp_path / "hold").touch()
        (project / "a.c").write_text("int a;")
        printed(
            eventually(
                lambda: watch.snapshot() and (run := watch.session.run).id != first.id and run
            ),
            "read",
        )
        (project / "config.h").write_text("// mine")
        (tmp_path / "hold").unlink()
        assert watch.settles_at(3).triggers == ("config.h",)
        assert (tmp_path / "out").read_text() == "// mine"


@pytest.mark.parametrize("replaced", ["app", "lib"])
def test_a_folder_that_is_replaced_while_in_use_is_still_watched(tmp_path, replaced):
    files = {"app/Makefile": "a: ../lib/v.h\n\ttouch a\n", "lib/v.h": ""}
    own = {name: text for name, text in files.items() if name.startswith(replaced)}
    write_files(tmp_path, files)
    with watching(tmp_path / "app", "make") as watch, os.scandir(tmp_path / replaced):
        watch.settles_at(1)
        shutil.rmtree(tmp_path / replaced)
        write_files(tmp_path, own)
        for _ in range(2):
            time.sleep(0.4)
            edited = time.time()
            (tmp_path / next(iter(own))).touch()
            eventually(lambda since=edited: next(runs_in(str(tmp_path / "app"))).started > since)
