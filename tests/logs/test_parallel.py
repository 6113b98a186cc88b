import subprocess
import sys


def output_of(body):
    """In a fresh interpreter, since a process with threads is not forked."""
    script = f"""
import os
from buildmedic.core.logs.parallel import in_parallel
parent = os.getpid()
def results():
    yield os.getpid() != parent
    {body}
try:
    for result in in_parallel(results()):
        print(result)
        if result == "enough":
            break
except Exception as error:
    print(type(error).__name__, error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines()


def test_results_come_from_a_child_in_order():
    assert output_of("yield from 'ab'") == ["True", "a", "b"]


def test_its_exception_is_raised_here():
    assert output_of("raise OSError('no disk')") == ["True", "OSError no disk"]


def test_a_killed_child_is_not_taken_for_a_finished_one():
    assert "was killed" in output_of("os.kill(os.getpid(), 9)")[1]


def test_the_child_ends_when_nobody_listens():
    assert output_of("while True: yield 'enough'") == ["True", "enough"]
