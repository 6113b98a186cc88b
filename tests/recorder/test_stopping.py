"""Ctrl-C, signals and `stop` leave no job; a hang-up leaves the build alone."""

import os
import signal

import pytest

from support.projects import buildmedic, buildmedic_json, eventually
from support.running import (
    AT_GATE,
    at_terminal,
    detached,
    ended,
    exit_code,
    in_background,
    latest_run,
    printed,
    processes_of,
)

BUILD_FILES = {
    "make": ("Makefile", "all: a b\na b:\n\t@touch $@.began; sleep 60\n"),
    "ninja": (
        "build.ninja",
        "rule r\n command = touch $out.began; sleep 60\nbuild a: r\nbuild b: r\n",
    ),
}


@pytest.mark.parametrize("tool", BUILD_FILES)
def test_ctrl_c_stops_every_job(tmp_path, tool):
    name, text = BUILD_FILES[tool]
    (tmp_path / name).write_text(text)
    with at_terminal("--plain", tool, "-j2", cwd=tmp_path) as child:
        eventually(lambda: len(list(tmp_path.glob("*.began"))) == 2)
        child.sendintr()
        assert exit_code(child) != 0
    assert not processes_of(latest_run())
    result = buildmedic_json("explain", cwd=tmp_path)
    assert (result["status"], result["first_error"]) == ("stopped", None)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_in_plain_mode_a_signal_stops_the_build(tmp_path, number):
    with in_background("sh", "-c", "echo began; exec sleep 60", cwd=tmp_path) as process:
        assert process.stdout.readline() == b"began\n"
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert latest_run().status() == "stopped"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_hang_up_or_a_killed_view_leaves_the_build_running(tmp_path, number):
    script = f"echo began; {AT_GATE}; echo ended"
    with in_background("sh", "-c", script, cwd=tmp_path, start_new_session=True) as process:
        process.stdout.readline()
        os.killpg(process.pid, number)
        process.wait()
    (tmp_path / "gate").touch()
    assert ended(latest_run()) == "passed"
    assert buildmedic("log", cwd=tmp_path).stdout == "began\nended\n"


def test_a_reader_that_stops_reading_does_not_hold_the_build(tmp_path):
    with in_background("seq", "2000000", cwd=tmp_path) as process:
        assert ended(latest_run()) == "passed"
        assert process.stdout.read().count(b"\n") == 2000001


def test_stop_escalates_until_no_job_is_left(tmp_path):
    run = detached(f"(trap '' INT TERM HUP; echo began; {AT_GATE}) & wait", tmp_path)
    printed(run, "began")
    assert buildmedic("stop", cwd=tmp_path).returncode == 0
    assert run.status() == "stopped"
    assert not processes_of(run)


def test_stop_lets_a_script_clean_up(tmp_path):
    run = detached(f"trap 'sleep 0.3; echo tidied; exit 9' INT; echo began; {AT_GATE}", tmp_path)
    printed(run, "began")
    buildmedic("stop", run.id[-4:], cwd="/")
    assert run.ending().exit_code == 9
    assert run.log_path.read_text().endswith("tidied\n")


def test_a_killed_recorder_reads_as_lost_and_stop_clears_up(tmp_path):
    run = detached(f"trap '' HUP TERM; echo began; {AT_GATE}", tmp_path)
    printed(run, "began")
    os.kill(run.recorder_pid, signal.SIGKILL)
    assert ended(run) == "lost"
    assert buildmedic_json("runs")["runs"][0]["status"] == "lost"
    assert buildmedic("stop", cwd=tmp_path).returncode == 0
    assert not processes_of(run)
    assert buildmedic("log", cwd=tmp_path).stdout == "began\n"
