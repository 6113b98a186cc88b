"""`undo` and `fixes` act on the fixes of the folder that they are run in."""

from buildmedic.core.app.applied import projects_here
from support.fixing import MAIN, Project

FILES = {"Makefile": "a: a.o b.o\n", "a.c": f"int n;\n{MAIN}", "b.c": "int n;\n"}


def test_another_projects_fix_counts_only_if_it_was_made_from_here(tmp_path):
    app, lib = (Project(tmp_path / name, FILES) for name in ("app", "lib"))
    for project in app, lib:
        project.answer("repair", "--yes", "--json", "make")
    app.answer("--json", "make", "-C", "../lib")
    assert projects_here(str(app.folder)) == [str(app.folder)]
    lib.undo()
    app.answer("repair", "--yes", "--json", "make", "-C", "../lib")
    assert app.buildmedic("undo", "--all", "--yes").stderr.count("took back") == 2


def test_a_fix_is_found_after_the_root_has_moved_up(tmp_path):
    project = Project(tmp_path / "top/sub", FILES)
    project.answer("repair", "--yes", "--json", "make")
    project.shell("git", "init", "..")
    project.answer("--json", "make")
    assert "took back" in project.buildmedic("undo", "--yes").stderr
