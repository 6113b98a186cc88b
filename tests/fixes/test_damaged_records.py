"""A damaged or newer record gives a plain error, and only in the project that it belongs to."""

import json

import pytest

from buildmedic.core.locations import state_folder
from support.fixing import MAIN, UNUSED, Project

MAKEFILE = "CFLAGS = -Wall -Werror\na: a.c\n"


def newer(record):
    return {"format": 2}


def unknown_step(record):
    return record | {"stored": [{"kind": ".steps.gone:Gone", "fields": {}}]}


def wrong_types(record):
    return record | {"overrides": [["variable", "CC", 1, "", ""]]}


@pytest.mark.parametrize(
    ("pattern", "spoil", "command", "complaint"),
    [
        ("fixes/*/entry.json", newer, "undo --yes", "another version"),
        ("fixes/*/entry.json", unknown_step, "undo --yes", "damaged"),
        ("fixes/*/1/shelf.json", list, "fixes", "damaged"),
        ("overrides/*.json", newer, "make", "another version"),
        ("overrides/*.json", wrong_types, "make", "damaged"),
    ],
)
def test_records(tmp_path, pattern, spoil, command, complaint):
    project = Project(tmp_path / "p", {"Makefile": MAKEFILE, "a.c": UNUSED})
    project.fails("make", cause="warning-as-error")
    project.fix("relax-warning")
    (path,) = state_folder().glob(pattern)
    path.write_text(json.dumps(spoil(json.loads(path.read_text()))))
    done = project.buildmedic(*command.split())
    assert done.returncode and complaint in done.stderr and "Traceback" not in done.stderr
    other = Project(tmp_path / "other", {"Makefile": MAKEFILE, "a.c": MAIN})
    other.passes("make")
    other.passes("fixes")
