"""Reads the failed tests from the output of ctest, meson, GoogleTest and Unity, and from logs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...base.units import whole_words
from ..describe.failure import shown
from ..findings import FailedTest, Frame, Problem, Tally
from ..formats.format import lazy
from ..scan.lines import Line
from .crashes import crash_in
from .diagnostics import Diagnostic

_CTEST_VERDICT = lazy(
    r"(?:\d+/(?P<total>\d{1,9}) )?Test +#(?P<number>\d+): (?P<name>.+?) \.* *"
    r"(?P<verdict>(?:\*\*\*|Passed|Subprocess|Child)"
    r"(?:.*(?P<patterns>Regex=\[)|.*?(?= *[\d.]+ sec)))"
)
_CTEST_PASSED = lazy(r"Passed|\**(?:Skipped|Not Run \(Disabled)")
# A verdict lists the patterns that the output lacks a line each, and the time only after them.
_AFTER_PATTERNS = lazy(r"\] *[\d.]+ sec$")
_MESON_VERDICT = lazy(
    r"\d+/(?P<total>\d{1,9}) (?P<name>.+?) +"
    r"(?P<verdict>OK|SKIP|EXPECTEDFAIL|FAIL|TIMEOUT|ERROR|UNEXPECTEDPASS) +[\d.]+s *(?P<reason>.*)"
)
_MESON_PASSED = ("OK", "SKIP", "EXPECTEDFAIL")
_NUMBERED = lazy(r"(?:^| )(\d+):(?: |$)")
_AFTER_OUTPUT = lazy(r"Start +\d+: |\d+% tests passed|Ok: +\d|Summary of Failures:")
_FRAMING = lazy(r">>> |―{5}|std(?:out|err):$|Test (?:command|timeout)|Working Directory: ")
_RUNNERS_LOG = lazy(r"(?:Output from these tests are in:|Full log written to) (.+)")
# In LastTest.log and testlog.txt.
_LOGGED_TEST = lazy(r"\d+/\d+ Test: (.+)|test: {5,}(.+)")
_LOGGED_OUTPUT = lazy(r"Output:$|-{20,} std(?:out|err) -{20,}$")
_LOGGED_END = lazy(r"<end of output>|={70,}$")

_CASE_START = lazy(r"\[ RUN +\] (\S+)")
_CASE_END = lazy(r"\[ +(OK|FAILED|SKIPPED) +\] ([^\s,]+)(?:, where .*)?(?: \(\d+ ms\))?$")
_CASES_RUN = lazy(r"\[=+\] (Running )?(\d{1,9}) tests? from")
_ASSERTION = lazy(
    r"(?:(?P<file>\S.*?)[:(](?P<line>\d{1,9})\)?|unknown file)"
    r"(?:: Failure$|(?<!\d): error: (?P<on_windows>.*))"
)
_CONSTANT = lazy(
    r"(?:[\w:]*(?:_t|_cast<[\w: ]+>|string)[({])?(?:-?\d[\w.']*|[\"'].*[\"']\w*)[)}]?$"
    r"|(?:\w+::)*(?:k[A-Z]\w*|expected\w*|nullptr)$"
)
_UNITY_CASE = lazy(
    r"(?P<file>[^:]+):(?P<line>\d{1,9}):(?P<name>[^:]+):(?P<verdict>PASS|FAIL)\b:? ?(?P<said>.*)"
)
_UNITY_VALUES = lazy(r"Expected (.+?) Was (.+?)(?:\. .*)?$")
_UNITY_TOTAL = lazy(r"(\d{1,9}) Tests \d+ Failures")
# How programs without a framework mark a check. A total, such as "Failed: 2", is none.
_CHECK_FAILED = lazy(r"(?i)\W*(?:fail(?:ed|ure)?\b(?!\W*\d+\W*$)|not ok\b)")
_CHECK_PASSED = lazy(r"(?i)\W*(?:pass(?:ed)?|ok)\b")
_VALUE = "Which is: "
_MOST_LINES, _LONGEST_MESSAGE = 200, 300


class FailedTests(NamedTuple):
    problems: tuple[Problem, ...] = ()
    tally: Tally | None = None
    printed: frozenset[int] = frozenset()
    """The lines of the log that the failed tests printed."""

    def account_for(self, error: Diagnostic) -> bool:
        """Whether an error is only a part of these tests' output, or a report of their failure."""
        if not self.problems:
            return False
        is_later = error.number >= (self.problems[0].log_line or 0)
        is_report = error.problem.tool in ("test", "ctest") or (is_later and not error.problem.file)
        return is_report or error.number in self.printed


class _Program(Struct):
    """A test that ctest or meson ran, or else all that was printed outside such tests."""

    test: FailedTest | None
    verdict: str
    reported_by: Line | None
    output: list[Line]


def failed_tests(lines: Sequence[Line], has_ended: bool) -> FailedTests:
    """`lines` may have gaps. Only in a log that `has_ended` has an unfinished case crashed."""
    programs, total = _programs(lines)
    problems: list[Problem] = []
    printed: set[int] = set()
    for program in programs:
        found, cases = _problems_of(program, has_ended)
        problems += found
        if found and cases:
            total += cases - bool(program.test)
        if program.test:
            printed.update(line.number for line in program.output)
        elif found:
            printed.update(line.number for case in _cases(program.output) for line in case.lines)
    if not problems:
        return FailedTests()
    log = next((said[1] for line in lines if (said := _RUNNERS_LOG.match(line.text))), None)
    tally = Tally(len(problems), total if total >= len(problems) else None, log)
    problems.sort(key=lambda problem: problem.log_line or 0)
    return FailedTests(tuple(problems), tally, frozenset(printed))


def with_logged_output(problem: Problem, output: list[Line]) -> tuple[list[Problem], int]:
    """A test that printed nothing, read again with the output that its runner kept in a file.
    Also returns how many GoogleTest cases it ran."""
    assert problem.test
    verdict = problem.message.removeprefix(f"{problem.test.name}: ")
    reported_by = Line(problem.log_line or 0, "", 0, problem.text)
    found, cases = _problems_of(_Program(problem.test, verdict, reported_by, output), True)
    return [replace(one, log_line=problem.log_line) for one in found], cases


def logged_outputs(lines: Iterator[Line]) -> dict[str, list[Line]]:
    """Each test's output in ctest's LastTest.log or meson's testlog.txt."""
    outputs: dict[str, list[Line]] = {}
    name, is_output = "", False
    for line in lines:
        if _LOGGED_END.match(line.text):
            is_output = False
        elif _LOGGED_OUTPUT.match(line.text):
            is_output = True
        elif is_output and (line.prefix + line.text).strip("-"):
            outputs.setdefault(name, []).append(line)
        elif found := _LOGGED_TEST.match(line.text):
            name = found[1] or found[2]
    return outputs


def passed_name(text: str) -> str | None:
    """The name of the test that a line says has passed."""
    if (case := _CASE_END.match(text)) and case[1] == "OK":
        return case[2]
    if (case := _UNITY_CASE.match(text)) and case["verdict"] == "PASS":
        return case["name"]
    found = _CTEST_VERDICT.match(text) or _MESON_VERDICT.match(text)
    return found["name"] if found and found["verdict"] in ("Passed", "OK") else None


def _programs(lines: Sequence[Line]) -> tuple[list[_Program], int]:
    """The failed ones, after what was printed outside any; and how many were run."""
    outside = _Program(None, "", None, [])
    failed: dict[tuple[str, str], _Program] = {}
    # `ctest -V` prints the output first, each line after its test's number.
    numbered: dict[str, list[Line]] = {}
    current, total, is_in_patterns = outside, 0, False
    for line in lines:
        number = _NUMBERED.search(line.prefix) if line.prefix else None
        if found := _CTEST_VERDICT.match(line.text):
            test, has_passed = (
                FailedTest(found["name"], "ctest"),
                bool(_CTEST_PASSED.match(found["verdict"])),
            )
            verdict = " ".join(found["verdict"].replace("*", " ").split())
            verdict = verdict.removesuffix(" Exception:").removesuffix(". Regex=[")
            is_in_patterns = bool(found["patterns"]) and not _AFTER_PATTERNS.search(line.text)
            output = numbered.pop(found["number"], [])
        elif found := _MESON_VERDICT.match(line.text):
            test, has_passed = FailedTest(found["name"], "meson"), found["verdict"] in _MESON_PASSED
            verdict, output = found["reason"] or found["verdict"], []
        else:
            if _AFTER_OUTPUT.match(line.text):
                current, is_in_patterns = outside, False
            elif is_in_patterns:
                is_in_patterns = not _AFTER_PATTERNS.search(line.prefix + line.text)
            elif not _FRAMING.match(line.text):
                (numbered.setdefault(number[1], []) if number else current.output).append(line)
            continue
        total, current = max(total, int(found["total"] or 0)), _Program(test, verdict, line, output)
        if has_passed:
            failed.pop((test.runner, test.name), None)  # it was repeated until it passed
        else:
            failed.setdefault((test.runner, test.name), current)  # meson lists it again at the end
    return [outside, *failed.values()], total


class _Case(NamedTuple):
    name: str
    lines: list[Line]
    has_verdict: bool


def _cases(output: Sequence[Line]) -> Iterator[_Case]:
    """The GoogleTest cases that failed, and the last one if it never ended."""
    name, lines = "", list[Line]()
    seen = set()
    for line in output:
        if lines and line.number - lines[-1].number > _MOST_LINES:
            name, lines = "", []  # a gap, in which the case may have passed
        if started := _CASE_START.match(line.text):
            name, lines = started[1], [line]
        elif ended := _CASE_END.match(line.text):
            if ended[1] == "FAILED" and ended[2] not in seen:
                seen.add(ended[2])
                yield _Case(ended[2], [*lines, line], True)
            name, lines = "", []
        elif lines or _ASSERTION.match(line.text):  # --gtest_brief prints no start
            lines.append(line)
    if name:
        yield _Case(name, lines, False)


def _problems_of(program: _Program, has_ended: bool) -> tuple[list[Problem], int]:
    problems = [
        _of_case(case, program) for case in _cases(program.output) if case.has_verdict or has_ended
    ]
    counts = [found for line in program.output if (found := _CASES_RUN.match(line.text))]
    started, ended = (
        sum(int(n[2]) for n in counts if bool(n[1]) is is_start) for is_start in (True, False)
    )
    if problems or not (program.test and program.reported_by):
        return problems, max(started, ended)
    cases = list(_unity_cases(program))
    totals = (_UNITY_TOTAL.match(line.prefix + line.text) for line in program.output)
    total = sum(int(found[1]) for found in totals if found)
    if cases and total:
        return cases, total
    # Without its totals, a Unity program has crashed.
    lines = [program.reported_by, *program.output]
    return [*cases, _of_output(program.test, program.verdict, lines)], 0


def _unity_cases(program: _Program) -> Iterator[Problem]:
    for line in program.output:
        if (found := _UNITY_CASE.match(line.text)) and found["verdict"] == "FAIL":
            values = _UNITY_VALUES.match(found["said"])
            expected, actual = values.groups() if values else (None, None)
            test = FailedTest(found["name"], "unity", program.test, expected, actual)
            place = Frame(found["file"], int(found["line"]))
            yield _problem(test, found["said"] or "failed", place, [line])


def _of_case(case: _Case, program: _Program) -> Problem:
    test = FailedTest(case.name, "gtest", program.test)
    lines = case.lines[:-1] if case.has_verdict and len(case.lines) > 1 else case.lines
    starts = [at for at, line in enumerate(lines) if _ASSERTION.match(line.text)]
    failures = [
        _of_assertion(test, lines[start:stop])
        for start, stop in zip(starts, [*starts[1:], len(lines)], strict=False)
    ]
    if not (case.has_verdict and failures):
        ending = "failed" if case.has_verdict else program.verdict or "ended the program"
        failures.insert(0, _of_output(test, ending, lines))
    return replace(failures[0], folded=tuple(failures[1:]))


def _of_output(test: FailedTest, verdict: str, lines: list[Line]) -> Problem:
    """The problem of a test without a failed assertion. The first line names the test."""
    if crash := crash_in([line.text for line in lines]):
        return _problem(test, crash.message, crash.place, lines[crash.position :])
    while len(lines) > 1 and not lines[-1].text:
        lines = lines[:-1]
    # The program's own marks, such as `[pass]`, may have been taken for a prefix.
    prefixes = {line.prefix for line in lines[1:] if line.text}
    margin = min(prefixes, key=len, default="")
    margin *= all(prefix.startswith(margin) for prefix in prefixes)
    output = [_whole(line, margin) for line in lines[1:]]
    told = list(_failed_checks(output)) or output[1 - _MOST_LINES :]
    return _problem(test, verdict, None, [lines[0], *told])


def _failed_checks(output: list[Line]) -> Iterator[Line]:
    """Each, with what follows it up to the next check that passed."""
    has_failed = False
    for line in output:
        is_still = has_failed and not _CHECK_PASSED.match(line.text)
        if has_failed := is_still or bool(_CHECK_FAILED.match(line.text)):
            yield line


def _of_assertion(test: FailedTest, lines: list[Line]) -> Problem:
    # A value on a line of its own, such as `5` or `[a]`, may have been taken for a prefix.
    margin = lines[0].prefix
    lines = [line if len(line.prefix) <= len(margin) else _whole(line, margin) for line in lines]
    said = _ASSERTION.match(lines[0].text)
    place = Frame(said["file"], int(said["line"])) if said and said["file"] else None
    start = said["on_windows"] if said else None
    texts = list(filter(None, [start, *(line.text for line in lines[1:])]))
    message, expected, actual = _comparison(texts) or (" ".join(texts[:6]), None, None)
    return _problem(replace(test, expected=expected, actual=actual), message, place, lines)


def _whole(line: Line, margin: str) -> Line:
    indented = (line.prefix + " " * line.indent + line.text)[len(margin) :]
    return Line(line.number, margin, len(indented) - len(indented.lstrip()), indented.strip())


def _comparison(texts: list[str]) -> tuple[str, str, str] | None:
    """The failure in a sentence, with the expected and the actual value."""
    if len(texts) >= 3 and texts[0].startswith("Value of: "):
        said = dict(text.partition(": ")[::2] for text in texts[:3])
        if "Actual" in said and "Expected" in said:
            subject, expected, actual = said["Value of"], said["Expected"], said["Actual"]
            return f"{subject} is {actual}, expected {expected}", expected, actual
    if len(texts) < 3 or texts[0] != "Expected equality of these values:":
        return None
    operands: list[tuple[str, str]] = []
    rest = texts[1:]
    while rest and len(operands) < 2:
        has_value = len(rest) > 1 and rest[1].startswith(_VALUE)
        operands.append((rest[0], rest[has_value].removeprefix(_VALUE)))
        rest = rest[1 + has_value :]
    if len(operands) < 2:
        return None
    # GoogleTest does not say which was expected. A constant was; or else, by custom, the first.
    (wanted, expected), (subject, actual) = sorted(operands, key=lambda one: not _is_constant(*one))
    other = (
        f"expected {expected}" if _is_constant(wanted, expected) else f"but {wanted} is {expected}"
    )
    return f"{subject} is {actual}, {other}", expected, actual


def _is_constant(expression: str, value: str) -> bool:
    return expression == value or bool(_CONSTANT.match(expression))


def _problem(test: FailedTest, message: str, place: Frame | None, lines: list[Line]) -> Problem:
    file, line, column = (place.file, place.line, place.column) if place else (None, None, None)
    message = f"{test.name}: {whole_words(message, _LONGEST_MESSAGE)}"
    first, output = lines[0], shown(lines[:_MOST_LINES])
    return Problem(
        "test", message, file, line, column, first.number, "test", first.text, output, test=test
    )
