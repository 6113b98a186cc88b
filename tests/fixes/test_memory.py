"""Fewer jobs after a kill, although -j is on the command line."""

from support.fixing import Project

# Stands in for the kernel: the real compiler is killed if more than two jobs may run.
WRAPPER = """
    case "$MAKEFLAGS" in *-j[12]\\ *) exec "$@" ;; esac
    kill -KILL $$
"""


def test_the_j_of_the_command_line_is_lowered(tmp_path):
    makefile = "CFLAGS = -wrapper sh,limit.sh\nall: a.o b.o\n"
    project = Project(tmp_path, {"Makefile": makefile, "limit.sh": WRAPPER, "a.c": "", "b.c": ""})
    project.fails("make", "-j4", cause="out-of-memory")
    project.fix("fewer-jobs", trial="untried")
    project.passes("make", "-B", "-j8")
    project.undo()
    project.fails("make", "-B", "-j4", cause="out-of-memory")
