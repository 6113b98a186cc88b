"""Each mistake gets one clear line, and no run."""

import gzip
import os
import random

import pytest

from buildmedic.core.runs.store import stored_runs
from support.projects import buildmedic, buildmedic_json, write_files, write_settings


def refusal(*arguments, code=2, **options):
    done = buildmedic(*arguments, **options)
    assert (done.returncode, done.stdout) == (code, "")
    (line,) = done.stderr.splitlines()
    assert not list(stored_runs())
    return line


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["no-such-tool"], 127, "no-such-tool: command not found"),
        (["./absent"], 127, "./absent: command not found"),
        (["\x1b[2J"], 127, "\\x1b[2J: command not found"),
        ([""], 127, "command not found"),
        (["./data"], 126, "not an executable file"),
        (["/"], 126, "not an executable file"),
        (["--bogus", "true"], 2, "--bogus"),
        (["runs", "--bogus"], 2, "--bogus"),
        (["--detach", "runs"], 2, "runs takes no --detach"),
        (["--max-memory", "1G", "doctor"], 2, "doctor takes no --max-memory"),
        (["-C", "nowhere", "true"], 2, "nowhere: No such file"),
        (["-C", "data", "true"], 2, "data: Not a directory"),
        (["--max-memory", "lots", "true"], 2, "'lots' is not a size"),
        (["--max-memory", "0G", "true"], 2, "'0G' is not a size"),
        (["--profile", "cmak", "true"], 2, "'cmake'"),
        (["--launcher", "teleport", "true"], 2, "teleport"),
        (["-D", "=1"], 2, "-D needs a name"),
        (["-DA=1", "true"], 2, "not with a COMMAND"),
        ([], 2, "name the build command"),
        (["explain", "absent.log"], 2, "cannot read absent.log: No such file"),
        (["explain", "."], 2, "Is a directory"),
        (["explain", "empty"], 2, "empty is empty"),
        (["explain", "-"], 2, "standard input is empty"),
        (["explain", "binary"], 2, "binary is a binary file"),
        (["explain", "cut.gz"], 2, "damaged gzip"),
        (["explain", "--view", "data"], 2, "needs a terminal"),
        *(([name], 1, "there is no run") for name in ("explain", "log", "fix", "recheck", "stop")),
        (["attach", "../../etc"], 1, "there is no run named"),
        (["undo", "--yes"], 1, "no fix to undo"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, code, words):
    write_files(tmp_path, {"data": "text", "empty": ""})
    (tmp_path / "binary").write_bytes(random.Random(0).randbytes(5000))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"a line\n" * 999)[:-12])
    assert words in refusal(*arguments, code=code, cwd=tmp_path)


def test_an_unwritable_state_folder_is_named_and_nothing_runs(tmp_path):
    (tmp_path / "file").touch()
    environment = {**os.environ, "XDG_STATE_HOME": str(tmp_path / "file/state")}
    line = refusal("touch", "ran", cwd=tmp_path, env=environment)
    assert f"cannot record a run in {tmp_path}/file/state" in line
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("on_finnish = 'x'", "unknown key 'on_finnish'; did you mean 'on_finish'?"),
        ("[watch]\non_change = 'restrat'", "did you mean 'restart'?"),
        ("[storage]\nkeep_days = 'ten'", "key 'storage.keep_days': expected `float`, got `str`"),
        ("max_memory = '8 elephants'", "max_memory: '8 elephants' is not a size"),
        (r'on_finish = "a\u0000b"', "on_finish: a command cannot hold a NUL"),
        ("theme = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named_with_its_file_and_key(tmp_path, text, words):
    path = write_settings(text)
    line = refusal("true", cwd=tmp_path)
    assert str(path) in line
    assert words in line


def test_a_bad_wait_for_trials_is_named(tmp_path):
    line = refusal("true", cwd=tmp_path, env={**os.environ, "BUILDMEDIC_TRIAL_WAIT": "-1"})
    assert "BUILDMEDIC_TRIAL_WAIT: '-1' is not a whole number" in line


def test_a_project_cannot_set_a_command_to_run(tmp_path):
    write_files(tmp_path, {"buildmedic.toml": "on_finish = 'touch x'"})
    assert "buildmedic.toml: unknown key 'on_finish'" in refusal("true", cwd=tmp_path)


def test_settings_saved_on_windows_are_read(tmp_path):
    write_settings("").write_bytes(b"\xef\xbb\xbfmax_memory = '8G'\r\n[watch]\r\npoll = true\r\n")
    assert buildmedic("true", cwd=tmp_path).returncode == 0
    assert next(stored_runs()).request.max_memory == 8 << 30


def test_a_refusal_is_json_too_when_json_is_asked_for(tmp_path):
    result = buildmedic_json("no-such-tool", cwd=tmp_path)
    assert (result["status"], result["exit_code"]) == ("failed", 127)
    assert result["cause"]["id"] == "tool-missing"
