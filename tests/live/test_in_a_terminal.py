"""The installed command in a real pty."""

import base64
import json
import os
import re
import signal
import sys
from pathlib import Path

import pexpect
import pytest

from support.live import BROKEN, in_terminal
from support.projects import BUILDMEDIC, buildmedic, eventually, write_files

LEAVE_SCREEN = b"\x1b[?1049l"
GATED = "echo started; until test -e go; do sleep 0.05; done; echo finished; exit 3"


def status(folder):
    return json.loads(buildmedic("runs", "--json", cwd=folder).stdout)["runs"][0]["status"]


def exit_code(terminal):
    terminal.expect(pexpect.EOF)
    return terminal.wait()


def test_edit_copy_and_quit_leave_the_summary_and_the_exit_code(tmp_path):
    write_files(tmp_path, {**BROKEN, "editor": '#!/bin/sh\necho "editing $*"\n'})
    (tmp_path / "editor").chmod(0o700)
    with in_terminal(tmp_path, "make", VISUAL=f"{tmp_path}/editor", TMUX="outer") as terminal:
        terminal.expect("recheck|rebuild")
        terminal.send("\r")
        terminal.expect_exact(f"editing +2 {tmp_path}/main.cc")
        terminal.expect("First error")
        terminal.send("y")
        terminal.expect(rb"\x1bPtmux;\x1b\x1b\]52;c;([^\a]*)\a")
        copied = base64.b64decode(terminal.match[1])
        terminal.expect("saved")
        terminal.send("q")
        assert exit_code(terminal) == 2
    assert b"main.cc:2:10: error" in copied
    assert copied in Path(os.environ["XDG_STATE_HOME"], "buildmedic/copied.txt").read_bytes()
    assert b"main.cc:2:10" in terminal.before.rpartition(LEAVE_SCREEN)[2]


def test_detach_attach_and_the_bell_at_the_end(tmp_path):
    with in_terminal(tmp_path, "sh", "-c", GATED) as terminal:
        terminal.expect("detach")
        terminal.send("qd")
        assert (exit_code(terminal), status(tmp_path)) == (0, "running")
    with in_terminal(tmp_path, "attach") as terminal:
        terminal.expect("While you were away")
        (tmp_path / "go").touch()
        terminal.expect_exact("\x1b]2;failed: sh")
        terminal.send("q")
        assert exit_code(terminal) == 3


def test_quit_can_stop_the_build(tmp_path):
    with in_terminal(tmp_path, "sh", "-c", GATED) as terminal:
        terminal.expect("detach")
        terminal.send("qs")
        assert (exit_code(terminal), status(tmp_path)) == (130, "stopped")


@pytest.mark.parametrize("ignore_sighup", [False, True])
def test_a_hang_up_ends_the_view_and_not_the_build(tmp_path, ignore_sighup):
    # Under the shell, which outlives the terminal, no SIGHUP reaches the view.
    script = f"trap '' HUP; '{BUILDMEDIC}' sh -c '{GATED}'; :"
    script = script if ignore_sighup else f"exec '{BUILDMEDIC}' sh -c '{GATED}'"
    with in_terminal(tmp_path, "-c", script, program="sh") as terminal:
        terminal.expect("detach")
        terminal.ptyproc.fileobj.close()
        eventually(lambda: not terminal.isalive())
    assert status(tmp_path) == "running"
    buildmedic("stop", cwd=tmp_path)


def test_sigterm_restores_the_terminal(tmp_path):
    with in_terminal(tmp_path, "true") as terminal:
        terminal.expect("PASSED")
        terminal.kill(signal.SIGTERM)
        terminal.expect_exact(LEAVE_SCREEN)


def test_the_view_is_drawn_again_after_ctrl_z(tmp_path):
    with in_terminal(tmp_path, "--norc", program="bash") as terminal:
        terminal.sendline(f"'{BUILDMEDIC}' true")
        terminal.expect("rebuild")
        terminal.sendcontrol("z")
        terminal.expect("Stopped")
        terminal.sendline("fg")
        terminal.expect("PASSED")


def test_a_key_that_is_not_utf8_is_ignored(tmp_path):
    with in_terminal(tmp_path, "true") as terminal:
        terminal.expect("PASSED")
        terminal.send(b"\xff")
        terminal.send("?")
        terminal.expect("these keys")


def drawn(folder, **variables):
    """All that the view sends for a piped log whose lines hold control sequences."""
    log = "\x1b]0;owned\x07\x1b[9;9Hé 错误\n\x1b[38;2;1;2;3ma.cc:1:1: error: ‘fault’\x1b[m\n"
    (folder / "log").write_text(log)
    script = f"cat log | '{BUILDMEDIC}' explain --view - 2>/dev/null"
    with in_terminal(folder, "-c", script, program="sh", **variables) as terminal:
        terminal.expect("First error")
        terminal.send("/fault\rq")
        assert exit_code(terminal) == 0
    return terminal.transcript.getvalue().rpartition(LEAVE_SCREEN)[0]


def test_a_plain_terminal_gets_ascii_and_basic_colours(tmp_path):
    sent = drawn(tmp_path, LC_ALL="C", TERM="xterm", COLORTERM="")
    assert sent.isascii()
    assert b"e ????" in sent and b"'fault'" in sent and b"owned" not in sent
    assert b";31;" in sent and not re.search(rb"[34]8;[25];", sent)


def test_no_color_sends_none(tmp_path):
    sent = drawn(tmp_path, NO_COLOR="1")
    codes = {code for group in re.findall(rb"\x1b\[([\d;]*)m", sent) for code in group.split(b";")}
    assert codes <= {b"0", b"1", b"2", b"4", b"7", b"39", b"49"}
    assert "错误".encode() in sent


def test_watching_shows_each_rebuild_and_what_became_of_the_error(tmp_path):
    with in_terminal(write_files(tmp_path, BROKEN), "watch", "make") as terminal:
        terminal.expect("FAILED")
        (tmp_path / "main.cc").write_text("\nint main() {\n  return missing;\n}\n")
        terminal.expect("still there")
        (tmp_path / "main.cc").write_text("int main() {}\n")
        terminal.expect("fixed")
        terminal.send("p")
        terminal.expect("paused")
        terminal.send("q")
        assert exit_code(terminal) == 0


def test_the_terminal_is_restored_after_sigstop_and_sigcont(tmp_path):
    with in_terminal(tmp_path, "true") as terminal:
        terminal.expect("rebuild")
        terminal.kill(signal.SIGSTOP)
        terminal.kill(signal.SIGCONT)
        terminal.expect_exact("\x1b[?1049h")
        terminal.send("?")
        terminal.expect("these keys")
        terminal.send("q")
        terminal.expect("PASSED")
        terminal.send("q")
        terminal.expect_exact(LEAVE_SCREEN)
        assert terminal.getecho()


def test_an_editor_that_leaves_the_terminal_non_blocking_does_not_freeze_the_view(tmp_path):
    editor = f"'{sys.executable}' -c 'import os; os.set_blocking(1, False); print(\"edited\")'"
    with in_terminal(write_files(tmp_path, BROKEN), "make", VISUAL=editor) as terminal:
        terminal.expect("recheck|rebuild")
        terminal.send("\r")
        terminal.expect("edited")
        terminal.expect("First error")
        flags = Path(f"/proc/{terminal.pid}/fdinfo/1").read_text().split()[3]
        assert not int(flags, 8) & os.O_NONBLOCK


def test_a_password_typed_at_once_and_corrected_reaches_the_build_whole(tmp_path):
    (tmp_path / "ask").write_text(
        'read go < gate; stty -echo; printf "Password: "; touch asked\n'
        'until test -e typed; do sleep 0.01; done; read word; echo "got<$word>"'
    )
    os.mkfifo(tmp_path / "gate")
    with in_terminal(tmp_path, "sh", "ask") as terminal:
        terminal.expect("detach")
        (tmp_path / "gate").write_text("\n")
        eventually((tmp_path / "asked").exists)
        terminal.send("qdx\x7fyz\r")
        (tmp_path / "typed").touch()
        terminal.expect_exact("got<qdyz>")
