"""`buildmedic doctor` as a user runs it."""

import json
import os

from support.projects import buildmedic, write_files
from support.repositories import clone, git, make_origin


def test_it_exits_1_on_a_failed_check_and_0_once_that_is_put_right(tmp_path):
    project = clone(make_origin(tmp_path).project, tmp_path / "work")
    done = buildmedic("doctor", "--json", cwd=project)
    failed = [check for check in json.loads(done.stdout)["checks"] if check["status"] == "fail"]
    assert (done.returncode, [check["cause"] for check in failed]) == (1, ["submodule-missing"])
    git(project, "submodule", "update", "--init")
    assert buildmedic("doctor", cwd=project).returncode == 0


def test_it_changes_nothing_and_runs_nothing_of_the_projects(tmp_path):
    origin = make_origin(tmp_path)
    project, witness = origin.project, tmp_path / "ran"
    files = {
        "Makefile": f"CC = ./own\nX := $(shell touch {witness})\nall:\n\t+$(CC) -c main.c\n",
        "json.py": f"open({str(witness)!r}, 'w')",
        "own": f"#!/bin/sh\ntouch {witness}\n",
    }
    (write_files(project, files) / "own").chmod(0o755)
    git(project / "deps/lib", "checkout", "-q", origin.old_commit)
    git(project, "config", "core.fsmonitor", project / "own")
    os.utime(project / "main.c")  # git status would now rewrite the index

    def stamps():
        return {path: path.stat().st_mtime_ns for path in project.rglob("*")}

    before = stamps()
    done = buildmedic("doctor", cwd=project)
    assert "deps/lib is at" in done.stdout
    assert not witness.exists()
    assert stamps() == before


def test_memory_is_checked_for_the_build_and_not_for_configuring(tmp_path, monkeypatch):
    write_files(tmp_path, {"CMakeLists.txt": "project(p C)"})
    monkeypatch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", "3")
    assert "3 jobs; " in buildmedic("doctor", cwd=tmp_path).stdout


def test_a_c_project_is_told_of_its_c_compiler(tmp_path):
    write_files(tmp_path, {"Makefile": "a.o:\n", "a.c": ""})
    checks = json.loads(buildmedic("doctor", "--json", cwd=tmp_path).stdout)["checks"]
    assert next(c["detail"] for c in checks if c["title"] == "Compiler").endswith("/cc")
