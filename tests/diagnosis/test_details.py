"""The details that fixes rely on are exact, and hostile ones are dropped."""

import re

import pytest

from buildmedic.core.diagnosis.diagnose import diagnose
from buildmedic.core.diagnosis.rules import clipped
from support.diagnosing import analysed, cause_of

CUB_ERROR = (
    "/usr/local/cuda/include/cub/util_namespace.cuh:46:2: error: #error CUB requires a definition"
    " of CUB_NS_QUALIFIER when CUB_NS_PREFIX/POSTFIX are defined."
)


@pytest.mark.parametrize(
    ("log", "details"),
    [
        ("a.c:1:10: fatal error: X11/Xlib.h: No such file or directory", {"header": "X11/Xlib.h"}),
        ("/usr/bin/ld: cannot find -lstdc++fs: No such file or directory", {"library": "stdc++fs"}),
        (
            "/usr/bin/ld: a.o: undefined reference to symbol 'f@@V1'\n/usr/bin/ld: "
            "/lib/libcrypto.so.3: error adding symbols: DSO missing from command line",
            {"dso": "/lib/libcrypto.so.3", "library": "crypto"},
        ),
        (
            "a.cc:(.text+0x9): undefined reference to `n::f(int, char)'",
            {"symbol": "n::f(int, char)"},
        ),
        ("ld.lld: error: undefined symbol: BIO_new", {"symbol": "BIO_new"}),
        ("a.c:7:9: error: overflow [-Werror=format-overflow=]", {"warning": "format-overflow"}),
        ("a.h:2:2: error: #error This library needs C++17", {"standard": "c++17"}),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_90a'", {"architecture": "90a"}),
        ("make: *** No rule to make target 'my dir/a.c'.  Stop.", {"path": "my dir/a.c"}),
        ("a.h:3:9: error: 'numeric_limits' is not a member of 'std'", {"include": "limits"}),
        ("configure.ac:9: error: possibly undefined macro: LT_INIT", {"tool": "libtoolize"}),
        ("configure: error: Could not find Quince! Please read on.", {"package": "Quince"}),
        ("configure: error: Quince library not available", {"package": "Quince"}),
        (
            "CMake Error at CMakeLists.txt:1 (cmake_minimum_required):\n"
            "  CMake 3.28 or higher is required.  You are running version 3.25.1",
            {"version": "3.28", "found": "3.25.1"},
        ),
        (
            "In file included from /usr/local/cuda/include/thrust/config.h:42,\n"
            "                 from ops/cuda/cub/cub.cuh:53,\n"
            f"                 from ops/cuda/topk.cu:1:\n{CUB_ERROR}",
            {"bundled": "ops/cuda/cub"},
        ),
    ],
)
def test_details(log, details):
    assert cause_of(log).details.items() >= details.items()


def test_the_toolkits_own_cub_is_not_called_bundled():
    log = f"In file included from /usr/local/cuda/include/cub/cub.cuh:37:\n{CUB_ERROR}"
    assert "bundled" not in cause_of(log).details


@pytest.mark.parametrize("name", ["$(touch x)", "-rf", "`id`", ";id"])
def test_a_library_name_with_shell_characters_is_dropped(name):
    cause = cause_of(f"/usr/bin/ld: cannot find -l{name}")
    assert cause.id == "library-missing"
    assert "library" not in cause.details


def test_log_text_is_never_taken_for_a_placeholder():
    cause = cause_of("make: *** No rule to make target '[{header}|x]'.  Stop.")
    assert "[{header}|x]" in cause.summary


def test_what_no_rule_knows_is_unknown():
    cause = cause_of("the moon is in the wrong phase\nmake: *** [Makefile:3: all] Error 1")
    assert (cause.id, cause.fixes) == ("unknown", ())


def test_a_passing_builds_remark_has_a_cause():
    _, findings = analysed("fatal: No names found, cannot describe anything.", exit_code=0)
    cause = diagnose(findings.remarks[0], findings)
    assert (cause.id, cause.fixes) == ("version-unknown", ("fetch-tags",))


@pytest.mark.parametrize(
    "secret", ["https://bob:Zq8xK2mPv9Lw4Rt7@a.org", "--token Zq8xK2mPv9Lw4Rt7"]
)
def test_evidence_is_never_cut_through_a_secret(secret):
    for before in range(130):
        line = f"{'a' * before} {secret} {'b' * 240}"
        for text in line, f"{'b' * 240} {secret} {'a' * before}":
            assert not re.search("Zq8|Rt7", clipped(text, 240))


def test_a_word_that_may_be_a_secret_is_kept_whole_or_not_at_all():
    assert clipped("one Zq8xK2mPv9Lw4Rt7 two", 20) == "one … two"


def test_a_long_message_does_not_end_in_half_a_secret():
    for length in range(970, 1000, 7):
        failure, _ = analysed(f"a.c:1:1: error: {'a' * length} https://bob:Zq8xK2mPv9Lw4Rt7@a.org")
        assert failure.message == "a" * length or failure.message.endswith("@a.org")
