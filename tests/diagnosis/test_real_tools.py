"""Real tools fail, in each language that they have messages for here, and get the same cause."""

import os
import subprocess

import pytest

from support.diagnosing import cause_of
from support.projects import write_files

MAIN = "int main() {}\n"
FAULTS = {
    "input-missing": ("all: gone.cc", "", {"path": "gone.cc"}),
    "tool-missing": ("all:\n\tno-such-tool", "", {"tool": "no-such-tool"}),
    "permission-denied": ("all:\n\t./a.cc", MAIN, {}),
    "build-script-error": ("all:\n    true", "", {}),
    "out-of-memory": ("a.o:\n\t@kill -9 $$$$", "", {"target": "a.o"}),
    "header-missing": ("all:\n\tc++ -c a.cc", "#include <gone.h>\n", {"header": "gone.h"}),
    "library-missing": ("all:\n\tc++ a.cc -lgone", MAIN, {"library": "gone"}),
    "link-undefined-symbol": ("all:\n\tc++ a.cc", "int f(); int main() { f(); }\n", {}),
    "link-duplicate-symbol": ("all:\n\tc++ a.cc a.cc", MAIN, {}),
    "source-error": ("all:\n\tc++ -c a.cc", "int x = y;\n", {"path": "a.cc"}),
    "warning-as-error": (
        "all:\n\tc++ -Wall -Werror -c a.cc",
        "void f() { int x; }\n",
        {"warning": "unused-variable"},
    ),
}


@pytest.mark.parametrize("language", ["en", "zh_CN", "de", "fr", "ja", "ru", "es"])
@pytest.mark.parametrize("expected", FAULTS)
def test_the_cause_of_a_real_failure(tmp_path, expected, language):
    makefile, source, details = FAULTS[expected]
    write_files(tmp_path, {"Makefile": f"{makefile}\n", "a.cc": source})
    done = subprocess.run(
        ["make"],
        cwd=tmp_path,
        env={**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": language},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    cause = cause_of(done.stdout)
    assert cause.id == expected, done.stdout
    assert cause.details.items() >= details.items()
