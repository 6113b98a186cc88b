"""Starts builds that wait at a gate, and looks at their runs and processes."""

import os
import subprocess
from contextlib import contextmanager, suppress

import pexpect
import psutil

from buildmedic.core.runs.store import all_runs
from support.projects import BUILDMEDIC, buildmedic, eventually

# Shell that waits until the test creates the file `gate`. It gives up, so none is left for good.
AT_GATE = "n=0; while [ ! -e gate ] && [ $((n += 1)) -lt 3000 ]; do sleep 0.02; done"


def latest_run():
    return eventually(lambda: next(all_runs(), None))


def detached(script, folder, *options, **popen):
    done = buildmedic(*options, "--detach", "sh", "-c", script, cwd=folder, **popen)
    assert done.returncode == 0, done.stderr
    return next(run for run in all_runs() if run.id == done.stdout.strip())


def ended(run):
    """Its final status, once the recorder has let go."""
    eventually(lambda: not run.recorder_is_alive())
    return run.status()


def printed(run, text):
    eventually(lambda: text.encode() in run.log_path.read_bytes())


def processes_of(run):
    """Found by the mark in their environment, so without relying on the code under test."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("BUILDMEDIC_RUN") == run.id:
                found.append(process)
    return found


@contextmanager
def in_background(*arguments, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
    options.setdefault("stderr", subprocess.STDOUT)
    with subprocess.Popen([BUILDMEDIC, *arguments], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def at_terminal(*arguments, cwd):
    environment = {**os.environ, "TERM": "xterm-256color"}
    child = pexpect.spawn(
        BUILDMEDIC, list(arguments), cwd=str(cwd), env=environment, timeout=60, dimensions=(24, 80)
    )
    child.delaybeforesend = None
    try:
        yield child
    finally:
        child.close(force=True)


def exit_code(child):
    child.expect(pexpect.EOF)
    return child.wait()
