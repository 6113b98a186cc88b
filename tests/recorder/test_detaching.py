"""Detached runs, several viewers, one build a folder, and the end-of-build command."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from buildmedic.core.analysis.scan.lines import plain_text
from buildmedic.core.app.replay import Replay
from buildmedic.core.app.sessions.run_session import RunSession
from buildmedic.core.recorder.launch import Terminal
from support.projects import buildmedic, buildmedic_json, eventually, write_files, write_settings
from support.running import (
    AT_GATE,
    at_terminal,
    detached,
    ended,
    exit_code,
    in_background,
    latest_run,
    printed,
)
from support.tools import program


def test_several_viewers_each_get_all_the_output_and_the_exit_code(tmp_path):
    detached(f"echo before; {AT_GATE}; echo after; exit 5", tmp_path)
    with ExitStack() as stack:
        viewers = [stack.enter_context(in_background("attach", cwd=tmp_path)) for _ in range(2)]
        assert [viewer.stdout.readline() for viewer in viewers] == [b"before\n"] * 2
        (tmp_path / "gate").touch()
        assert [viewer.stdout.readline() for viewer in viewers] == [b"after\n"] * 2
        assert [viewer.wait() for viewer in viewers] == [5, 5]


def test_attaching_tells_what_happened_meanwhile_once(tmp_path):
    ended(detached("echo 'a.c:1:1: error: broken'; echo two; exit 1", tmp_path))
    assert "2 lines, 1 error; the build ended" in buildmedic("attach", cwd=tmp_path).stdout
    assert "While you were away" not in buildmedic("attach", cwd=tmp_path).stdout


def test_a_prompt_of_a_detached_build_is_answered_after_attaching(tmp_path):
    printed(detached('echo "Name?"; read name; echo "hello $name"', tmp_path), "Name?")
    with at_terminal("attach", "--plain", cwd=tmp_path) as child:
        child.expect_exact("Name?")
        child.sendline("there")
        child.expect_exact("hello there")
        assert exit_code(child) == 0


def test_a_second_build_in_one_folder_is_refused_or_attached(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\ttouch second\n")
    run = detached(f"echo first; {AT_GATE}", tmp_path)
    refused = buildmedic("make", "-C", tmp_path, cwd="/")
    assert refused.returncode == 1
    assert f"buildmedic attach {run.id}" in refused.stderr
    assert buildmedic("--then", "false", cwd=tmp_path).returncode == 1  # attaching would skip it
    assert buildmedic("true", cwd=tmp_path.parent).returncode == 0
    with at_terminal("--plain", "make", cwd=tmp_path) as asked, in_background(cwd=tmp_path) as bare:
        asked.expect_exact("Attach to it?")
        asked.sendline("y")
        asked.expect_exact("first")
        assert bare.stdout.readline() == b"first\n"
        (tmp_path / "gate").touch()
        assert (exit_code(asked), bare.wait()) == (0, 0)
    assert not (tmp_path / "second").exists()


def test_runs_are_listed_newest_first(tmp_path):
    buildmedic("false", cwd=tmp_path)
    run = detached(AT_GATE, tmp_path)
    listed = buildmedic_json("runs")["runs"]
    assert [(one["status"], one["cwd"]) for one in listed] == [
        ("running", str(tmp_path)),
        ("failed", str(tmp_path)),
    ]
    assert listed[1]["command"] == ["false"]
    assert buildmedic("runs").stdout.splitlines()[1].split()[:2] == [run.id, "running"]
    (tmp_path / "gate").touch()


def test_the_users_command_runs_at_the_end_with_nobody_attached(tmp_path):
    hook = 'echo "$BUILDMEDIC_STATUS $BUILDMEDIC_EXIT_CODE $BUILDMEDIC_COMMAND" > t; mv t told'
    write_settings(f"on_finish = '{hook}'")
    detached("exit 3 # $(touch injected)", tmp_path)
    eventually((tmp_path / "told").exists)
    assert (tmp_path / "told").read_text() == "failed 3 sh -c 'exit 3 # $(touch injected)'\n"
    assert not (tmp_path / "injected").exists()


def test_a_link_to_a_busy_folder_is_busy_too(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    detached(AT_GATE, tmp_path / "real")
    assert "already running" in buildmedic("make", "-C", "link", cwd=tmp_path).stderr
    (tmp_path / "real/gate").touch()


def test_a_terminated_viewer_leaves_the_build_and_stop_finds_it(tmp_path):
    run = detached(f"echo began; {AT_GATE}", tmp_path)
    with in_background("attach", cwd=tmp_path) as viewer:
        viewer.stdout.readline()
        viewer.terminate()
        viewer.wait()
    buildmedic("make", "-C", "elsewhere", cwd=tmp_path)
    assert run.status() == "running"
    buildmedic("stop", cwd=tmp_path)
    assert run.status() == "stopped"


def test_the_table_of_runs_fits_the_terminal(tmp_path):
    buildmedic("echo", "a long argument " * 9, cwd=tmp_path)
    with at_terminal("runs", cwd=tmp_path) as child:
        heading, row = map(plain_text, child.read().splitlines())
    assert max(len(heading), len(row)) <= 80
    assert row.endswith(tmp_path.name[-10:])


def test_a_good_build_that_nobody_watched_is_compared_with_later(tmp_path):
    write_files(tmp_path, {"Makefile": "all: a.o\n", "a.cc": "int a;\n"})
    buildmedic("--detach", "make", cwd=tmp_path)
    eventually(latest_run().facts_path.exists)
    changed = buildmedic("doctor", cwd=tmp_path, env={**os.environ, "CXX": program("clang++")})
    assert "at the last good build" in changed.stdout


def test_echo_is_seen_to_be_off_in_each_new_terminal(tmp_path):
    for script, is_hidden in ("true", False), ("stty -echo", True), ("stty -echo", True):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        printed(run := detached(f"{script}; echo ready; {AT_GATE}", folder), "ready")
        assert RunSession(Replay.of(run), Terminal()).builds.hides_typing() == is_hidden
    for folder in tmp_path.iterdir():
        (folder / "gate").touch()
