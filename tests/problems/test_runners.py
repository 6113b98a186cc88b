import os
import random
import subprocess
from pathlib import Path

import pytest

from buildmedic.core.analysis.problems.crashes import crash_in
from buildmedic.core.app.problems.outline import as_printed
from support.logs import analyse
from support.projects import buildmedic, buildmedic_json, write_files
from support.tools import program

CASES = """\
[==========] Running 5 tests from 1 test suite.
[ RUN      ] Sum.Adds
sum_test.cc:4: Failure
Expected equality of these values:
  add(2, 3)
    Which is: -1
  5
[  FAILED  ] Sum.Adds (0 ms)
[ RUN      ] Sum.Zero
[       OK ] Sum.Zero (0 ms)
[ RUN      ] Sum.Positive
sum_test.cc:6: Failure
Value of: add(1, 1) > 0
  Actual: false
Expected: true
sum_test.cc:7: Failure
Expected: (add(5, 1)) < (2), actual: 4 vs 2
[  FAILED  ] Sum.Positive (0 ms)
[ RUN      ] Sum.One
[       OK ] Sum.One (0 ms)
[ RUN      ] Sum.Throws
unknown file: Failure
C++ exception with description "boom" thrown in the test body.
[  FAILED  ] Sum.Throws (0 ms)
[==========] 5 tests from 1 test suite ran. (0 ms total)
[  PASSED  ] 2 tests.
[  FAILED  ] 3 tests, listed below:
[  FAILED  ] Sum.Adds
[  FAILED  ] Sum.Positive
[  FAILED  ] Sum.Throws
"""
CTEST = "1/1 Test #1: sum ..............................***Failed    0.00 sec\n"
MESON = "1/1 demo:unit / sum FAIL            0.02s   exit status 1\n"
SANITIZED = """\
[ RUN      ] Buffer.Fills
==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020 at pc 0x7f bp 0x7f sp 0x7f
WRITE of size 9 at 0x6020 thread T0
    #0 0x7f in __interceptor_memset ../../../../src/libsanitizer/sanitizer_common/common.inc:799
    #1 0x56 in std::fill<char*>(char*, char*) /usr/include/c++/12/bits/stl_algobase.h:9
    #2 0x56 in fill(char*) /src/buffer.cc:4
"""


@pytest.mark.parametrize(
    ("log", "within"),
    [
        (CASES, None),
        (CTEST + CASES, "sum"),
        ("".join(f"1: {line}\n" for line in CASES.splitlines()) + CTEST, "sum"),
        (MESON + CASES + "Summary of Failures:\n" + MESON, "demo:unit / sum"),
    ],
)
def test_each_failed_case_is_one_entry_with_its_values(log, within):
    findings = analyse(log, 1)
    assert (findings.tests.failed, findings.tests.total) == (3, 5)
    assert [(p.test.name, p.line, p.test.expected, p.test.actual) for p in findings.problems] == [
        ("Sum.Adds", 4, "5", "-1"),
        ("Sum.Positive", 6, "true", "false"),
        ("Sum.Throws", None, None, None),
    ]
    assert {one.test.within and one.test.within.name for one in findings.problems} == {within}


def test_a_sanitizer_report_is_at_the_users_frame():
    (problem,) = analyse(SANITIZED, 1).problems
    assert (problem.file, problem.line) == ("/src/buffer.cc", 4)
    assert problem.message == "Buffer.Fills: AddressSanitizer: heap-buffer-overflow"


def test_any_part_of_such_output_names_only_tests_that_it_holds():
    rng, lines = random.Random(1), (CTEST + CASES + MESON + SANITIZED).splitlines(keepends=True)
    for _ in range(100):
        log = "".join(line for line in lines if rng.random() < 0.6)
        assert all(one.test.name in log for one in analyse(log.encode(), 1).problems if one.test)


def test_plain_ctest_gets_its_details_from_its_own_log_and_marks_changes(tmp_path):
    files = {
        "CTestTestfile.cmake": 'add_test(sum sh "-c" "cat cases; exit 1")\nadd_test(fine true)\n',
        "cases": CASES,
        "sum_test.cc": "// sums\n\nTEST(Sum, Throws) {}\n",
    }
    write_files(tmp_path, files)
    first = buildmedic_json(program("ctest"), cwd=tmp_path)
    assert first["tests"] == {"failed": 3, "total": 6}
    assert [one["line"] for one in first["problems"]] == [4, 6, 3]
    assert "NAME" not in first["cause"]["advice"]
    swapped = CASES.replace("Adds", "@").replace("Zero", "Adds").replace("@", "Zero")
    (tmp_path / "cases").write_text(swapped)
    second = buildmedic_json(program("ctest"), cwd=tmp_path)
    assert [one["test"] for one in second["problems"] if "new" in one] == ["Sum.Zero"]
    assert [one["test"] for one in second["fixed"]] == ["Sum.Adds"]


def test_meson_places_a_failed_assertion(tmp_path):
    files = {
        "meson.build": "project('demo')\ntest('sums up', find_program('sh'), args: files('run'))\n",
        "run": 'echo "demo: sum.c:5: main: Assertion \\`n == 5\' failed." >&2; exit 1\n',
    }
    meson = program("meson")
    write_files(tmp_path, files)
    subprocess.run([meson, "setup", "build"], cwd=tmp_path, check=True, capture_output=True)
    (problem,) = buildmedic_json(meson, "test", "-C", "build", cwd=tmp_path)["problems"]
    assert (problem["severity"], problem["file"], problem["line"]) == ("test", "sum.c", 5)


def test_a_test_that_is_judged_by_patterns_is_listed(tmp_path):
    tests = {"lacks": 'PASS_REGULAR_EXPRESSION "a;b"', "has": "FAIL_REGULAR_EXPRESSION Skipped"}
    script = "".join(
        f"add_test({name} echo Skipped)\nset_tests_properties({name} PROPERTIES {how})\n"
        for name, how in {**tests, "off": "DISABLED 1", "fine": "COST 1"}.items()
    )
    write_files(tmp_path, {"CTestTestfile.cmake": script})
    log = subprocess.run([program("ctest")], cwd=tmp_path, capture_output=True, text=True).stdout
    assert [(one.message, len(one.output)) for one in analyse(log).problems] == [
        ("lacks: Failed Required regular expression not found", 1),
        ("has: Failed Error regular expression found in output", 1),
    ]


def test_a_secret_that_only_the_runners_log_holds_is_neither_stored_nor_shown(tmp_path):
    write_files(tmp_path, {"a b/CTestTestfile.cmake": "add_test(t cat ../key absent)\n"})
    (tmp_path / "key").write_text("signing in with Zq8sEcReT77xy\n")
    environment = {**os.environ, "MY_TOKEN": "Zq8sEcReT77xy"}
    buildmedic(program("ctest"), "--test-dir", "a b", cwd=tmp_path, env=environment)
    assert "signing in with <redacted>" in buildmedic("explain", cwd=tmp_path).stdout
    stored = Path(os.environ["XDG_STATE_HOME"]).rglob("*.json")
    assert not [path for path in stored if "Zq8sEcReT77xy" in path.read_text()]


def test_each_failed_unity_case_is_an_entry_and_a_crash_is_another():
    cases = "t.c:55:zero:FAIL: Expected 2 Was 0\nt.c:60:one:PASS\nt.c:70:two:FAIL\n"
    whole = analyse(f"{CTEST}{cases}\n-----\n3 Tests 2 Failures 0 Ignored\nFAIL\n".encode())
    assert [(one.test.name, one.line) for one in whole.problems] == [("zero", 55), ("two", 70)]
    assert (whole.problems[0].test.expected, whole.tests.total) == ("2", 3)
    assert next(as_printed(whole.problems[0])) == "t.c:55: zero: Expected 2 Was 0"
    assert {one.test.name for one in analyse((CTEST + cases).encode()).problems} == {
        "zero",
        "two",
        "sum",
    }


def test_a_program_without_a_framework_shows_its_failed_check():
    checks = [
        "[pass] first",
        "[fail] sum [4][3]",
        *["[pass] later", "<xml/>"] * 150,
        "Pass 301, Fail 1",
    ]
    (problem,) = analyse(CTEST + "\n".join(checks) + "\n0% tests passed\n").problems
    assert problem.output[1:] == ("[fail] sum [4][3]",)
    (problem,) = analyse(CTEST + "[pass] a\n[pass] b\nstopped\n0% tests passed\n").problems
    assert problem.output[1:] == ("[pass] a", "[pass] b", "stopped")


@pytest.mark.parametrize(
    "line",
    [
        "Gio:ERROR:../tests/a.c:48:test_sum: assertion failed (n == 5): (4 == 5)",
        "Bail out! ERROR:../tests/a.c:48:test_sum: 'n' should not be NULL",
        "Assertion failed: (n == 5), function main, file ../tests/a.c, line 48.",
        "Assertion failed: n == 5, file ../tests/a.c, line 48",
        "Assertion failed: f(n) == 5 (../tests/a.c: main: 48)",
        "Assertion failed: f (n) == 5 (../tests/a.c:48)",
    ],
)
def test_other_libraries_assertions_have_their_place(line):
    crash = crash_in(["a.out(main+0xf9)", line])
    assert (crash.place.file, crash.place.line) == ("../tests/a.c", 48)
    assert "a.c" not in crash.message
